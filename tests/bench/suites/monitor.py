"""What an open monitor adds to a process that carries 1080p60 bars and tone across TCP."""

import http.client
import json
import subprocess
import tempfile
import time
from pathlib import Path

from harness import free_port

SECONDS = 4
POLL_SECONDS = 0.25  # As the page.


def cpu_seconds(process):
    threads = Path(f"/proc/{process.pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def fetch(viewer, path):
    viewer.request("GET", path)
    response = viewer.getresponse()
    if response.status != 200:
        raise RuntimeError(f"{path} gave {response.status}")
    return response.read()


def look(viewer):
    """Asks for all that the page does, and returns the number of pictures."""
    videos = [track for track in json.loads(fetch(viewer, "/status.json"))["tracks"]
              if "pictures" in track]
    for track in videos:
        fetch(viewer, f"/thumbnails/{track['id']}")
    return len(videos)


def measure(program, graph, port=None):
    monitor = ["--monitor", str(port)] if port else []
    with subprocess.Popen([program, "run", graph, *monitor], stderr=subprocess.DEVNULL) as process:
        try:
            time.sleep(1.5)
            viewer = port and http.client.HTTPConnection("127.0.0.1", port, timeout=10)
            pictures, began, before = 0, time.monotonic(), cpu_seconds(process)
            while (seconds := time.monotonic() - began) < SECONDS:
                pictures += look(viewer) if viewer else 0
                time.sleep(POLL_SECONDS)
            return {"load": 100 * (cpu_seconds(process) - before) / seconds,
                    "pictures": pictures / seconds}
        finally:
            process.terminate()


def run(bench):
    program = bench.program("framewire")
    with tempfile.NamedTemporaryFile("w", suffix=".json") as graph:
        json.dump({"version": 1,
                   "nodes": {"bars": {"type": "bars", "format": "1080p60"},
                             "end": {"type": "discard"}},
                   "links": [{"from": "bars", "to": "end", "via": f"tcp://127.0.0.1:{free_port()}"}]},
                  graph)
        graph.flush()
        runs = bench.alternate(plain=lambda: measure(program, graph.name),
                               watched=lambda: measure(program, graph.name, free_port()))
    bench.report("1080p60 without a monitor", runs["plain"]["load"], "% of a core")
    bench.report("thumbnails fetched", runs["watched"]["pictures"], "a second", at_least=6)
    bench.report("an open monitor adds", runs["watched"]["load"] - runs["plain"]["load"],
                 "% of a core", at_most=5)
