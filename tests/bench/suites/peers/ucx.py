"""UCX's tagged messages, from ucx_perftest, whose server always listens on every interface."""

import functools
import math
import shutil
from dataclasses import dataclass

from harness import Bench

from .model import Contestant, Figures, Load, Terms, Unavailable
from .sandbox import Sandbox, require_isolation

NAME = "UCX"
PORT = 13337


@dataclass(frozen=True)
class Run:
    percentile_us: float
    frames_a_second: float
    cpu_seconds: float
    peak_mib: float


def warm_up(frames: int) -> int:
    """Some releases cut a longer one to this."""
    return math.ceil(frames / 10)


def perftest(transport: str, wait: str, load: Load, test: str, frames: int, rank: int = 50) -> Run:
    with Sandbox(load, {"UCX_TLS": transport, "UCX_VFS_ENABLE": "n"}) as sandbox:
        server = sandbox.start("its server", "ucx_perftest", "-p", PORT)
        sandbox.await_that(server, "listen", lambda: server.listens(PORT))
        client = sandbox.start("its client", "ucx_perftest", "127.0.0.1", "-p", PORT, "-t", test,
                               "-s", load.frame_bytes, "-n", frames, "-w", warm_up(frames),
                               "-R", rank, "-E", wait, "-f", "-v")
        sandbox.await_success(client, sampling_memory=test == "tag_bw")
        # Frames; the percentile, the last interval's mean and the whole mean, in microseconds.
        times = client.find(r"^ *\d+,([\d.]+),[^,]+,([\d.]+),")
        return Run(float(times[1]), 1e6 / float(times[2]), sandbox.cpu_seconds(),
                   sandbox.peak_mib())


def measure(transport: str, wait: str, load: Load) -> Figures:
    run = functools.partial(perftest, transport, wait, load)
    speed, overhead = (3e9, 6e-6) if transport == "tcp" else (8e9, 2e-6)
    frames = load.frames(speed, overhead)
    full_rate, start_up = run("tag_bw", frames), run("tag_bw", 1)
    carried = frames + warm_up(frames) - (1 + warm_up(1))
    # A round carries two frames, and a run gives one percentile, of its last 2048 rounds.
    rounds = min(load.frames(speed / 2, 2 * overhead), 4096)
    return {"gbps": full_rate.frames_a_second * load.frame_bytes * 8 / 1e9,
            "p50_us": run("tag_lat", rounds, 50).percentile_us,
            "p99_us": run("tag_lat", rounds, 99).percentile_us,
            "cpu_ms": (full_rate.cpu_seconds - start_up.cpu_seconds) * 1000 / carried,
            "peak_mib": full_rate.peak_mib}


def contestants(_bench: Bench) -> list[Contestant]:
    if not shutil.which("ucx_perftest"):
        raise Unavailable("ucx_perftest is not installed (Debian's ucx-utils)")
    require_isolation("ucx_perftest")
    uneven = ("It sends one cached buffer over and over. Its latency is half of a round trip, "
              "which evens out the slowest frames, and each percentile takes a run of its own.")
    return [Contestant(NAME, terms, functools.partial(measure, transport, wait), uneven)
            for terms, transport, wait in ((Terms.TCP_SLEEPING, "tcp", "sleep"),
                                           (Terms.TCP_POLLING, "tcp", "poll"),
                                           (Terms.SHM_SLEEPING, "sm", "sleep"),
                                           (Terms.SHM_POLLING, "sm", "poll"))]
