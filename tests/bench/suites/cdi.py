"""AWS CDI's wire over libfabric's sockets provider: against a bare send loop, and against the SDK."""

import os
import subprocess
import time
from pathlib import Path

from harness import free_port, json_output

FRAMES = 150
RATE = 20  # Low enough that the SDK keeps up on two cores.
PACED_FRAMES = 60


def cpu_ms(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) * 1000 / os.sysconf("SC_CLK_TCK")


def start_cdi_test(program, port, role):
    command = (f"--adapter SOCKET_LIBFABRIC --local_ip 127.0.0.1 -X {role} --bind_ip 127.0.0.1 "
               f"--dest_port {port} --rate {RATE} --num_transactions {2 * PACED_FRAMES} "
               "--keep_alive --buffer_type LINEAR -S --payload_size 5184000 --pattern IGNORE")
    return subprocess.Popen(["stdbuf", "-oL", program, *command.split()], stdout=subprocess.PIPE,
                            text=True, env={**os.environ, "FI_SOCKETS_PE_WAITTIME": "0"})


def await_line(process, words):
    if not any(words in line for line in process.stdout):
        raise RuntimeError(f"cdi_test ended before it said: {words}")


def measure_sdk(program):
    """The CPU of both its ends while they stream, without their start-up."""
    port = free_port()
    ends = [start_cdi_test(program, port, "--rx RAW")]
    try:
        await_line(ends[0], "created Rx connection")
        ends.append(start_cdi_test(program, port, "--tx RAW --remote_ip 127.0.0.1"))
        await_line(ends[1], "using rate period")
        before = sum(map(cpu_ms, ends))
        time.sleep(PACED_FRAMES / RATE)
        return {"cpu_ms_per_frame": (sum(map(cpu_ms, ends)) - before) / PACED_FRAMES}
    finally:
        for end in ends:
            end.kill()
            end.wait()


def run(bench):
    floor, stream = bench.program("cdi_floor"), bench.program("cdi_stream")
    fastest = bench.alternate(manual=lambda: json_output(floor, "manual", FRAMES),
                              auto=lambda: json_output(floor, "auto", FRAMES // 10),
                              ours=lambda: json_output(stream, FRAMES, 0))
    bare = max(fastest[progress]["frames_per_second"] for progress in ("manual", "auto"))
    bench.report("1080p over cdi:// and sockets", fastest["ours"]["frames_per_second"], "frames/s",
                 versus=("bare libfabric", bare), at_least=0.9)

    what = f"CPU of both ends at {RATE} frames/s"
    program = os.environ.get("CDI_TEST")
    if not program:
        return bench.skip(what, "CDI_TEST does not name the AWS CDI SDK's cdi_test")
    paced = bench.alternate(sdk=lambda: measure_sdk(program),
                            ours=lambda: json_output(stream, PACED_FRAMES, RATE))
    return bench.report(what, paced["ours"]["cpu_ms_per_frame"], "ms a frame",
                        versus=("AWS CDI SDK", paced["sdk"]["cpu_ms_per_frame"]), at_most=1)
