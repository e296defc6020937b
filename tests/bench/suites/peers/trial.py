"""Runs the programs that are built on trial.h, which measure themselves."""

import json
from collections.abc import Mapping
from typing import Any

from harness import Bench

from .model import Figures, Load, Unavailable
from .sandbox import Sandbox

# For peers that allocate each frame: malloc keeps what they free, and in huge pages, as a pool
# would. Otherwise every large frame costs them its page faults.
POOLING_MALLOC = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:"
                                    f"glibc.malloc.trim_threshold={1 << 32}"}


def find_program(bench: Bench, name: str, needs: str) -> str:
    try:
        return bench.program(name)
    except FileNotFoundError:
        raise Unavailable(f"{name} is not built; it needs {needs}") from None


def measure(program: str, mode: str, load: Load,
            environment: Mapping[str, str] | None = None) -> Figures:
    def transfer(*pace: str) -> Any:
        with Sandbox(load, environment) as sandbox:
            trial = sandbox.start("the trial", program, mode, load.frame_bytes, f"{load.seconds}s",
                                  *pace)
            sandbox.await_success(trial)
            return json.loads(trial.find(r"^\{.*\}$")[0])

    full_rate, latency = transfer(), transfer("lockstep")["latency_us"]
    return {"gbps": full_rate["gbps"], "p50_us": latency["p50"], "p99_us": latency["p99"],
            "cpu_ms": sum(full_rate["cpu_ms_per_frame"].values()),
            "peak_mib": sum(full_rate["peak_mib"].values())}
