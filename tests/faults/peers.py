"""Runs counting_peer processes, and holds their counts against each other."""

import ctypes
import json
import os
import select
import signal
import subprocess
import time
from pathlib import Path

PATIENCE_SECONDS = 60
KEY = "framewire-key-1 " + "5a" * 32


def require(holds, *evidence):
    if not holds:
        raise AssertionError(evidence)


def wait_until(condition, what, *peers):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waiting for {what}", [peer.counts() for peer in peers])
        time.sleep(0.02)


def die_with_parent():
    set_parent_death_signal = 1
    ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)


class Peer:
    def __init__(self, program, role, *urls, host=(), **options):
        self.name = options.setdefault("name", role)
        words = [f"--{name}={value}" for name, value in options.items()]
        self.process = subprocess.Popen([*host, program, role, *words, *urls], text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        preexec_fn=die_with_parent)
        self.urls = self.counts().get("urls")

    def counts(self):
        print(file=self.process.stdin, flush=True)
        return self._answer()

    def close(self):
        """Ends it cleanly, and returns its final counts."""
        self.process.stdin.close()
        counts = self._answer()
        require(self.process.wait(PATIENCE_SECONDS) == 0, self.name, self.process.returncode)
        return counts

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def stop(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def state_of(self, other):
        """The state of its latest connection with a peer of that name."""
        states = [peer["state"] for peer in self.counts()["peers"] if peer["name"] == other.name]
        return states[-1] if states else None

    def await_state(self, other, state):
        wait_until(lambda: self.state_of(other) == state,
                   f"{self.name} to find {other.name} {state}", self)

    def await_payloads(self, sender, count=3):
        """Waits until this receiver has had more payloads on each of the sender's streams."""
        def delivered():
            return {stream["name"]: stream["delivered"] for stream in self.counts()["streams"]}

        def has_more():
            now = delivered()
            return all(now.get(name, 0) >= before.get(name, 0) + count for name in sender.streams)

        before = delivered()
        wait_until(has_more, f"payloads from {sender.name} at {self.name}", self, sender)

    def usage(self):
        """Its resident memory in KiB, threads, descriptors, and seconds of CPU."""
        root = Path(f"/proc/{self.process.pid}")
        status = dict(line.split(":", 1) for line in (root / "status").read_text().splitlines())
        return {"memory": sum(int(status[key].split()[0]) for key in ("RssAnon", "RssShmem")),
                "threads": int(status["Threads"]),
                "descriptors": len(os.listdir(root / "fd")),
                "cpu": sum(int(task.read_text().split()[0])
                           for task in root.glob("task/*/schedstat")) / 1e9}

    def _answer(self):
        require(select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0], self.name, "hangs")
        line = self.process.stdout.readline()
        require(line, self.name, "has died")
        return json.loads(line)


class Receiver(Peer):
    def __init__(self, program, *urls, **options):
        super().__init__(program, "recv", *urls, **options)


class Sender(Peer):
    """Its `live` streams drop for a slow receiver, and its `held` ones wait."""

    def __init__(self, program, *urls, live=1, held=0, **options):
        super().__init__(program, "send", *urls, live=live, held=held, **options)
        self.streams = [f"{self.name}.{kind}{index}"
                        for kind, count in (("live", live), ("held", held)) for index in range(count)]


def check_sound(received):
    """No payload was damaged or repeated, and an event named every gap."""
    for stream in received["streams"]:
        require(stream["corrupt"] == 0 and stream["misplaced"] == 0, stream)


def check_accounts(sent, received, receiver_name="recv"):
    """Checks the final counts of two ends that ran from start to finish. Returns what was missed."""
    check_sound(received)
    peer = next(peer["id"] for peer in sent["peers"] if peer["name"] == receiver_name)
    arrived = {stream["name"]: stream for stream in received["streams"]}
    streams = [stream for stream in sent["streams"] if stream["peer"] == peer]
    require(streams, sent)
    for out in streams:
        got = arrived[out["name"]]
        require(out["sent"] == out["delivered"] + out["dropped"] + out["unconfirmed"], out)
        require(out["sent"] == got["delivered"] + got["missed"], out, got)
        require(0 <= got["delivered"] - out["delivered"] <= out["unconfirmed"], out, got)
        require(".live" in out["name"] or got["missed"] == 0, out, got)
    return sum(arrived[out["name"]]["missed"] for out in streams)
