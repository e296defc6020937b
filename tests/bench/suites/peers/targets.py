"""What Framewire must reach, as ratios within one run."""

from harness import Bench

from . import aws_cdi, bare, ucx
from .model import Contestant, Results, Terms


def least_throughput(rival: Contestant, size: str) -> float:
    over_tcp = rival.terms in (Terms.TCP_SLEEPING, Terms.TCP_POLLING)
    if rival.name == ucx.NAME and over_tcp and size in ("1080p", "2160p"):
        return 1.5
    return {bare.NAME: 0.95, aws_cdi.NAME: 20}.get(rival.name, 1)


def check(bench: Bench, results: Results, size: str) -> None:
    for terms, (framewire, *rivals) in results.groups().items():
        ours = results.figures[size][framewire.title]
        for rival in rivals:
            theirs = results.figures[size][rival.title]
            if "gbps" in ours and "gbps" in theirs:
                bench.report(f"{size}, {terms}, throughput", ours["gbps"], "Gb/s",
                             versus=(rival.name, theirs["gbps"]),
                             at_least=least_throughput(rival, size))
            if "p50_us" in ours and "p50_us" in theirs:
                bench.report(f"{size}, {terms}, median latency", ours["p50_us"], "us",
                             versus=(rival.name, theirs["p50_us"]),
                             at_most=None if rival.name == bare.NAME else 1)
