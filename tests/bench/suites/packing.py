"""Pixel packing of a 1080p frame on one core, against memcpy and FFmpeg's codecs."""

from harness import json_output


def run(bench):
    try:
        program = bench.program("packing_bench")
    except FileNotFoundError:
        bench.skip("packing", "it is built only with FFmpeg")
        return

    instructions = set()

    def measure():
        figures = json_output(program)
        instructions.add(figures.pop("instructions"))
        return figures

    took = bench.alternate(packing=measure)["packing"]
    print(f"  instructions: {', '.join(instructions)}")
    for layout in (name.split()[0] for name in took if name.endswith(" memcpy")):
        judged = layout in ("pgroup_422_10", "v210")
        for way in ("pack", "unpack"):
            what = f"{layout} {way}"
            bench.report(what, took[what], "us", versus=("memcpy", took[f"{layout} memcpy"]),
                         at_most=1.3 if judged else None)
            if layout == "pgroup_422_10":
                bench.report(f"FFmpeg's bitpacked {way}", took[f"{layout} ffmpeg {way}"], "us",
                             versus=(what, took[what]), at_least=3)
            if judged:
                bench.report(f"FFmpeg's v210 {way}", took[f"v210 ffmpeg {way}"], "us",
                             versus=(what, took[what]), at_least=1)
