"""How soon the last line of a 2160p60 frame arrives over TCP, in 16 slices and as a whole."""

import json
import subprocess

FRAMES = "90"


def measure(program, slices):
    with subprocess.Popen([program, "recv", "tcp://127.0.0.1:0", FRAMES],
                          stdout=subprocess.PIPE, text=True) as receiver:
        url = receiver.stdout.readline().strip()
        subprocess.run([program, "send", url, FRAMES, str(slices)], check=True, timeout=60)
        return json.loads(receiver.stdout.readline())


def run(bench):
    program = bench.program("slices_bench")
    latency = bench.alternate(whole=lambda: measure(program, 1),
                              sliced=lambda: measure(program, 16))
    for key, what, target in (("p50", "median", 0.25), ("p90", "90th percentile", None)):
        bench.report(f"last line in 16 slices, {what}", latency["sliced"][key], "us",
                     versus=("whole frame", latency["whole"][key]), at_most=target)
