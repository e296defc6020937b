"""64 senders into one receiver, and 256 streams on one connection, against a tenth as many."""

import sys
import time

from harness import ROOT

sys.path.append(str(ROOT / "tests" / "faults"))

from peers import Receiver, Sender, check_accounts

SECONDS = 2
STREAM = {"format": "raw max_bytes=16000", "rate": 50}
MOST_GROWTH = 1.5  # Of the cost of each sender or stream: "about in proportion".


def measure(program, senders, streams):
    """Costs are for each stream, and leave out the memory of a receiver that has no sender."""
    receiver = Receiver(program, "tcp://127.0.0.1:0")
    idle = receiver.usage()
    sources = [Sender(program, *receiver.urls, name=f"s{index}", live=streams, **STREAM)
               for index in range(senders)]
    receiver.await_payloads(sources[-1], 10)
    ends = {"receiver": receiver, "sender": sources[0]}
    before = {name: end.usage() for name, end in ends.items()}
    time.sleep(SECONDS)
    after = {name: end.usage() for name, end in ends.items()}
    sent = [source.close() for source in sources]
    received = receiver.close()

    count = senders * streams
    result = {"lost": sum(check_accounts(one, received) for one in sent) +
                      sum(stream["no_room"] for one in sent for stream in one["streams"])}
    for name in ends:
        result[name, "CPU"] = (after[name]["cpu"] - before[name]["cpu"]) / SECONDS * 100 / count
        result[name, "memory"] = (after[name]["memory"] - idle["memory"]) / count
    return result


def compare(bench, what, few, many, ends):
    program = bench.program("counting_peer")
    losses = []

    def contestant(shape):
        result = measure(program, *shape)
        losses.append(result["lost"])
        return result

    costs = bench.alternate(few=lambda: contestant(few), many=lambda: contestant(many))
    bench.report(f"{max(many)} {what}: payloads lost, in all rounds", sum(losses), "", at_most=0)
    for end in ends:
        for cost, unit in (("CPU", "% of a core"), ("memory", "KiB")):
            bench.report(f"{max(many)} {what}: the {end}'s {cost} for each", costs["many"][end, cost],
                         unit, versus=(f"with {max(few)}", costs["few"][end, cost]),
                         at_most=MOST_GROWTH)


def run(bench):
    compare(bench, "senders", (6, 1), (64, 1), ["receiver"])
    compare(bench, "streams", (1, 26), (1, 256), ["receiver", "sender"])
