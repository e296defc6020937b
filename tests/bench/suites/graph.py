"""Graphs: what a local link costs, how checking time grows, and how soon a chain resumes."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

from harness import free_port, json_output


def local_links(bench):
    program = bench.program("graph_bench")
    result = bench.alternate(large=lambda: json_output(program, "2160p60"),
                             small=lambda: json_output(program, "64x36p60"))
    large, small = result["large"], result["small"]
    bench.report("2160p frames of 5000 that moved in 100 local links", large["moved"], "frames",
                 at_most=0)
    bench.report("a local link, 2160p", large["link_ns"], "ns",
                 versus=("one copy", large["copy_ns"]), at_most=0.001)
    bench.report("a local link, 2160p", large["link_ns"], "ns",
                 versus=("64x36", small["link_ns"]), at_most=1.5)


def checking(bench, directory):
    def contestant(count, suffix):
        nodes = {"node0": {"type": "bars"}}
        nodes.update({f"node{index}": {"type": "convert"} for index in range(1, count)})
        links = [{"from": f"node{index - 1}", "to": f"node{index}{suffix}"}
                 for index in range(1, count)]
        path = directory / f"{count}{suffix}.json"
        path.write_text(json.dumps({"version": 1, "nodes": nodes, "links": links}))

        def measure():
            start = time.monotonic()
            done = subprocess.run([bench.program("framewire"), "check", path], capture_output=True)
            if done.returncode != (2 if suffix else 0):
                raise RuntimeError(done.stderr.decode()[:1000])
            return {"ms": (time.monotonic() - start) * 1000}
        return measure

    for what, suffix in (("a chain", ""), ("a chain with every link misspelt", "x")):
        result = bench.alternate(small=contestant(1000, suffix), large=contestant(10000, suffix))
        bench.report(f"checking {what}, 10,000 nodes", result["large"]["ms"], "ms",
                     versus=("1,000 nodes", result["small"]["ms"]), at_most=12)


def resuming(bench, directory):
    path = directory / "chain.json"
    path.write_text(json.dumps({
        "version": 1,
        "nodes": {"source": {"type": "pattern", "host": "a"},
                  "relay": {"type": "convert", "host": "b"},
                  "sink": {"type": "verify", "host": "c"}},
        "links": [{"from": "source", "to": "relay", "via": f"tcp://127.0.0.1:{free_port()}"},
                  {"from": "relay", "to": "sink", "via": f"tcp://127.0.0.1:{free_port()}"}]}))

    def start(host, stderr=subprocess.DEVNULL):
        return subprocess.Popen([bench.program("framewire"), "run", path, "--host", host],
                                stderr=stderr, text=True)

    def wait_for(words):
        if not any(words in line for line in hosts["c"].stderr):
            raise RuntimeError(f"the last host ended without saying {words}")

    def restart():
        hosts["a"].kill()
        hosts["a"].wait()
        wait_for("sink: stalled")
        begin = time.monotonic()
        hosts["a"] = start("a")
        wait_for("sink: running")
        return {"ms": (time.monotonic() - begin) * 1000}

    hosts = {"c": start("c", subprocess.PIPE), "b": start("b"), "a": start("a")}
    try:
        wait_for("sink: running")
        bench.report("1080p60 at the third host, from the launch of a killed source",
                     bench.alternate(chain=restart)["chain"]["ms"], "ms", at_most=1000)
    finally:
        for host in hosts.values():
            host.kill()
            host.wait()


def run(bench):
    local_links(bench)
    with tempfile.TemporaryDirectory() as directory:
        checking(bench, Path(directory))
        resuming(bench, Path(directory))
