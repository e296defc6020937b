"""FFmpeg's rawvideo format over its tcp protocol: ffmpeg_trial.c."""

import functools

from harness import Bench

from . import trial
from .model import Contestant, Terms


def contestants(bench: Bench) -> list[Contestant]:
    program = trial.find_program(bench, "ffmpeg_trial", "Debian's libavformat-dev")
    measure = functools.partial(trial.measure, program, "direct", environment=trial.POOLING_MALLOC)
    return [Contestant("FFmpeg", Terms.TCP_SLEEPING, measure,
                       uneven="This is libavformat alone, without the ffmpeg command's own work. "
                              "It sends no format, timestamp or acknowledgement.")]
