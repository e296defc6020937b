#!/usr/bin/env python3
"""Runs benchmark suites, prints each figure beside its target, and writes them all as JSON."""

import argparse
import importlib
import json
import pkgutil
import sys
import traceback
from pathlib import Path

from harness import ROOT, Bench


def parse_arguments(suites):
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="all of them unless named")
    parser.add_argument("--list", action="store_true", help="say what each suite measures")
    parser.add_argument("--rounds", type=int, default=5, help="alternating runs behind each median")
    parser.add_argument("--build", type=Path, default=ROOT / "build" / "release")
    for name, suite in suites.items():
        if hasattr(suite, "add_arguments"):
            suite.add_arguments(parser.add_argument_group(f"suite {name}"))
    arguments = parser.parse_intermixed_args()
    for name in set(arguments.suites) - set(suites):
        parser.error(f"there is no suite {name}; choose from {', '.join(suites)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    return arguments


def main():
    suites = {module.name: importlib.import_module(f"suites.{module.name}")
              for module in pkgutil.iter_modules([str(Path(__file__).parent / "suites")])}
    arguments = parse_arguments(suites)
    bench = Bench(arguments.build, arguments.rounds, arguments)
    broken = []
    for name in arguments.suites or suites:
        print(f"{name}: {suites[name].__doc__.splitlines()[0]}", flush=True)
        if arguments.list:
            continue
        bench.suite = name
        try:
            suites[name].run(bench)
        except Exception:  # The other suites' figures are still worth having.
            traceback.print_exc()
            broken.append(name)
    if bench.rows:
        output = arguments.build / "bench.json"
        output.write_text(json.dumps(bench.rows, indent=1) + "\n")
        missed = sum(not row["met"] for row in bench.rows)
        print(f"{missed} targets missed; figures are in {output}")
    if broken:
        sys.exit(f"these suites did not finish: {', '.join(broken)}")


if __name__ == "__main__":
    main()
