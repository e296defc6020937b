#!/usr/bin/env python3
"""Runs benchmark suites, prints each figure beside its target, and writes them all as JSON."""

import argparse
import importlib
import json
from pathlib import Path

from harness import ROOT, Bench


def main():
    names = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("*.py"))
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="all of them unless named")
    parser.add_argument("--list", action="store_true", help="say what each suite measures")
    parser.add_argument("--rounds", type=int, default=5, help="alternating runs behind each median")
    parser.add_argument("--build", type=Path, default=ROOT / "build" / "release")
    arguments = parser.parse_args()
    for name in set(arguments.suites) - set(names):
        parser.error(f"there is no suite {name}; choose from {', '.join(names)}")

    bench = Bench(arguments.build, arguments.rounds)
    for name in arguments.suites or names:
        suite = importlib.import_module(f"suites.{name}")
        print(f"{name}: {suite.__doc__.splitlines()[0]}", flush=True)
        if not arguments.list:
            bench.suite = name
            suite.run(bench)
    if bench.rows:
        output = arguments.build / "bench.json"
        output.write_text(json.dumps(bench.rows, indent=1) + "\n")
        print(f"{sum(not row['met'] for row in bench.rows)} targets missed; figures are in {output}")


if __name__ == "__main__":
    main()
