"""Measures more loads under which Saekin must match memcached. Each experiment runs one round."""

from __future__ import annotations

import re
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product

from .experiments import ITEMS, ROOMY_MIB, Round, serve_items
from .results import Goal, Measure
from .servers import CANNED, MEMCACHED, SAEKIN, Rig, pinned

NO_SLOWER = Goal(ratio_min=1.0)
# The servers take this many turns in a round, so that they see similar noise.
TURNS = 3


@dataclass(frozen=True)
class Shape:
    title: str
    flags: str
    keys: int = ITEMS
    memory_mib: int = ROOMY_MIB
    value_bytes: int = 100
    ratio_min: float = 1.0


# The first three shapes imitate clusters in Twitter's published cache statistics.
SHAPES = [
    Shape("16 x 32, 273 B, 91% get, Zipf 1.2", "--get 91 --zipf 1.2", value_bytes=273),
    Shape(
        "16 x 32, 1,030 B, 80% set, Zipf 0.3, evicting",
        "--key-size 44 --get 20 --zipf 0.3",
        value_bytes=1030,
        keys=500_000,
        memory_mib=256,
    ),
    Shape("16 x 32, 35 B keys, 30% incr", "--key-size 35 --get 65 --incr 30"),
]
SIZES = [
    Shape(
        "16 x 32, all set, each a new size from 50 to 150 B",
        "--get 0 --value-size-max 150 --resize",
        value_bytes=50,
        ratio_min=6.0,
    ),
    Shape("16 x 8, 4 KB, 90% get", "--depth 8", keys=100_000, value_bytes=4096, ratio_min=2.0),
    Shape("16 x 1, 100 KB, 90% get", "--depth 1", keys=5_000, value_bytes=100_000, ratio_min=1.1),
    Shape("16 x 1, 1 MB, 90% get", "--depth 1", keys=500, value_bytes=1_000_000, ratio_min=1.1),
]


def shapes(this: Round) -> None:
    for shape in SHAPES:
        _compare(this, this.rig, shape, (SAEKIN, MEMCACHED))


def sizes(this: Round) -> None:
    for shape in SIZES:
        # The canned server copies every value, so it is no limit for those that Saekin does not.
        limit = (CANNED,) if shape.value_bytes < 64 * 1024 else ()
        _compare(this, this.rig, shape, (SAEKIN, MEMCACHED, *limit))


def two_threads(this: Round) -> None:
    """Measures a server with two threads, which shares both cores with the load generator."""
    shape = Shape("16 x 32, 90% get, 2 threads", "")
    _compare(this, this.rig.on_both_cores(), shape, (SAEKIN, MEMCACHED), "-t", 2)


def memcaslap(this: Round) -> None:
    title = "memcaslap, 16 x 32-key multigets: operations/CPU s"
    measure = Measure(title, goal=NO_SLOWER, is_rate=True)
    for name in this.alternate(SAEKIN, MEMCACHED):
        with this.rig.serve(name, ROOMY_MIB) as server:
            flags = f"-s 127.0.0.1:{server.port} -B -c 16 -d 32 -X 100 -t {round(this.seconds)}s"
            command = pinned(this.rig.load_cores, ["memcaslap", *flags.split()])
            report = subprocess.check_output(command, text=True)
            if not re.search(r"^get_misses: 0$", report, re.MULTILINE):
                raise RuntimeError(f"{name} did not hold every item: {report}")
            operations = server.stat("cmd_get") + server.stat("cmd_set")
            this.results.add(measure, name, operations / server.cpu_seconds())


def _compare(this: Round, rig: Rig, shape: Shape, names: tuple[str, ...], *flags: object) -> None:
    measure = Measure(f"{shape.title}: operations/CPU s", goal=Goal(shape.ratio_min), is_rate=True)
    mix = f"mix --keys {shape.keys} --value-size {shape.value_bytes} {shape.flags}".split()
    room = {"memory_mib": shape.memory_mib, "value_bytes": shape.value_bytes}
    with ExitStack() as running:
        servers = [
            running.enter_context(serve_items(rig, name, *flags, **room))
            for name in this.alternate(*names)
        ]
        for server in servers:
            server.load(*mix, "-n", 1)
        for turn, server in product(range(TURNS), servers):
            load = server.load_whole if shape.memory_mib == ROOMY_MIB else server.load
            timed = ["--seconds", this.seconds / TURNS, "--seed", this.number * TURNS + turn]
            report = load(*mix, "--no-fill", *timed)
            rate = report["operations"] / report["server_cpu_seconds"]
            this.results.add(measure, server.name, rate)
