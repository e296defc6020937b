"""Connections to a receiver's port that never become senders."""

import contextlib
import socket
import struct
from urllib.parse import urlsplit


def preamble(use=1, keyed=False):
    return b"FWIR" + struct.pack("<B?H", use, keyed, 0) + bytes(16)


def connect(url, first_bytes=b""):
    address = urlsplit(url)
    connection = socket.create_connection((address.hostname, address.port), timeout=60)
    with contextlib.suppress(ConnectionError):
        connection.sendall(first_bytes)
    return connection


def garbage(url, random, keyed=False):
    """Connections that have sent noise: at once, or after a start that is right."""
    starts = (b"", b"GET / HTTP/1.1\r\n", preamble(keyed=keyed), preamble(use=2),
              preamble(keyed=keyed) + struct.pack("<IH", 200, random.randrange(1, 21)))
    return [connect(url, start + random.randbytes(random.randrange(200, 20000))) for start in starts]


def half_open(url, keyed=False):
    """Connections that fall silent at each step of the opening."""
    whole = preamble(keyed=keyed)
    return [connect(url, start) for start in (b"", whole[:9], whole, whole + b"\x40\0\0\0\x01")]


def is_closed(connection):
    """Whether the other end has hung up. It discards what has come."""
    connection.setblocking(False)
    try:
        while connection.recv(65536):
            pass
    except BlockingIOError:
        return False
    except ConnectionError:
        pass
    return True
