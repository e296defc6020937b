"""The limit: frames over a TCP socket with nothing else, from tcp_floor.c."""

from harness import Bench

from . import trial
from .model import Contestant, Figures, Load, Terms

NAME = "Bare TCP"


def contestants(bench: Bench) -> list[Contestant]:
    program = trial.find_program(bench, "tcp_floor", "a C compiler")

    def measure(load: Load) -> Figures:
        # Lending pages takes two calls, which a small payload does not repay.
        return trial.measure(program, "splice" if load.is_video else "copy", load)

    return [Contestant(NAME, Terms.TCP_SLEEPING, measure,
                       uneven="It has no framing, acknowledgement or heartbeat.")]
