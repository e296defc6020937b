#!/usr/bin/env python3
"""Cuts one or the other path of a live 1080p60 stream, and prints the cost: COUNTING_PEER CUTS"""

import json
import random
import statistics
import sys
import time

from network import CABLES, Network
from peers import Receiver, Sender

# Each cut lasts until it is noticed, so a short timeout keeps the run short.
SILENCE_MS = 300


def main(program, cuts):
    network = Network()
    receiver = Receiver(program, *map(network.url, CABLES), silence_ms=SILENCE_MS)
    sender = Sender(program, ",".join(receiver.urls), host=network.far, format="1080p60", rate=60,
                    silence_ms=SILENCE_MS)
    receiver.await_payloads(sender, 30)
    sender.await_state(receiver, "connected")
    choices = random.Random(1)
    rejoins = []
    for _ in range(cuts):
        time.sleep(choices.uniform(0.05, 0.1))
        choices.choice([network.partition, network.unplug])(choices.choice(CABLES))
        sender.await_state(receiver, "degraded")
        network.mend()
        mended = time.monotonic()
        sender.await_state(receiver, "connected")
        rejoins.append(time.monotonic() - mended)
    out, got = sender.close()["streams"][0], receiver.close()["streams"][0]
    print(json.dumps(got | {"lost": out["sent"] - got["delivered"], "no_room": out["no_room"],
                            "rejoin_ms": 1000 * statistics.median(rejoins)}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
