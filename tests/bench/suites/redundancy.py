"""100 cuts of one or the other of two TCP paths at 1080p60, between network namespaces."""

import subprocess

from harness import ROOT, json_output

CUTS = 100
NO_NAMESPACES = 77


def run(bench):
    try:
        result = json_output(ROOT / "tests/faults/cuts.py", bench.program("counting_peer"), CUTS,
                             timeout=900)
    except subprocess.CalledProcessError as error:
        if error.returncode != NO_NAMESPACES:
            raise
        bench.skip("cuts", "this user cannot make a network namespace")
        return
    bench.report(f"frames delivered and checked during {CUTS} cuts", result["delivered"], "")
    bench.report("frames lost", result["lost"], "", at_most=0)
    bench.report("frames repeated or out of order", result["misplaced"], "", at_most=0)
    bench.report("frames for which the source had no buffer", result["no_room"], "", at_most=0)
    bench.report("median time for a mended path to rejoin", result["rejoin_ms"], "ms")
