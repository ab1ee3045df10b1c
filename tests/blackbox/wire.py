"""Provides test clients that can also send malformed requests."""

import socket
import struct
from dataclasses import dataclass
from enum import IntEnum

from seeds import offer_seed

HEADER = struct.Struct("!BBHBBHIIQ")
TIMEOUT_SECONDS = 60
DO_NOT_CREATE = 0xFFFFFFFF

Op = IntEnum(
    "Op",
    "GET SET ADD REPLACE DELETE INCR DECR QUIT FLUSH GETQ NOOP VERSION GETK GETKQ APPEND PREPEND "
    "STAT SETQ ADDQ REPLACEQ DELETEQ INCRQ DECRQ QUITQ FLUSHQ APPENDQ PREPENDQ VERBOSITY TOUCH GAT "
    "GATQ HELLO SASL_LIST SASL_AUTH SASL_STEP GATK GATKQ",
    start=0,
)


class Status(IntEnum):
    OK = 0
    NOT_FOUND = 1
    EXISTS = 2
    TOO_LARGE = 3
    INVALID = 4
    NOT_STORED = 5
    NOT_A_NUMBER = 6
    AUTH_FAILURE = 0x20
    UNKNOWN = 0x81
    NO_MEMORY = 0x82


@dataclass(frozen=True)
class Reply:
    opcode: int
    status: int
    opaque: int
    cas: int
    extras: bytes
    key: bytes
    value: bytes

    @property
    def number(self):
        return struct.unpack("!Q", self.value)[0]


def frame(opcode, key=b"", value=b"", extras=b"", cas=0, opaque=0, body_bytes=None):
    body = extras + key + value
    claimed = len(body) if body_bytes is None else body_bytes
    return HEADER.pack(0x80, opcode, len(key), len(extras), 0, 0, claimed, opaque, cas) + body


def store(key, value, opcode=Op.SET, flags=0, lifetime=0, **fields):
    return frame(opcode, key, value, struct.pack("!II", flags, lifetime), **fields)


def count(key, opcode=Op.INCR, delta=1, initial=0, lifetime=0, **fields):
    return frame(opcode, key, extras=struct.pack("!QQI", delta, initial, lifetime), **fields)


def timed(opcode, lifetime, key=b"", **fields):
    return frame(opcode, key, extras=struct.pack("!I", lifetime), **fields)


def sasl_plain(user, password):
    return frame(Op.SASL_AUTH, b"PLAIN", b"\0" + user + b"\0" + password)


class Connection:
    def __init__(self, address, tls=None, timeout=TIMEOUT_SECONDS):
        if isinstance(address, tuple):
            self.socket = socket.create_connection(address, timeout)
        else:
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.settimeout(timeout)
            self.socket.connect(str(address))
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname="localhost")
        self.stream = self.socket.makefile("rb")

    def close(self):
        self.stream.close()
        self.socket.close()

    def send(self, data):
        offer_seed(self.dialect, data)
        self.socket.sendall(data)


class Client(Connection):
    """Speaks the binary protocol."""

    dialect = "binary"

    def receive(self):
        """Returns the next reply, or None if the server has closed the connection."""
        header = self.stream.read(HEADER.size)
        if not header:
            return None
        magic, opcode, key_bytes, extras_bytes, _, status, size, opaque, cas = HEADER.unpack(header)
        assert magic == 0x81, header
        extras = self.stream.read(extras_bytes)
        key = self.stream.read(key_bytes)
        value = self.stream.read(size - extras_bytes - key_bytes)
        assert len(extras + key) + len(value) == size, "a reply was cut short"
        return Reply(opcode, status, opaque, cas, extras, key, value)

    def call(self, request):
        self.send(request)
        return self.receive()

    def batch(self, requests):
        """Sends the requests and returns all their replies. A final noop marks the end."""
        end = 0xFFFFFFFF
        self.send(b"".join(requests) + frame(Op.NOOP, opaque=end))
        replies = []
        while (reply := self.receive()) and reply.opaque != end:
            replies.append(reply)
        return replies

    def set(self, key, value, **fields):
        return self.call(store(key, value, **fields)).status

    def get(self, key):
        reply = self.call(frame(Op.GET, key))
        return reply.value if reply.status == Status.OK else None

    def stats(self, group=b""):
        *replies, end = self.batch([frame(Op.STAT, group)])
        assert (end.status, end.key, end.value) == (Status.OK, b"", b"")
        return {reply.key.decode(): reply.value.decode() for reply in replies}

    def stat(self, name):
        return int(self.stats()[name])


class TextClient(Connection):
    """Speaks the text and meta protocols. In its arguments and results, | stands for CRLF."""

    def send(self, data):
        self.dialect = "meta" if data.startswith(b"m") else "text"
        super().send(data)

    def say(self, requests):
        self.send(requests.replace("|", "\r\n").encode())

    def line(self):
        return self.stream.readline().decode().replace("\r\n", "|")

    def call(self, request):
        self.say(request)
        return self.line()

    def batch(self, requests):
        """Sends the requests and returns all their replies. A final mn marks the end."""
        self.say(requests + "mn|")
        lines = []
        while (line := self.line()) != "MN|":
            assert line, f"closed after {lines[-3:]}"
            lines.append(line)
        return "".join(lines)

    def stats(self, group=""):
        *lines, end, _ = self.batch(f"stats {group}|").split("|")
        assert end == "END" and all(line.startswith("STAT ") for line in lines)
        return dict(line.split(" ", 2)[1:] for line in lines)
