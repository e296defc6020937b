"""libfabric's TCP provider against a bare fi_writedata loop; work a frame; an idle end's CPU."""

import os

from harness import json_output

FRAMES = {"1080p": (5_184_000, 400), "2160p": (20_736_000, 100)}


def url(provider):
    return f"fabric://127.0.0.1:0?provider={provider}"


def run(bench):
    try:
        ours, floor = bench.program("fabric_bench"), bench.program("fabric_floor")
    except FileNotFoundError:
        bench.skip("fabric", "it is built only with libfabric's headers")
        return

    releases = {"net": ""}
    if "FRAMEWIRE_TEST_LIBFABRIC2" in os.environ:
        releases["tcp of 2.x"] = os.environ["FRAMEWIRE_TEST_LIBFABRIC2"]
    else:
        bench.skip("libfabric 2.x", "FRAMEWIRE_TEST_LIBFABRIC2 is not set")

    for release, library in releases.items():
        for name, (size, count) in FRAMES.items():
            took = bench.alternate(
                ours=lambda: json_output(ours, "rate", url("net"), size, count, library),
                floor=lambda: json_output(floor, url("net"), size, count, library))
            what, figures = f"{release}, {name}", took["ours"]
            bench.report(what, figures["gbps"], "Gb/s",
                         versus=("fi_writedata", took["floor"]["gbps"]), at_least=0.95 if library else 0.9)
            # The frame's write and the packet that describes it, and now and then a heartbeat.
            bench.report(f"{what}, work requests", figures["requests"], "a frame", at_most=2.1)
            bench.report(f"{what}, sender's completions", figures["sent"], "a frame", at_most=2.1)
            bench.report(f"{what}, receiver's completions", figures["landed"], "a frame", at_most=2.1)
            bench.report(f"{what}, copied by the library", figures["copied_bytes"], "bytes", at_most=0)

    # net is waited on and shm is polled. Audio is 20 ms of 48 kHz 24-bit stereo at a time.
    for provider in ("net", "shm"):
        for load, per_second in (("idle", 0), ("audio only", 50)):
            used = json_output(ours, "cpu", url(provider), 5760, per_second)["percent"]
            bench.report(f"{provider}, {load}", used, "% of a core an end", at_most=2)
