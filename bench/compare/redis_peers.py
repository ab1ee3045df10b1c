"""Compares plain gets and sets with those of Redis and Valkey. Each experiment runs one round."""

from __future__ import annotations

import subprocess
import time
from contextlib import ExitStack

from redis import Redis

from .disk import await_snapshot, new_folder
from .experiments import ITEMS, ROOMY_MIB, Round, mix_flags
from .results import Measure
from .servers import REDIS, SAEKIN, VALKEY, Server, pinned

PEER_REQUESTS = 2_000_000
KEYS_PER_MSET = 10_000
# redis-benchmark puts a random number of 12 digits in the key, which gives it 20 bytes.
KEY_PREFIX, RANDOM_NUMBER = "item:key", "__rand_int__"
VALUE = "v" * 100


def redis(this: Round) -> None:
    _compare(this, REDIS, is_durable=True)


def valkey(this: Round) -> None:
    _compare(this, VALKEY, is_durable=False)
    _compare(this, VALKEY, is_durable=True)


def _compare(this: Round, peer: str, is_durable: bool) -> None:
    loads = {"all set, --data-dir": 0} if is_durable else {"all get": 100, "all set": 0}
    with ExitStack() as running:
        names = this.alternate(SAEKIN, peer)
        servers = [_serve_filled(this, running, name, is_durable) for name in names]
        for load, get_percent in loads.items():
            title = f"16 x 32, {load}: operations/CPU s, against {peer}"
            measure = Measure(title, baseline=peer, is_rate=True)
            for server in servers:
                cpu_seconds_before = server.cpu_seconds()
                operations = _run_load(this, server, get_percent)
                if is_durable:
                    _await_rewrite(server)
                cpu_seconds = server.cpu_seconds() - cpu_seconds_before
                this.results.add(measure, server.name, operations / cpu_seconds)


def _serve_filled(this: Round, running: ExitStack, name: str, is_durable: bool) -> Server:
    flags: list[object] = []
    if is_durable:
        option = "--data-dir" if name == SAEKIN else "--appendonly yes --appendfsync everysec --dir"
        flags = [*option.split(), new_folder(this, running)]
    server = running.enter_context(this.rig.serve(name, ROOMY_MIB, *flags))
    if name == SAEKIN:
        server.load_whole("fill", "--keys", ITEMS)
    else:
        with Redis("127.0.0.1", server.port) as client:
            for first in range(0, ITEMS, KEYS_PER_MSET):
                numbers = range(first, first + KEYS_PER_MSET)
                client.mset({f"{KEY_PREFIX}{number:012}": VALUE for number in numbers})
    if is_durable:
        _await_rewrite(server)
    return server


def _run_load(this: Round, server: Server, get_percent: int) -> int:
    """Returns the number of operations."""
    if server.name == SAEKIN:
        return int(server.load_whole(*mix_flags(this, 16, 32, get_percent))["operations"])
    key = KEY_PREFIX + RANDOM_NUMBER
    load = f"redis-benchmark -p {server.port} -c 16 -P 32 -r {ITEMS} -n {PEER_REQUESTS}".split()
    load += ["GET", key] if get_percent else ["SET", key, VALUE]
    subprocess.run(pinned(this.rig.load_cores, load), check=True, capture_output=True)
    return PEER_REQUESTS


def _await_rewrite(server: Server) -> None:
    """Waits until the server has finished any snapshot or rewrite of its log."""
    if server.name == SAEKIN:
        await_snapshot(server)
        return
    with Redis("127.0.0.1", server.port) as client:
        while client.info()["aof_rewrite_in_progress"]:
            time.sleep(0.05)
