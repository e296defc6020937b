"""`framewire send` into `framewire recv` over loopback, beside the bare transfer of tcp_floor.c."""

from command_pair import Pair
from harness import json_output

FRAME_BYTES = {"1080p60": 5_184_000, "2160p60": 20_736_000}
FAST_RUN_BYTES = 12_000_000_000
PACED_FRAMES = 600


def bare(bench, video, frames, *rate):
    result = json_output(bench.program("tcp_floor"), "splice", FRAME_BYTES[video], frames, *rate)
    return {"gbps": result["gbps"], **result["latency_us"], **result["cpu_ms_per_frame"]}


def ours(bench, video, frames, *options):
    result = Pair(bench, "pattern", "--format", video, "--frames", frames, *options).finish()
    stream = result["streams"][0]
    if stream["delivered"] != frames:
        raise RuntimeError(f"{stream['delivered']} of {frames} frames arrived")
    tx, rx = (seconds * 1000 / frames for seconds in result["cpu_s"])
    return {"gbps": result["gbps"], **stream["latency_us"], "tx": tx, "rx": rx}


def throughput(bench):
    for video, size in FRAME_BYTES.items():
        frames = FAST_RUN_BYTES // size
        fast = bench.alternate(bare=lambda: bare(bench, video, frames),
                               ours=lambda: ours(bench, video, frames, "--fast"))
        bench.report(f"{video[:-2]} throughput", fast["ours"]["gbps"], "Gb/s",
                     versus=("bare", fast["bare"]["gbps"]), at_least=0.9)


def run(bench):
    throughput(bench)
    for video in FRAME_BYTES:
        paced = bench.alternate(bare=lambda: bare(bench, video, PACED_FRAMES, 60),
                                ours=lambda: ours(bench, video, PACED_FRAMES))
        for key, what, unit, most in (("p50", "median latency", "us", 1.2),
                                      ("p99", "99th percentile latency", "us", None),
                                      ("tx", "sender's CPU a frame", "ms", 1.2),
                                      ("rx", "receiver's CPU a frame", "ms", 1.2)):
            bench.report(f"{video} {what}", paced["ours"][key], unit,
                         versus=("bare", paced["bare"][key]), at_most=most)
