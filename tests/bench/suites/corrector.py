"""The time base corrector at 59.94: sources that drift, on a virtual clock, and real restarts."""

import argparse
import json
import subprocess

from harness import Bench, Figures


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--virtual-hours", type=float, default=0.25,
                        help="how long each source runs")
    parser.add_argument("--sample-rate", type=int, default=48000, help="of the sound")
    parser.add_argument("--camera-restarts", type=int, default=100, help="of a real sender")


def measure(bench: Bench, *words: object) -> Figures:
    command = [bench.program("corrector_bench"), *map(str, words)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def run(bench: Bench) -> None:
    try:
        bench.program("corrector_bench")
    except FileNotFoundError:
        bench.skip("corrector", "it needs FFmpeg")
        return
    seconds = round(bench.options.virtual_hours * 3600)
    for rate in ("25", "50", "59.94"):
        runs = [measure(bench, "drift", rate, ppm, seconds, bench.options.sample_rate)
                for ppm in (-100, 100)]
        for key, what, unit, target in (
                ("lip_sync", "lip sync", "ms", 5),
                ("lip_sync_of_one_picture", "lip sync of one picture", "ms", None),
                ("sound_error", "sound against its stated time", "ms", None),
                ("click", "click", "of a lost sample", 0.01),
                ("level_error", "change of level", "of the tone", 0.01),
                ("delay", "delay", "source frames", 2)):
            bench.report(f"source at {rate}, worst {what}", max(one[key] for one in runs), unit,
                         at_most=target)

    figures = measure(bench, "restarts", bench.options.camera_restarts)
    bench.report("sources through all restarts", figures["sources"], "", at_most=1)
    for means in ("closed", "killed", "frozen"):
        bench.report(f"next picture after a sender is {means}, median",
                     figures[f"{means}_median"], "ms")
        bench.report(f"next picture after a sender is {means}, worst",
                     figures[f"{means}_worst"], "ms", at_most=250)
    for key, target in (("megabytes", 1.2), ("descriptors", 1)):
        bench.report("held at the end", figures[f"{key}_last"], key,
                     versus=("after a fifth", figures[f"{key}_early"]), at_most=target)
