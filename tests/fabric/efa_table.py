#!/usr/bin/env python3
"""Runs Framewire on the software EFA device in every combination, and prints a Markdown table.

Status 77 means that a release of libfabric is not installed, and that nothing else is wrong.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from efa_cell import WIRES, Cell, Failure, make_clip

RELEASES = ("1.15", "system", "1.22", "2.3", "newest")
GENERATIONS = ("send", "read", "write", "unsolicited")
FAILED = "**FAILED**: "


def version_of(build: Path, release: str) -> tuple[int, int] | None:
    """None if the release is not installed, which soft-efa then says."""
    ask = "import ctypes; print(ctypes.CDLL('libfabric.so.1').fi_version())"
    done = subprocess.run([build / "tests/bin/soft-efa", sys.executable, "-c", ask],
                          env=os.environ | {"SOFT_EFA_LIBFABRIC": release},
                          stdout=subprocess.PIPE, check=False)
    if done.returncode == 77:
        return None
    done.check_returncode()
    return divmod(int(done.stdout), 1 << 16)


def outcome_of(cell: Cell, clip: Path) -> str:
    started = time.monotonic()
    evidence = ""
    try:
        with tempfile.TemporaryDirectory(dir=clip.parent) as scratch:
            outcome = cell.run(clip, Path(scratch))
    except Failure as failure:
        outcome, evidence = FAILED + failure.args[0], f"\n{failure.args[1]}"
    print(f"{cell}: {outcome} ({time.monotonic() - started:.0f} s){evidence}", file=sys.stderr)
    return outcome


def markdown(outcomes: dict[Cell, str]) -> str:
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for cell, outcome in outcomes.items():
        release = "{}.{}".format(*cell.version) + (" (system)" if cell.release == "system" else "")
        wire = "`cdi://`" if cell.wire == "cdi" else f"`{cell.wire}`"
        rows.setdefault((release, wire), {})[cell.generation] = outcome
    lines = [["libfabric", "Wire", *(f"`{name}` device" for name in GENERATIONS)],
             ["---"] * (2 + len(GENERATIONS))]
    lines += [[*names, *(row.get(name, "not run") for name in GENERATIONS)]
              for names, row in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build's directory")
    parser.add_argument("filter", nargs="?", default="",
                        help="a regular expression for cells, which are RELEASE/GENERATION/WIRE")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    try:
        wanted = re.compile(arguments.filter)
    except re.error as error:
        parser.error(f"{arguments.filter} is not a regular expression: {error}")

    chosen = [(release, generation, wire)
              for release, wire, generation in product(RELEASES, WIRES, GENERATIONS)
              if wanted.search(f"{release}/{generation}/{wire}")]
    versions = {release: version_of(build, release) for release in {each[0] for each in chosen}}
    cells = [Cell(build, release, version, generation, wire)
             for release, generation, wire in chosen
             if (version := versions[release]) and (wire != "efa-direct" or version >= (2, 1))]
    is_incomplete = None in versions.values()
    if not cells:
        if is_incomplete:
            return 77
        parser.error(f"no cell matches {arguments.filter}; one is newest/write/efa")

    with tempfile.TemporaryDirectory() as directory, \
            ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clip = Path(directory, "clip.mov")
        make_clip(clip)
        outcomes = dict(zip(cells, pool.map(lambda cell: outcome_of(cell, clip), cells)))
    print(markdown(outcomes))
    if any(outcome.startswith(FAILED) for outcome in outcomes.values()):
        return 1
    return 77 if is_incomplete else 0


if __name__ == "__main__":
    sys.exit(main())
