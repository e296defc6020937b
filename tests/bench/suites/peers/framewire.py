"""Framewire with its default settings, on each of the terms: framewire_trial.cpp."""

import functools

from harness import Bench

from . import trial
from .model import Contestant, Terms

NAME = "Framewire"
BY_REFERENCE = ("Over shared memory it hands over the sender's buffer, where UCX copies. For "
                "throughput its receiver reads every cache line; its latency has no such read. "
                "Shared pages count in the memory of both processes.")


def contestants(bench: Bench) -> list[Contestant]:
    program = bench.program("framewire_trial")
    return [Contestant(NAME, terms, functools.partial(trial.measure, program, mode), uneven)
            for terms, mode, uneven in ((Terms.TCP_SLEEPING, "tcp", ""),
                                        (Terms.TCP_POLLING, "tcp-poll", ""),
                                        (Terms.SHM_SLEEPING, "shm", BY_REFERENCE),
                                        (Terms.SHM_POLLING, "shm-poll", BY_REFERENCE))]
