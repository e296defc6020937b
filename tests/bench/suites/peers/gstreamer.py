"""GStreamer's tcpclientsink into socketsrc and rawvideoparse: gstreamer_trial.c."""

import functools

from harness import Bench

from . import trial
from .model import Contestant, Terms


def contestants(bench: Bench) -> list[Contestant]:
    program = trial.find_program(bench, "gstreamer_trial", "Debian's libgstreamer1.0-dev")
    measure = functools.partial(trial.measure, program, "socketsrc",
                                environment=trial.POOLING_MALLOC)
    return [Contestant("GStreamer", Terms.TCP_SLEEPING, measure,
                       uneven="It sends no format, timestamp or acknowledgement. Its sink leaves "
                              "Nagle's algorithm on, which joins small payloads at full rate.")]
