"""AWS CDI's wire over libfabric's sockets provider: against a bare send loop, and against the SDK."""

import contextlib
import os
import re
import socket
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from harness import ROOT, free_port, json_output

FRAMES = 100
RATE = 20  # Low enough that the SDK keeps up on two cores.
PACED_FRAMES = 40
MINIMAL_FRAMES = 600
PATIENCE_S = 30


@contextlib.contextmanager
def running(command, **environment):
    """A process that is killed after the block, or when it has had its time."""
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, text=True,
                          env={**os.environ, **environment}) as process:
        watchdog = threading.Timer(PATIENCE_S, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def await_line(process, words):
    if not any(words in line for line in process.stdout):
        raise RuntimeError(f"{process.args} ended before it said: {words}")


def compare_with_bare_loop(bench):
    floor, stream = bench.program("cdi_floor"), bench.program("cdi_stream")

    def timed(*command):
        return lambda: json_output(*command, timeout=PATIENCE_S)

    fastest = bench.alternate(each=timed(floor, "each", 4, FRAMES // 2),
                              last_of_4=timed(floor, "last", 4, FRAMES),
                              last_of_16=timed(floor, "last", 16, FRAMES),
                              ours=timed(stream, FRAMES, 0))
    ours = fastest.pop("ours")["frames_per_second"]
    bare = max(loop["frames_per_second"] for loop in fastest.values())
    bench.report("1080p over cdi:// and sockets", ours, "frames/s",
                 versus=("the best bare libfabric loop", bare), at_least=0.9)


def cpu_ms(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) * 1000 / os.sysconf("SC_CLK_TCK")


def cdi_test(program, port, role):
    flags = (f"--adapter SOCKET_LIBFABRIC --local_ip 127.0.0.1 -X {role} --bind_ip 127.0.0.1 "
             f"--dest_port {port} --rate {RATE} --num_transactions {2 * PACED_FRAMES} "
             "--keep_alive --buffer_type LINEAR -S --payload_size 5184000 --pattern IGNORE")
    return running(["stdbuf", "-oL", program, *flags.split()], FI_SOCKETS_PE_WAITTIME="0")


def measure_sdk(program):
    """The CPU of both its ends while they stream, without their start-up."""
    port = free_port()
    with cdi_test(program, port, "--rx RAW") as receiver:
        await_line(receiver, "created Rx connection")
        with cdi_test(program, port, "--tx RAW --remote_ip 127.0.0.1") as sender:
            await_line(sender, "using rate period")
            before = cpu_ms(receiver) + cpu_ms(sender)
            time.sleep(PACED_FRAMES / RATE)
            return {"cpu_ms_per_frame": (cpu_ms(receiver) + cpu_ms(sender) - before) / PACED_FRAMES}


def compare_with_sdk(bench):
    what = f"CPU of both ends at {RATE} frames/s"
    program = os.environ.get("CDI_TEST")
    if not program:
        return bench.skip(what, "CDI_TEST does not name the AWS CDI SDK's cdi_test")
    if not socket.gethostbyname(socket.gethostname()).startswith("127."):
        return bench.skip(what, "the SDK would listen beyond loopback")
    stream = bench.program("cdi_stream")
    paced = bench.alternate(sdk=lambda: measure_sdk(program),
                            ours=lambda: json_output(stream, PACED_FRAMES, RATE, timeout=PATIENCE_S))
    return bench.report(what, paced["ours"]["cpu_ms_per_frame"], "ms a frame",
                        versus=("AWS CDI SDK", paced["sdk"]["cpu_ms_per_frame"]), at_most=1)


def compile_minimal(bench, sdk, name, directory):
    library = bench.build.resolve() / "lib"
    subprocess.run(["cc", "-O2", "-std=c99", "-D_LINUX", "-D_POSIX_C_SOURCE=200112L",
                    f"{sdk}/src/test_minimal/test_minimal_{name}.c",
                    f"{sdk}/src/test_common/src/test_common.c", f"-I{sdk}/src/test_common/include",
                    f"-I{ROOT}/sdk/cdi/include", f"-L{library}", "-lcdisdk",
                    f"-Wl,-rpath,{library}", "-o", f"{directory}/{name}"], check=True)
    return f"{directory}/{name}"


def frames_sustained(receiver, transmitter, protocol):
    """The transmitter stops at the first frame that is sent or confirmed a period late."""
    common = ["--local_ip", "127.0.0.1", "--dest_port", free_port(), "--payload_size", 5184000,
              "--num_transactions", MINIMAL_FRAMES]
    with (running([receiver, "--rx", protocol, *common], FRAMEWIRE_CDI_ADAPTER="tcp") as rx,
          running([transmitter, "--tx", protocol, "--remote_ip", "127.0.0.1", "--rate", 60, *common],
                  FRAMEWIRE_CDI_ADAPTER="tcp") as tx):
        said = tx.stdout.read() + rx.stdout.read()
    errors = [line for line in said.splitlines() if "[ERROR]" in line]
    for line in errors[:1]:
        print(f"  {line.strip()}")
    received = re.search(r"All done. Received \[(\d+)\]", said)
    return max(int(received[1]) - len(errors), 0) if received else 0


def run_minimal_programs(bench):
    what = "The SDK's minimal programs at 1080p60 over TCP"
    sdk = os.environ.get("CDI_SDK")
    if not sdk:
        bench.skip(what, "CDI_SDK does not name a checkout of the AWS CDI SDK")
        return
    with tempfile.TemporaryDirectory() as directory:
        programs = [compile_minimal(bench, sdk, name, directory)
                    for name in ("receiver", "transmitter")]
        for protocol in ("RAW", "AVM"):
            bench.report(f"{what}, {protocol}", frames_sustained(*programs, protocol),
                         "frames on time", at_least=MINIMAL_FRAMES)


def run(bench):
    compare_with_bare_loop(bench)
    compare_with_sdk(bench)
    run_minimal_programs(bench)
