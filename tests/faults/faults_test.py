#!/usr/bin/env python3
"""Real processes on two hosts, under one fault at a time: faults_test.py COUNTING_PEER CASE"""

import contextlib
import random
import sys

import strangers
from network import CABLES, Network
from peers import KEY, Receiver, Sender, check_accounts, check_sound, require, wait_until

# So that a busy machine causes no disconnection and no drop of its own.
PATIENT = {"silence_ms": 60000}
DEEP = {"depth": 1024, "format": "raw max_bytes=20000"}


class Rig:
    def __init__(self, program):
        self.program = program
        self.network = Network()

    def receiver(self, *urls, **options):
        return Receiver(self.program, *(urls or [self.network.url(0)]), **options)

    def sender(self, *urls, **options):
        return Sender(self.program, *urls, host=self.network.far, held=1, **options)

    def streaming(self, sending=None, cables=(0,), **both):
        receiver = self.receiver(*map(self.network.url, cables), **both)
        sender = self.sender(",".join(receiver.urls), **both, **(sending or {}))
        receiver.await_payloads(sender)
        return sender, receiver


def finish(sender, receiver):
    """Returns how many payloads were missed, and how often the connection was made again."""
    receiver.await_payloads(sender)
    sent = sender.close()
    receiver.await_state(sender, "finished")
    return check_accounts(sent, receiver.close()), sent["peers"][0]["reconnects"]


def test_a_killed_receiver_is_noticed_and_its_successor_is_served(rig):
    sender, receiver = rig.streaming(**PATIENT)
    receiver.kill()
    sender.await_state(receiver, "disconnected")
    successor = rig.receiver(*receiver.urls, **PATIENT)
    successor.await_payloads(sender)
    for stream in sender.close()["streams"]:
        require(stream["sent"] == stream["delivered"] + stream["dropped"] + stream["unconfirmed"],
                stream)
        require(".live" in stream["name"] or stream["dropped"] == 0, stream)
    check_sound(successor.close())


def test_a_killed_sender_is_noticed_and_disturbs_no_other(rig):
    sender, receiver = rig.streaming(DEEP, **PATIENT)
    victim = rig.sender(*receiver.urls, name="victim", **PATIENT)
    receiver.await_payloads(victim)
    victim.kill()
    receiver.await_state(victim, "disconnected")
    require(finish(sender, receiver) == (0, 0))


def test_a_stopped_receiver_is_noticed_and_counts_agree_after_it_continues(rig):
    sender, receiver = rig.streaming()
    receiver.stop()
    sender.await_state(receiver, "disconnected")
    receiver.resume()
    sender.await_state(receiver, "connected")
    finish(sender, receiver)


def test_a_stopped_sender_is_noticed_and_counts_agree_after_it_continues(rig):
    sender, receiver = rig.streaming()
    sender.stop()
    receiver.await_state(sender, "disconnected")
    sender.resume()
    finish(sender, receiver)


def test_both_ends_notice_a_partition_and_agree_on_what_it_cost(rig):
    sender, receiver = rig.streaming(key=KEY)
    rig.network.partition(0)
    sender.await_state(receiver, "disconnected")
    receiver.await_state(sender, "disconnected")
    rig.network.mend()
    missed, reconnects = finish(sender, receiver)
    require(missed > 0 and reconnects > 0, missed, reconnects)


def outlast_strangers(rig, make, **options):
    """The receiver hangs up on each, counts it, keeps nothing of it, and misses nothing."""
    sender, receiver = rig.streaming(DEEP, **PATIENT, **options)
    descriptors = receiver.usage()["descriptors"]
    connections = make(receiver.urls[0])
    wait_until(lambda: all(map(strangers.is_closed, connections)), "the strangers' end", receiver)
    wait_until(lambda: receiver.usage()["descriptors"] <= descriptors, "descriptors to close")
    require(receiver.counts()["rejected"] > 0)
    require(finish(sender, receiver) == (0, 0))


def test_garbage_at_the_port_disturbs_no_stream(rig):
    noise = random.Random(1)
    outlast_strangers(rig, lambda url: [one for _ in range(20)
                                        for one in strangers.garbage(url, noise)])


def test_garbage_and_silence_in_place_of_tls_disturb_no_stream(rig):
    outlast_strangers(rig, lambda url: strangers.garbage(url, random.Random(1), keyed=True) +
                      strangers.half_open(url, keyed=True), key=KEY)


def test_half_open_connections_time_out_and_keep_no_sender_out(rig):
    def crowd(url):
        connections = [one for _ in range(75) for one in strangers.half_open(url)]
        newcomer = rig.sender(url, name="newcomer", **PATIENT)
        wait_until(lambda: any(stream["delivered"] for stream in newcomer.counts()["streams"]),
                   "the newcomer to get in", newcomer)
        newcomer.close()
        return connections

    outlast_strangers(rig, crowd)


def test_a_byte_now_and_then_buys_a_connection_no_time(rig):
    def dawdle(url):
        connection = strangers.connect(url, strangers.preamble() + (60000).to_bytes(4, "little"))

        def drip():
            with contextlib.suppress(ConnectionError):
                connection.send(b"\0")
            return strangers.is_closed(connection)

        wait_until(drip, "the dawdler's end")
        return [connection]

    outlast_strangers(rig, dawdle)


def cut_each_path(rig, cut):
    sender, receiver = rig.streaming(DEEP, CABLES, silence_ms=2000)
    for cable in CABLES:
        sender.await_state(receiver, "connected")
        cut(cable)
        sender.await_state(receiver, "degraded")
        receiver.await_state(sender, "degraded")
        receiver.await_payloads(sender)
        rig.network.mend()
    sender.await_state(receiver, "connected")
    require(finish(sender, receiver) == (0, 0))


def test_a_partition_of_either_path_loses_and_repeats_nothing(rig):
    cut_each_path(rig, rig.network.partition)


def test_unplugging_either_path_loses_and_repeats_nothing(rig):
    cut_each_path(rig, rig.network.unplug)


def test_a_path_that_starts_down_joins_later_and_can_carry_it_all(rig):
    rig.network.unplug(0)
    sender, receiver = rig.streaming(DEEP, CABLES, silence_ms=2000)
    require(sender.state_of(receiver) == "degraded")
    rig.network.mend()
    sender.await_state(receiver, "connected")
    rig.network.unplug(1)
    sender.await_state(receiver, "degraded")
    require(finish(sender, receiver) == (0, 0))


if __name__ == "__main__":
    globals()[f"test_{sys.argv[2]}"](Rig(sys.argv[1]))
