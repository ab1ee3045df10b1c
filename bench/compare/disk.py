"""Measures Saekin with --data-dir. Each experiment runs one round."""

from __future__ import annotations

import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from .experiments import ITEMS, MANY_ITEMS, ROOMY_MIB, Round, mix_flags
from .results import Goal, Measure
from .servers import MEMCACHED, REDIS, SAEKIN, Server, pinned

REDIS_SETS = 2_000_000
TURNS = 3


def journal(this: Round) -> None:
    with ExitStack() as running:
        servers = {SAEKIN: running.enter_context(_serve_durably(this, new_folder(this, running)))}
        if this.includes(MEMCACHED):
            servers[MEMCACHED] = running.enter_context(this.rig.serve(MEMCACHED, ROOMY_MIB))
        for server in servers.values():
            server.load_whole("fill", "--keys", ITEMS)
        await_snapshot(servers[SAEKIN])

        _compare(this, servers, "90% get", get_percent=90, ratio_min=3.0)
        sets_per_cpu_second = _compare(this, servers, "all set", get_percent=0, ratio_min=1.5)

    if this.includes(REDIS):
        title = "16 x 32, all set, --data-dir: operations/CPU s, against Redis"
        beside_redis = Measure(title, baseline=REDIS, is_rate=True)
        this.results.add(beside_redis, SAEKIN, sets_per_cpu_second)
        this.results.add(beside_redis, REDIS, _redis_sets_per_cpu_second(this))


def snapshot(this: Round) -> None:
    baseline = "no snapshot"
    title = "8 x 1, --data-dir: p99 in µs during snapshots, against none"
    measure = Measure(title, goal=Goal(ratio_max=2.0), baseline=baseline)
    with ExitStack() as running, ThreadPoolExecutor() as pool:
        server = running.enter_context(_serve_durably(this, new_folder(this, running)))
        server.load_whole("fill", "--keys", ITEMS)
        flags = mix_flags(this, connections=8, depth=1, seconds=this.seconds / TURNS)
        for name in this.alternate(SAEKIN, baseline) * TURNS:
            await_snapshot(server)
            load = pool.submit(server.load_whole, *flags)
            while wait([load], timeout=0.05).not_done:
                if name == SAEKIN:  # The repeated signal starts a snapshot as soon as one ends.
                    os.kill(server.pid, signal.SIGUSR1)
            this.results.add(measure, name, load.result()["latency_us"]["p99"])


def start(this: Round) -> None:
    baseline = "filling"
    title = "10M items: seconds to start, against filling"
    measure = Measure(title, 2, Goal(ratio_max=1.0), baseline)
    with ExitStack() as running:
        folder = new_folder(this, running)
        with _serve_durably(this, folder) as server:
            report = server.load_whole("fill", "--keys", MANY_ITEMS)
        this.results.add(measure, baseline, report["operations"] / report["operations_per_second"])
        started_at = time.monotonic()
        with _serve_durably(this, folder) as server:
            this.results.add(measure, SAEKIN, time.monotonic() - started_at)
            if server.stat("curr_items") != MANY_ITEMS:
                raise RuntimeError("the restart lost items")


def _compare(
    this: Round, servers: dict[str, Server], mix: str, get_percent: int, ratio_min: float
) -> float:
    """Returns Saekin's operations per CPU second, counting the time of any unfinished snapshot."""
    load = f"16 x 32, {mix}, --data-dir"
    by_cpu = Measure(f"{load}: operations/CPU s", goal=Goal(ratio_min), is_rate=True)
    by_wall = Measure(f"{load}: operations/s", is_rate=True)
    # The load runs twice as long as usual, so that even a load with few sets triggers a snapshot.
    flags = mix_flags(this, 16, 32, get_percent, seconds=2 * this.seconds)
    rates = {}
    for name in this.alternate(*servers):
        cpu_seconds_before = servers[name].cpu_seconds()
        report = servers[name].load_whole(*flags)
        await_snapshot(servers[SAEKIN])
        rates[name] = report["operations"] / (servers[name].cpu_seconds() - cpu_seconds_before)
        this.results.add(by_cpu, name, rates[name])
        this.results.add(by_wall, name, report["operations_per_second"])
    return float(rates[SAEKIN])


def new_folder(this: Round, running: ExitStack) -> Path:
    """Creates a folder inside the build, since the system's temporary folder may be in memory."""
    return Path(running.enter_context(TemporaryDirectory(dir=this.rig.build)))


def _serve_durably(this: Round, folder: Path) -> AbstractContextManager[Server]:
    return this.rig.serve(SAEKIN, ROOMY_MIB, "--data-dir", folder)


def await_snapshot(server: Server) -> None:
    quiet_looks = 0
    while quiet_looks < 2:  # Check twice, because another snapshot may start right after one ends.
        time.sleep(0.05)
        quiet_looks = 0 if server.stat("snapshot_in_progress") else quiet_looks + 1


def _redis_sets_per_cpu_second(this: Round) -> float:
    with ExitStack() as running:
        flags = "--appendonly yes --appendfsync everysec --dir".split()
        folder = new_folder(this, running)
        server = running.enter_context(this.rig.serve(REDIS, ROOMY_MIB, *flags, folder))
        load = f"redis-benchmark -p {server.port} -c 16 -P 32 -r {ITEMS} -n {REDIS_SETS}".split()
        load += ["SET", "item:key__rand_int__", "v" * 100]  # Redis expands the key to 20 bytes.

        def cpu_seconds_after_load() -> float:
            subprocess.run(pinned(this.rig.load_cores, load), check=True, capture_output=True)
            while _redis_info(server)["aof_rewrite_in_progress"] != "0":
                time.sleep(0.05)
            info = _redis_info(server)
            kinds = "sys", "user", "sys_children", "user_children"
            return sum(float(info[f"used_cpu_{kind}"]) for kind in kinds)

        when_filled = cpu_seconds_after_load()
        cpu_seconds = cpu_seconds_after_load() - when_filled
    return REDIS_SETS / cpu_seconds


def _redis_info(server: Server) -> dict[str, str]:
    lines = subprocess.check_output(["redis-cli", "-p", str(server.port), "info"], text=True)
    return dict(line.partition(":")[::2] for line in lines.splitlines())
