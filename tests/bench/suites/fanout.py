"""1080p60 from `framewire send` to four receivers over TCP, one of which is stopped."""

import json
import os
import signal
import subprocess
import time

FRAMES = 300


def start(program, *words):
    return subprocess.Popen([program, *words, "--report", "-", "--timeout", "10"], text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def stall(process):
    """First for less than the silence timeout, so that its queue fills, and then for good."""
    for pause, number in ((1, signal.SIGSTOP), (0.6, signal.SIGCONT), (0.4, signal.SIGSTOP)):
        time.sleep(pause)
        process.send_signal(number)


def measure(program, stop_one):
    *others, fourth = receivers = [start(program, "recv", "tcp://127.0.0.1:0") for _ in range(4)]
    try:
        urls = [receiver.stderr.readline().split()[-1] for receiver in receivers]
        sender = start(program, "send", "pattern", *urls, "--frames", str(FRAMES), "--quiet")
        fourth.stderr.readline()  # It has its sender.
        if stop_one:
            stall(fourth)
        reports = [json.loads(receiver.communicate(timeout=60)[0]) for receiver in others]
        peak_kib = os.wait4(sender.pid, 0)[2].ru_maxrss
    finally:
        for receiver in receivers:
            receiver.kill()
            receiver.wait()
    videos = [report["streams"][0] for report in reports]
    # A source that finds its pool empty skips ticks, and so takes longer over its frames.
    return {"lost": sum(FRAMES - video["delivered"] for video in videos),
            "skipped": max(round(report["seconds"] * 60) - (FRAMES - 1) for report in reports),
            "p99": max(video["latency_us"]["p99"] for video in videos),
            "memory": peak_kib / 1024}


def run(bench):
    program = bench.program("framewire")
    stalled_runs = []

    def with_one_stopped():
        stalled_runs.append(measure(program, True))
        return stalled_runs[-1]

    medians = bench.alternate(healthy=lambda: measure(program, False), stalled=with_one_stopped)
    healthy, stalled = medians["healthy"], medians["stalled"]
    bench.report("frames that the other three lost, in all rounds",
                 sum(one["lost"] for one in stalled_runs), "", at_most=0)
    bench.report("frame times by which the source fell behind", stalled["skipped"], "", at_most=1)
    bench.report("their 99th percentile of latency", stalled["p99"], "us",
                 versus=("with none stopped", healthy["p99"]), at_most=1.5)
    bench.report("the sender's peak memory", stalled["memory"], "MiB",
                 versus=("with none stopped", healthy["memory"]))
