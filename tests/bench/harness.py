"""What a benchmark suite is given. A suite is a module in suites/ with a function `run(bench)`.

It may also have `add_arguments(parser)`, and then finds what was given in `bench.options`.
"""

import json
import socket
import statistics
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class Bench:
    def __init__(self, build, rounds, options=None):
        self.build = build
        self.rounds = rounds
        self.options = options
        self.suite = ""
        self.rows = []

    def program(self, name):
        """The path of one of our programs or benchmark programs."""
        for directory in ("bin", "tests/bin"):
            if (self.build / directory / name).exists():
                return str(self.build / directory / name)
        raise FileNotFoundError(f"{name} is not built in {self.build}")

    def alternate(self, **contestants):
        """Runs each contestant in turn, round after round, so that all meet the same machine.

        A contestant is a function that returns a dict of numbers; this returns their medians.
        """
        runs = {name: [] for name in contestants}
        for _ in range(self.rounds):
            for name, measure in contestants.items():
                runs[name].append(measure())
        return {name: medians(results) for name, results in runs.items()}

    def report(self, what, value, unit, *, versus=None, at_least=None, at_most=None):
        """Records a figure. With `versus`, a (name, value) pair, the target applies to the ratio."""
        judged = value / versus[1] if versus else value
        met = (at_least is None or judged >= at_least) and (at_most is None or judged <= at_most)
        line = f"  {what}: {value:.4g} {unit}"
        if versus:
            line += f"; {versus[0]} {versus[1]:.4g}; ratio {judged:.3g}"
        if at_least is not None or at_most is not None:
            target = f"at least {at_least}" if at_least is not None else f"at most {at_most}"
            line += f" ({target}: {'met' if met else 'MISSED'})"
        print(line, flush=True)
        self.rows.append({"suite": self.suite, "what": what, "value": value, "unit": unit,
                          "versus": versus, "at_least": at_least, "at_most": at_most, "met": met})

    def skip(self, what, why):
        print(f"  {what}: skipped, {why}", flush=True)


def medians(runs):
    """Of each figure, over the runs that have it."""
    keys = dict.fromkeys(key for run in runs for key in run)
    return {key: statistics.median(run[key] for run in runs if key in run) for key in keys}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def json_output(*command, timeout=300):
    """Runs a program that prints one JSON document."""
    return json.loads(subprocess.run([str(word) for word in command], stdout=subprocess.PIPE,
                                     check=True, timeout=timeout).stdout)
