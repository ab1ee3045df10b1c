"""Measures what an operator's work costs the clients. Each experiment runs one round."""

from __future__ import annotations

import random
import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from .experiments import ITEMS, ROOMY_MIB, Round, mix_flags
from .results import Goal, Measure
from .rules import RULES, TURNS, USERS
from .servers import SAEKIN, Server

LOAD_SECONDS = 0.5
PIPELINED = 2_000_000
GET, SET, QUIT, SASL_AUTH = 0x00, 0x01, 0x07, 0x21
RIGHTS = """
[[user]]
name = "app"
prefixes = ["user::", "email::", "order::", "cart::", "batch::", "stock::", "seq::", "k"]
collections = ["_default._default"]
"""


def rule_change(this: Round) -> None:
    """Adds a unique index over a million records, while clients get and set other keys."""
    baseline = "no build"
    without_indexes, email, _ = RULES.read_text(encoding="utf-8").split("[[record.index]]")
    for connections, depth in [(8, 1), (16, 32)]:
        shape = f"{connections} x {depth}"
        title = f"{shape}: p99 in µs while an index is built over 1M records, against none"
        latency = Measure(title, goal=Goal(ratio_max=2.0), baseline=baseline)
        duration = Measure(f"{shape}: seconds to build that index", 1, baseline=None)
        with TemporaryDirectory() as folder, ExitStack() as running:
            path = Path(folder) / "rules.toml"
            path.write_text(without_indexes, encoding="utf-8")
            server = running.enter_context(this.rig.serve(SAEKIN, ROOMY_MIB, "--rules", path))
            server.load_whole("sign-up", "--by-rules", "-n", USERS)
            server.load_whole("fill", "--keys", ITEMS)
            flags = mix_flags(this, connections, depth, seconds=LOAD_SECONDS)
            this.results.add(latency, baseline, median(_p99(server, flags) for _ in range(6)))

            path.write_text(f"{without_indexes}[[record.index]]{email}", encoding="utf-8")
            started_at = time.monotonic()
            _ask(server, "rules reload")
            while_building = []
            while server.stat("rule_change_in_progress"):
                while_building.append(_p99(server, flags))
            if "state applied" not in (status := _ask(server, "rules status")):
                raise RuntimeError(f"the index was not built: {status}")
            this.results.add(duration, SAEKIN, time.monotonic() - started_at)
            this.results.add(latency, SAEKIN, median(while_building[:-1] or while_building))


def rights(this: Round) -> None:
    """Loads two servers at once on one core, so that they share its noise."""
    baseline = "every right"
    title = "one long pipeline, 90% get: operations/CPU s with 8 prefixes, against every right"
    measure = Measure(title, goal=Goal(ratio_min=0.97), baseline=baseline, is_rate=True)
    chance = random.Random(this.number)
    requests = b"".join(
        _request(b"k%019d" % chance.randrange(ITEMS), is_get=chance.random() < 0.9)
        for _ in range(PIPELINED)
    )
    with TemporaryDirectory() as folder, ExitStack() as running, ThreadPoolExecutor() as pool:
        users, limits = Path(folder) / "users", Path(folder) / "rights.toml"
        users.write_text("app:secret\n")
        limits.write_text(RIGHTS)
        servers = {}
        for name in this.alternate(SAEKIN, baseline):
            own_flags = ["--rights", limits] if name == SAEKIN else []
            serving = this.rig.serve(SAEKIN, ROOMY_MIB, "-Y", users, *own_flags)
            servers[name] = running.enter_context(serving)

        items = b"".join(_request(b"k%019d" % number, is_get=False) for number in range(ITEMS))
        for server in servers.values():
            _cpu_seconds_for(server, items)
        for _ in range(TURNS):
            times = pool.map(_cpu_seconds_for, servers.values(), [requests] * len(servers))
            for name, seconds in zip(servers, times):
                this.results.add(measure, name, PIPELINED / seconds)


def _frame(opcode: int, key: bytes = b"", extras: bytes = b"", value: bytes = b"") -> bytes:
    body = extras + key + value
    return struct.pack("!BBHB3xI12x", 0x80, opcode, len(key), len(extras), len(body)) + body


def _request(key: bytes, is_get: bool) -> bytes:
    return _frame(GET, key) if is_get else _frame(SET, key, bytes(8), b"v" * 100)


def _cpu_seconds_for(server: Server, requests: bytes) -> float:
    """Logs in and sends the requests, because saekin-bench has no login."""
    before = server.cpu_seconds()
    stream = _frame(SASL_AUTH, b"PLAIN", value=b"\0app\0secret") + requests + _frame(QUIT)
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        with ThreadPoolExecutor() as sender:
            sender.submit(connection.sendall, stream)
            while replies := connection.recv(1024 * 1024):
                if b"permission denied" in replies or b"Not found" in replies:
                    raise RuntimeError("a request has failed")
    return server.cpu_seconds() - before


def _p99(server: Server, flags: list[str]) -> float:
    return float(server.load_whole(*flags)["latency_us"]["p99"])


def _ask(server: Server, command: str) -> str:
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(f"{command}\r\nquit\r\n".encode())
        return connection.makefile().read()
