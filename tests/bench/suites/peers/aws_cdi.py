"""The AWS CDI SDK's cdi_test over libfabric's sockets provider, when CDI_TEST names it.

Its receiver listens wherever the host's name leads, whatever it is told to bind.
"""

import functools
import os
import shutil
from datetime import datetime

from harness import Bench

from .model import Contestant, Figures, Load, Terms, Unavailable
from .sandbox import Process, Sandbox, require_isolation

NAME = "AWS CDI"
# The provider's own threads would spin too, and starve the SDK's on a small machine.
ENVIRONMENT = {"FI_SOCKETS_PE_WAITTIME": "0"}
# Its sender gives up with more frames on their way, or if they take 2 s to drain.
BURST_FRAMES, BURST_BYTES = 8, 42_000_000
BURST_RATE = 2000
STARTED, FINISHED = "using rate period", "Last expected payload"


def await_words(sandbox: Sandbox, end: Process, words: str) -> datetime:
    """When its log says that it wrote them."""
    sandbox.await_that(end, f"say '{words}'", lambda: words in end.output())
    return datetime.fromisoformat(end.find(rf"^\[(\S+)\].*{words}")[1])


def start_ends(sandbox: Sandbox, program: str, load: Load, frames: int,
               rate: str) -> tuple[Process, Process]:
    def start(name: str, role: str) -> Process:
        options = (f"--adapter SOCKET_LIBFABRIC --local_ip 127.0.0.1 -X {role} --bind_ip 127.0.0.1 "
                   f"--dest_port 23000 --rate {rate} --num_transactions {frames} --keep_alive "
                   "--tx_timeout 10000000 --stats_period 3600 --buffer_type LINEAR "
                   f"-S --payload_size {load.frame_bytes} --pattern IGNORE")
        return sandbox.start(name, "stdbuf", "-oL", program, *options.split())

    receiver = start("its receiver", "--rx RAW")
    await_words(sandbox, receiver, "to establish a connection")
    return start("its sender", "--tx RAW --remote_ip 127.0.0.1"), receiver


def await_delivery(sandbox: Sandbox, sender: Process, receiver: Process) -> datetime:
    # The receiver would not notice that the sender had given up.
    sandbox.await_that(sender, "deliver its frames",
                       lambda: any(FINISHED in end.output() for end in (sender, receiver)))
    return await_words(sandbox, receiver, FINISHED)


def latencies(sandbox: Sandbox, receiver: Process, frames: int) -> Figures:
    """From the last row of its table of statistics, if that counts every frame as received."""
    sandbox.await_success(receiver)
    cells = [int(cell) for cell in receiver.find(r"^(\| *\d+ *){11}")[0].split("|")[1:]]
    received, _, _, _, _, _, p50, _, p99, _, timed = cells
    if received != frames or timed != frames:
        raise receiver.failure(f"received {received} and timed {timed} of {frames} frames")
    return {"p50_us": p50, "p99_us": p99}


def burst(program: str, load: Load, frames: int) -> Figures:
    with Sandbox(load, ENVIRONMENT) as sandbox:
        sender, receiver = start_ends(sandbox, program, load, frames, str(BURST_RATE))
        started, cpu_before = await_words(sandbox, sender, STARTED), sandbox.cpu_seconds()
        seconds = (await_delivery(sandbox, sender, receiver) - started).total_seconds()
        figures = {"gbps": frames * load.frame_bytes * 8 / seconds / 1e9,
                   "cpu_ms": (sandbox.cpu_seconds() - cpu_before) * 1000 / frames,
                   "peak_mib": sandbox.peak_mib()}
        latencies(sandbox, receiver, frames)  # Fails unless every frame came.
        return figures


def paced(program: str, load: Load, frames_a_second: float) -> Figures:
    frames = max(3, round(frames_a_second * load.seconds))
    with Sandbox(load, ENVIRONMENT) as sandbox:
        sender, receiver = start_ends(sandbox, program, load, frames,
                                      f"{max(1, round(frames_a_second * 10))}/10")
        await_delivery(sandbox, sender, receiver)
        return latencies(sandbox, receiver, frames)


def measure(program: str, load: Load) -> Figures:
    if not load.is_video or load.frame_bytes > BURST_BYTES:
        return {}
    figures = burst(program, load, min(BURST_FRAMES, BURST_BYTES // load.frame_bytes))
    return figures | paced(program, load, figures["gbps"] * 1e9 / 8 / load.frame_bytes / 1.5)


def contestants(_bench: Bench) -> list[Contestant]:
    program = os.environ.get("CDI_TEST", "")
    if not shutil.which(program):
        raise Unavailable("CDI_TEST does not name the AWS CDI SDK's cdi_test")
    require_isolation("cdi_test")
    return [Contestant(
        NAME, Terms.TCP_POLLING, functools.partial(measure, program),
        uneven="Sockets are its path for testing; its fast path is EFA, which is not measured. Its "
               f"throughput is that of a burst of up to {BURST_FRAMES} frames, and its latency "
               "that of frames paced at two thirds of it, both without a warm-up. It times a frame "
               "only from the arrival of its first packet.",
        gaps="None for audio, which is one packet, and of which cdi_test sends too few at once to "
             "time. None for 4320p, of which it did not deliver one frame in 18 s.")]
