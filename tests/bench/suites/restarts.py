"""A sender that is closed, killed or frozen and then replaced, into a relay and on to a recorder."""

import argparse
import json
import os
import signal
import statistics
import struct
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from harness import Bench, free_port

FORMAT = "64x36p100"
FRAME_BYTES = 64 * 36 * 5 // 2
NUMBER_AT = 16  # Where the pattern has a frame's number, which each sender counts from 0.
MEANS = {"closed": signal.SIGTERM, "killed": signal.SIGKILL, "frozen": signal.SIGSTOP}
# By then the bounded histories of past senders and streams are full.
SETTLED_AFTER = 300

Process = subprocess.Popen[bytes]


def add_arguments(parser: argparse._ArgumentGroup) -> None:
    parser.add_argument("--restarts", type=int, default=1000, help="how often it is replaced")


def end(process: Process) -> None:
    process.kill()
    process.wait()


def resident_mib(process: Process) -> float:
    pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / (1 << 20)


def descriptors(process: Process) -> int:
    return len(os.listdir(f"/proc/{process.pid}/fd"))


class Recording:
    """Follows the recorder's .raw file as it grows."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.frames = 0

    def next_number(self) -> int:
        deadline = time.monotonic() + 30
        while os.fstat(self.file.fileno()).st_size < (self.frames + 1) * FRAME_BYTES:
            if time.monotonic() > deadline:
                raise TimeoutError("the recording has stopped")
            time.sleep(0.001)
        word = os.pread(self.file.fileno(), 8, self.frames * FRAME_BYTES + NUMBER_AT)
        self.frames += 1
        return int(struct.unpack("<Q", word)[0])

    def wait_for_frame(self, number: int) -> None:
        while self.next_number() != number:
            pass


def run(bench: Bench) -> None:
    restarts: int = bench.options.restarts
    settled = min(SETTLED_AFTER, restarts * 3 // 4)
    source, target = (f"tcp://127.0.0.1:{free_port()}" for _ in range(2))
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def start(*words: str) -> Process:
            process = subprocess.Popen([bench.program("framewire"), *words], cwd=directory,
                                       stderr=subprocess.DEVNULL)
            stack.callback(end, process)
            return process

        (directory / "relay.json").write_text(json.dumps({
            "version": 1, "links": [{"from": "in", "to": "out"}],
            "nodes": {"in": {"type": "receive", "url": source, "stay": True},
                      "out": {"type": "send", "url": target}}}))
        recording = Recording(stack.enter_context((directory / "out.raw").open("w+b")))
        hosts = {"relay": start("run", "relay.json", "--report", "relay.report"),
                 "recorder": start("recv", target, "out.raw", "--overwrite",
                                   "--report", "recorder.report")}
        send = ("send", "pattern", source, "--format", FORMAT, "--name", "camera")
        sender = start(*send)
        recording.wait_for_frame(0)

        waits_ms: dict[str, list[float]] = {means: [] for means in MEANS}
        samples: list[dict[str, tuple[float, int]]] = []
        for turn in range(restarts):
            means = list(MEANS)[turn % len(MEANS)]
            old = sender
            old.send_signal(MEANS[means])
            os.waitid(os.P_PID, old.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            began = time.monotonic()
            sender = start(*send)
            recording.wait_for_frame(0)
            waits_ms[means].append((time.monotonic() - began) * 1000)
            end(old)
            if turn in (settled, restarts - 1):
                recording.wait_for_frame(50)  # By now the hosts have let go of the old sender.
                samples.append({name: (resident_mib(host), descriptors(host))
                                for name, host in hosts.items()})
        for process in (sender, *hosts.values()):
            process.terminate()
            process.wait(30)
        reports = {name: json.loads((directory / f"{name}.report").read_text()) for name in hosts}

    for means, waits in waits_ms.items():
        what = f"from the start of a {means} sender's successor to its first frame"
        bench.report(f"{what}, median", statistics.median(waits), "ms", at_most=250)
        bench.report(f"{what}, worst", max(waits), "ms", at_most=250)
    for name, report in reports.items():
        (early_mib, early_open), (late_mib, late_open) = samples[0][name], samples[-1][name]
        span = f"from restart {settled} to {restarts}"
        bench.report(f"sources at the {name}", len({row["name"] for row in report["streams"]}), "",
                     at_most=1)
        bench.report(f"{name}'s growth {span}", late_mib - early_mib, "MiB", at_most=1)
        bench.report(f"{name}'s new descriptors {span}", late_open - early_open, "", at_most=0)
