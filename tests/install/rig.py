"""What the tests of installing share. ctest sets the environment that this reads."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["FRAMEWIRE_BUILD"])
VERSION = os.environ["FRAMEWIRE_VERSION"]
CMAKE, CPACK, CC, CXX = (os.environ[name] for name in ("CMAKE", "CPACK", "CC", "CXX"))
ANY_PORT = "tcp://127.0.0.1:0"
STREAMED = f"framewire {VERSION}: 10 frames intact\n"


def attempt(*command, **environment) -> subprocess.CompletedProcess:
    """Runs a command to its end, with standard error mixed into its output."""
    return subprocess.run(command, env=os.environ | environment, text=True, check=False,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)


def run(*command, **environment) -> str:
    """The output of a command that must succeed."""
    result = attempt(*command, **environment)
    if result.returncode != 0:
        raise AssertionError(f"{command} ended with {result.returncode}:\n{result.stdout}")
    return result.stdout


def stream(receiver: list, sender: list) -> tuple[str, str]:
    """Runs a receiver, then a sender with the receiver's URL added. Returns both outputs."""
    with subprocess.Popen(receiver, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        try:
            line = process.stderr.readline()
            assert "listening at " in line, line
            sent = run(*sender, line.split()[-1])
            received, errors = process.communicate(timeout=60)
            assert process.returncode == 0, errors
            return received, sent
        finally:
            process.kill()


def hiding(*directories: Path) -> list:
    """Words to put before a command, so that it finds these directories empty.

    There are none where this user cannot make a mount namespace.
    """
    if attempt("unshare", "--map-root-user", "--mount", "true").returncode != 0:
        return []
    script = '''while [ "$1" != -- ]; do
                  [ ! -d "$1" ] || mount -t tmpfs hidden "$1" || exit; shift
                done; shift; cd / && exec "$@"'''
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *directories, "--"]


class Scratch(unittest.TestCase):
    """Tests that share a directory outside the checkout, with a space in its name."""

    @classmethod
    def setUpClass(cls):
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="frame wire ")))
        cls.consumer = shutil.copytree(Path(__file__).parent / "consumer", cls.scratch / "consumer")


class Installed(Scratch):
    """Tests of an installation that has been moved since it was made."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        run(CMAKE, "--install", BUILD, "--prefix", cls.scratch / "first place")
        cls.prefix = (cls.scratch / "first place").rename(cls.scratch / "second place")
        cls.libraries = next(cls.prefix.rglob("libframewire.so")).parent
        cls.command = cls.prefix / "bin/framewire"
