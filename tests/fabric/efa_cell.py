"""One cell of the EFA table: a release of libfabric, a generation of device, and a wire."""

import hashlib
import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

PATIENCE_SECONDS = 300
FRAMES = 10
REFUSED_RELEASE = (1, 17)


class Wire(NamedTuple):
    url: str
    suite: str
    suite_filter: str


WIRES = {
    "efa": Wire("efa://127.0.0.1:0?fabric=efa", "fabric_test", "*Conformance*/DeviceEfa"),
    "efa-direct": Wire("efa://127.0.0.1:0?fabric=efa-direct", "fabric_test",
                       "*Conformance*/DeviceDirect"),
    "cdi": Wire("cdi://127.0.0.1:0?provider=efa", "cdi_conformance", "*Conformance*/Efa"),
}


class Failure(Exception):
    """What is wrong in a few words, and then all that the programs said."""


def require(holds: bool, summary: str, evidence: object = "") -> None:
    if not holds:
        raise Failure(summary, evidence)


def ffmpeg(*arguments: str | Path) -> bytes:
    done = subprocess.run(["ffmpeg", "-v", "error", "-nostdin", *arguments], capture_output=True,
                          timeout=PATIENCE_SECONDS, check=False)
    require(done.returncode == 0 and done.stderr == b"", "ffmpeg fails", done.stderr.decode())
    return done.stdout


def make_clip(path: Path) -> None:
    """10-bit 4:2:2 and 24-bit sound at 48 kHz, which CDI's profiles carry exactly too.

    The sound ends before the last picture, by which a CDI receiver is told to stop.
    """
    ffmpeg("-f", "lavfi", "-i", f"testsrc2=s=1280x720:r=25:d={FRAMES / 25}",
           "-f", "lavfi", "-i", f"anoisesrc=r=48000:d={(FRAMES - 3) / 25}", "-ac", "2",
           "-c:v", "prores_ks", "-pix_fmt", "yuv422p10le", "-c:a", "pcm_s24le", path)


def fingerprints(clip: Path) -> dict[str, str]:
    decoded = {
        "pictures": ffmpeg("-i", clip, "-map", "0:v", "-fps_mode", "passthrough",
                           "-pix_fmt", "yuv422p10le", "-f", "rawvideo", "-"),
        "sound": ffmpeg("-i", clip, "-map", "0:a", "-f", "s32le", "-"),
    }
    return {part: f"{len(data)} bytes, {hashlib.sha256(data).hexdigest()}"
            for part, data in decoded.items()}


@dataclass(frozen=True)
class Cell:
    build: Path
    release: str
    version: tuple[int, int]
    generation: str
    wire: str

    def __str__(self) -> str:
        return f"{self.release}/{self.generation}/{self.wire}"

    def can_write(self) -> bool:
        if self.wire == "cdi" or self.version < (1, 18):
            return False
        if self.wire == "efa-direct" and self.version <= (2, 3):
            return self.generation == "unsolicited"
        return self.generation in ("write", "unsolicited")

    def start(self, program: str, *arguments: str | Path,
              counted: bool = False) -> subprocess.Popen[str]:
        settings = {"SOFT_EFA_LIBFABRIC": self.release, "SOFT_EFA_GENERATION": self.generation,
                    "SOFT_EFA_COUNTERS": str(int(counted))}
        return subprocess.Popen(
            ["timeout", "--foreground", "--signal=KILL", str(PATIENCE_SECONDS),
             self.build / "tests/bin/soft-efa", self.build / program, *arguments],
            env=os.environ | settings, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, text=True)

    def check_refusal(self) -> None:
        url = WIRES[self.wire].url
        for command in (["recv", url], ["send", "pattern", url.replace(":0?", ":1?")]):
            end = self.start("bin/framewire", *command, "--timeout", "5")
            said = end.communicate()[0]
            require(end.returncode != 0 and "libfabric 1.17" in said and "timed out" not in said,
                    f"{command[0]} does not refuse the release", said)

    def check_conformance(self) -> None:
        wire = WIRES[self.wire]
        suite = self.start(f"tests/bin/{wire.suite}", f"--gtest_filter={wire.suite_filter}")
        said = suite.communicate()[0]
        passed = re.search(r"^\[  PASSED  \] [1-9]", said, re.MULTILINE)
        require(suite.returncode == 0 and passed is not None, "the conformance suite fails", said)

    def carry(self, what: str, source: list[str | Path], sink: list[str | Path],
              report: Path) -> str:
        """Returns how the frames crossed, once the sender's device has borne that out."""
        both = ["--timeout", "60"]
        # CDI has no goodbye.
        ending = ["--frames", str(FRAMES)] if self.wire == "cdi" else []
        with self.start("bin/framewire", "recv", WIRES[self.wire].url, *sink, *both, *ending,
                        "--report", report) as receiver:
            assert receiver.stdout is not None
            said = receiver.stdout.readline()
            require("listening at " in said, f"{what}: recv does not start", said)
            sender = self.start("bin/framewire", "send", source[0], said.split()[-1], *source[1:],
                                *both, "--fast", counted=True)
            said += sender.communicate()[0]
            if sender.returncode != 0:
                receiver.terminate()
            said += receiver.stdout.read()
        require(sender.returncode == 0 and receiver.returncode == 0, f"{what} fails", said)

        received = json.loads(report.read_text())
        video = max(received["streams"], key=lambda stream: int(stream["bytes"]))
        lost = sum(stream["dropped"] + stream["corrupt"] for stream in received["streams"])
        require(video["delivered"] == FRAMES and lost == 0, f"{what} loses frames", said)
        require(received["reconnects"] == 0, f"{what} has to connect again", said)

        counted = {name: int(count) for name, count in re.findall(r"(\w+)_bytes=(\d+)", said)}
        how = "packets"
        if self.wire != "cdi":
            how = re.sub(r".*libfabric [\d.]+, |, polled.*", "", received["paths"][0]["detail"])
        require((how == "device write") == self.can_write(), f"{what} crosses by {how}", said)
        # A frame that is read is counted by the receiver's device.
        if not how.endswith("device read"):
            moved = counted["written" if how == "device write" else "sent"]
            require(moved >= video["bytes"], f"the device does not bear out \"{how}\"", said)
        return how

    def run(self, clip: Path, scratch: Path) -> str:
        """Returns how frames crossed, or raises a Failure."""
        if self.version == REFUSED_RELEASE:
            self.check_refusal()
            return "refused"
        how = self.carry("pattern", ["pattern", "--frames", str(FRAMES)], ["--verify"],
                         scratch / "pattern.json")
        arrived = scratch / "arrived.nut"
        self.carry("the clip", [clip], [arrived], scratch / "clip.json")
        sent, got = fingerprints(clip), fingerprints(arrived)
        require(sent == got, "the clip differs", f"sent {sent}\ngot  {got}")
        self.check_conformance()
        return how
