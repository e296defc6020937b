"""The real efa provider on the software device: against a bare fi_writedata loop; the promises."""

from functools import partial

from harness import Bench, json_output

from suites import promises

URL = "efa://127.0.0.1:0"
FRAME_BYTES, FRAMES = 5_184_000, 400


def run(bench: Bench) -> None:
    try:
        ours, floor = bench.program("fabric_bench"), bench.program("fabric_floor")
        soft_efa = bench.program("soft-efa")
    except FileNotFoundError:
        bench.skip("efa", "it is built only with libfabric's and rdma-core's headers")
        return

    for release in ("1.22", "2.3", "newest"):
        device = ["env", f"SOFT_EFA_LIBFABRIC={release}", "SOFT_EFA_JITTER_US=0", soft_efa]
        took = bench.alternate(
            ours=partial(json_output, *device, ours, "rate", URL, FRAME_BYTES, FRAMES),
            floor=partial(json_output, *device, floor, URL, FRAME_BYTES, FRAMES))
        bench.report(f"{release}, 1080p", took["ours"]["gbps"], "Gb/s",
                     versus=("fi_writedata", took["floor"]["gbps"]), at_least=0.95)
        bench.report(f"{release}, copied by the library", took["ours"]["copied_bytes"], "bytes",
                     at_most=0)

        times = bench.alternate(ours=partial(promises.measure, bench, URL, device))["ours"]
        for name, limit in promises.LIMITS.items():
            bench.report(f"{release}, {name.replace('_', ' ')}", times[name], "ms", at_most=limit)
        bench.report(f"{release}, idle, both ends together", times["idle"], "% of a core", at_most=2)
