"""Measures speed, memory and misses. Each experiment runs one round on fresh servers."""

from __future__ import annotations

import lzma
import struct
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from .results import Goal, Measure, Results
from .servers import CANNED, MEMCACHED, OTHER_SERVERS, SAEKIN, Rig, Server

MIB = 1024 * 1024
ROOMY_MIB = 4096
ITEMS = 1_000_000
MANY_ITEMS = 10_000_000
TRACE_MIB = 16
TRACE_REQUESTS = 600_000

NO_WORSE = Goal(ratio_max=1.0)
SMALLER = Goal(ratio_max=0.77)


@dataclass(frozen=True)
class Load:
    connections: int
    depth: int
    get_percent: int
    ratio_min: float | None
    # Saekin is measured over this protocol. The other servers are always measured over binary.
    protocol: str = "binary"

    def title(self) -> str:
        mix = f"{self.get_percent}% get" if self.get_percent else "all set"
        protocol = "" if self.protocol == "binary" else f", {self.protocol} against binary"
        return f"{self.connections} x {self.depth}, {mix}{protocol}"


LOADS = [
    Load(16, 32, 90, 6.0),
    Load(16, 32, 0, 6.5),
    Load(32, 1, 90, 1.0),
    Load(16, 32, 90, 5.5, "text"),
    Load(16, 32, 90, None, "meta"),
]


@dataclass(frozen=True)
class Round:
    rig: Rig
    results: Results
    number: int
    seconds: float
    traces: list[Path]
    saekin_only: bool = False

    def includes(self, server: str) -> bool:
        return not (self.saekin_only and server in OTHER_SERVERS)

    def alternate(self, *servers: str) -> tuple[str, ...]:
        """Returns the servers that this round includes, in an order that changes every round."""
        servers = tuple(filter(self.includes, servers))
        first = self.number % len(servers)
        return servers[first:] + servers[:first]


def serve_items(
    rig: Rig, name: str, *flags: object, memory_mib: int = ROOMY_MIB, value_bytes: int = 100
) -> AbstractContextManager[Server]:
    """Starts a server for plain items. The canned server takes their size in place of flags."""
    return rig.serve(name, memory_mib, *([value_bytes] if name == CANNED else flags))


def speed(this: Round) -> None:
    # All the servers run at once, so that their measurements are close in time and have similar
    # noise.
    with ExitStack() as running:
        names = this.alternate(SAEKIN, MEMCACHED, CANNED)
        servers = [running.enter_context(serve_items(this.rig, name)) for name in names]
        for server in servers:
            _fill(this, server)
        for load, server in product(LOADS, servers):
            _measure_throughput(this, server, load)
        for server in servers:
            latency = server.load(*mix_flags(this, connections=8, depth=1))["latency_us"]
            this.results.add(Measure("8 x 1: p99, µs", goal=NO_WORSE), server.name, latency["p99"])
            this.results.latencies.setdefault(server.name, []).append(latency)


def growth(this: Round) -> None:
    for name in this.alternate(SAEKIN, MEMCACHED):
        with this.rig.serve(name, ROOMY_MIB) as server:
            empty_bytes = server.resident_bytes()
            report = server.load("fill", "--keys", MANY_ITEMS, "--connections", 8, "--depth", 1)
            bytes_per_item = (server.resident_bytes() - empty_bytes) / MANY_ITEMS
        memory = Measure("10M items: resident bytes each", goal=SMALLER)
        latency = Measure("8 x 1, filling to 10M items: p99.9, µs", goal=NO_WORSE)
        this.results.add(memory, name, bytes_per_item)
        this.results.add(latency, name, report["latency_us"]["p99.9"])


def misses(this: Round) -> None:
    for trace in this.traces:
        label = trace.name.split(".")[0]
        missed = Measure(f"{label} in {TRACE_MIB} MiB: misses, %", 2, NO_WORSE)
        title = f"{label} in {TRACE_MIB} MiB: misses after a key's first request, %"
        missed_again = Measure(title, 2, Goal(ratio_max=0.8))
        first_requests = _distinct_keys_in(trace)
        grown = Measure(f"{label} in {TRACE_MIB} MiB: resident growth, MiB", 1, Goal(excess_max=2))
        for name in this.alternate(SAEKIN, MEMCACHED):
            with this.rig.serve(name, TRACE_MIB) as server:
                empty_bytes = server.resident_bytes()
                report = server.load("trace", trace, "--operations", TRACE_REQUESTS)
                requests, failures = report["operations"], report["misses"]
                this.results.add(missed, name, 100 * failures / requests)
                share = (failures - first_requests) / (requests - first_requests)
                this.results.add(missed_again, name, 100 * share)
                this.results.add(grown, name, (server.resident_bytes() - empty_bytes) / MIB)


def _distinct_keys_in(trace: Path) -> int:
    keys = lzma.decompress(trace.read_bytes()) if trace.suffix == ".xz" else trace.read_bytes()
    key_format = struct.Struct("!I")
    return len(set(key_format.iter_unpack(keys[: TRACE_REQUESTS * key_format.size])))


def _fill(this: Round, server: Server) -> None:
    empty_bytes = server.resident_bytes()
    server.load("fill", "--keys", ITEMS)
    if server.name != CANNED:
        memory = Measure("1M items: resident bytes each", goal=SMALLER)
        this.results.add(memory, server.name, (server.resident_bytes() - empty_bytes) / ITEMS)


def mix_flags(
    this: Round, connections: int, depth: int, get_percent: int = 90, seconds: float | None = None
) -> list[str]:
    flags = f"mix --no-fill --keys {ITEMS} --seconds {seconds or this.seconds} --seed {this.number}"
    return f"{flags} --connections {connections} --depth {depth} --get {get_percent}".split()


def _measure_throughput(this: Round, server: Server, load: Load) -> None:
    flags = mix_flags(this, load.connections, load.depth, load.get_percent)
    flags += ["--protocol", load.protocol if server.name == SAEKIN else "binary"]
    report = server.load_whole(*flags)

    goal = Goal(ratio_min=load.ratio_min) if load.ratio_min else None
    by_cpu = Measure(f"{load.title()}: operations/CPU s", goal=goal, is_rate=True)
    by_wall = Measure(f"{load.title()}: operations/s", is_rate=True)
    rate = report["operations"] / report["server_cpu_seconds"]
    this.results.add(by_cpu, server.name, rate)
    this.results.add(by_wall, server.name, report["operations_per_second"])
    if load.depth == 1 and server.name != MEMCACHED:
        title = f"{load.title()}: operations/CPU s, against canned replies"
        beside_limit = Measure(title, goal=Goal(0.95), baseline=CANNED, is_rate=True)
        this.results.add(beside_limit, server.name, rate)
