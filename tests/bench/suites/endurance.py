"""A minute of 2160p60 bars with their tone over TCP: loss, memory, allocations and audio latency."""

import os
import re
import time
from pathlib import Path

from command_pair import Pair

SECONDS = 60
MIB = 1 << 20
FRAME_MIB = 20_736_000 / MIB


def memory_mib(process):
    """What is resident: in all, and in the pools, which are the large anonymous mappings."""
    text = Path(f"/proc/{process.pid}/smaps").read_text()
    mappings = re.findall(r"^\S+-\S+ \S+ \S+ \S+ (\d+) .*\nSize: +(\d+) kB\n(?:.*\n)*?Rss: +(\d+)",
                          text, re.MULTILINE)
    own = [(int(size) / 1024, int(resident) / 1024) for inode, size, resident in mappings
           if inode == "0"]
    return {"own": sum(resident for _, resident in own),
            "pools": sum(resident for size, resident in own if size >= FRAME_MIB),
            "all": sum(int(resident) for _, _, resident in mappings) / 1024}


def start(bench, seconds):
    counter = bench.build / "lib" / "libcount_allocations.so"
    return Pair(bench, "bars", "--format", "2160p60", "--frames", 60 * seconds,
                environment=os.environ | {"LD_PRELOAD": str(counter)})


def allocations(result):
    return [int(re.search(r"allocations: (\d+)", said)[1]) for said in result["said"]]


def run(bench):
    short = start(bench, 2).finish()
    pair = start(bench, SECONDS)
    samples = []
    for pause in (10, SECONDS - 12):
        time.sleep(pause)
        samples.append([memory_mib(process) for process in (pair.sender, pair.receiver)])
    result = pair.finish()

    video, audio = result["streams"]
    bench.report("frames lost", 60 * SECONDS - video["delivered"], "", at_most=0)
    bench.report("audio payloads lost", audio["dropped"], "", at_most=0)
    bench.report("audio's median latency", audio["latency_us"]["p50"], "us",
                 versus=("video's", video["latency_us"]["p50"]), at_most=0.1)
    payloads = 2 * 60 * (SECONDS - 2)
    for index, side in enumerate(("sender", "receiver")):
        early, late = (sample[index] for sample in samples)
        bench.report(f"{side}'s resident pools", late["pools"], "MiB")
        bench.report(f"{side}'s other memory of its own", late["own"] - late["pools"], "MiB",
                     at_most=32)
        bench.report(f"{side}'s shared libraries, FFmpeg's among them", late["all"] - late["own"],
                     "MiB")
        bench.report(f"{side}'s growth from 10 s to 58 s", late["all"] - early["all"], "MiB",
                     at_most=1)
        bench.report(f"{side}'s allocations a payload",
                     (allocations(result)[index] - allocations(short)[index]) / payloads, "",
                     at_most=0.01)
