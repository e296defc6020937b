"""RDMA writes against ib_write_bw, in the Soft-RoCE guest or on FRAMEWIRE_RDMA_DEVICE."""

import json
import math
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from harness import ROOT, Bench, free_port, json_output

HD_FRAME = 5_184_000
SIZES = {"256 KiB": 256 << 10, "1080p": HD_FRAME, "2160p": 4 * HD_FRAME}
COUNTED_FRAMES = 8
PROBE_INTERVAL = 0.5  # Seconds.
DEPTH = 8  # Frames on their way, as in a stream of video.
ACK_TIMEOUT = 19  # An emulated guest is slow to answer, and a retry would be measured as slowness.


def run(bench):
    program = bench.program("verbs_stream")
    if not shutil.which("ib_write_bw"):
        return bench.skip("verbs", "ib_write_bw (perftest) is missing")
    # One boot for all rounds: this file, as a program, is what runs beside the device.
    results = json_output(ROOT / "tests/guest/with-rdma", "env", f"PYTHONPATH={ROOT}/tests/bench",
                          sys.executable, "-B", __file__, program, bench.rounds, timeout=900)

    speeds = results["speeds"]
    bench.report("1080p frames", speeds["framewire"]["gbps"], "Gb/s",
                 versus=("ib_write_bw", speeds["perftest"]["gbps"]), at_least=0.9)
    for name, cost in results["costs"].items():
        # A frame is a write and a packet that describes it, and the idle lane is probed now and
        # then. Only 2160p may take more, being past Soft-RoCE's message limit of 8 MiB.
        probes = (cost["seconds"] / PROBE_INTERVAL + 2) / COUNTED_FRAMES
        most = round(1 + math.ceil(SIZES[name] / (8 << 20)) + probes, 2)
        for key in ("requests", "sender_completions", "receiver_completions"):
            bench.report(f"{name}: {key.replace('_', ' ')}", cost[key], "a frame", at_most=most)
        bench.report(f"{name}: copied", cost["copied_bytes"], "bytes", at_most=0)


def stream(program, devices, frame_bytes, frames):
    options = [f"device={device}&ack_timeout={ACK_TIMEOUT}" for device in devices]
    return json_output(program, *options, frame_bytes, frames)


def perftest(ends, frames):
    """ib_write_bw between the ports and GIDs that our own paths describe."""
    port = free_port()

    def command(description):
        device, number, gid = re.match(r"(\S+) port (\d+), GID (\d+)", description).groups()
        return ["ib_write_bw", "-d", device, "-i", number, "-x", gid, "-p", str(port),
                "-s", str(HD_FRAME), "-n", str(frames), "-t", str(DEPTH), "-u", str(ACK_TIMEOUT),
                "-F", "--report_gbits", "--output=bandwidth"]

    with subprocess.Popen(command(ends["receiver"]), stdout=subprocess.DEVNULL) as server:
        try:
            wait_for_listener(port)
            output = subprocess.run([*command(ends["sender"]), "127.0.0.1"], check=True, text=True,
                                    stdout=subprocess.PIPE, timeout=300).stdout
        finally:
            server.kill()
    return {"gbps": float(output.split()[-1])}


def wait_for_listener(port):
    """Without connecting, since ib_write_bw takes its first caller for the client."""
    for _ in range(600):
        if re.search(rf":{port:04X} \S+ 0A ", Path("/proc/net/tcp").read_text()):
            return
        time.sleep(0.05)
    raise TimeoutError("ib_write_bw does not listen")


def measure(program, rounds):
    names = os.environ["FRAMEWIRE_RDMA_DEVICE"].split(",")
    devices = names[0], names[-1]
    frames = 16 if "FRAMEWIRE_RDMA_GUEST" in os.environ else 2000
    costs = {name: stream(program, devices, size, COUNTED_FRAMES) for name, size in SIZES.items()}
    speeds = Bench(None, rounds).alternate(
        framewire=lambda: {"gbps": stream(program, devices, HD_FRAME, frames)["gbps"]},
        perftest=lambda: perftest(costs["1080p"], frames))
    return {"costs": costs, "speeds": speeds}


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], int(sys.argv[2]))))
