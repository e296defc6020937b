"""The promised times over TCP, with default settings, and what a resting connection costs."""

import subprocess
from collections.abc import Sequence

from harness import Bench, Figures

LIMITS = {"connecting": 250, "sender_killed": 100, "receiver_killed": 100, "sender_silent": 1000,
          "sender_restarted": 250, "receiver_restarted": 250, "receiver_closing": 1000,
          "sender_closing_on_a_stopped_receiver": 1000}


def measure(bench: Bench, url: str = "tcp://127.0.0.1:0", wrapper: Sequence[str] = ()) -> Figures:
    command = [*wrapper, bench.program("promises_bench"), bench.program("conformance_peer"), url]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=60).stdout
    return {name: float(value) for name, value in map(str.split, lines.splitlines())}


def run(bench: Bench) -> None:
    figures = bench.alternate(ours=lambda: measure(bench))["ours"]
    for name, limit in LIMITS.items():
        bench.report(name.replace("_", " "), figures[name], "ms", at_most=limit)
    bench.report("idle, both ends together", figures["idle"], "% of a core", at_most=2)
    bench.report("audio in 10 ms payloads, both ends together", figures["audio_only"],
                 "% of a core", at_most=2)
