"""Measures Saekin with --data-dir. Each experiment runs one round."""

from __future__ import annotations

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from .experiments import ITEMS, MANY_ITEMS, NO_WORSE, ROOMY_MIB, Round, mix_flags
from .results import Goal, Measure
from .servers import MEMCACHED, SAEKIN, Rig, Server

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
        _compare(this, servers, "all set", get_percent=0, ratio_min=4.0)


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
    filling, one_thread = "filling", "one thread"
    measure = Measure("10M items: seconds to start, against filling", 2, NO_WORSE, filling)
    scaling = Measure("10M items: seconds to start on 2 threads, against 1", 2, None, one_thread)
    with ExitStack() as running:
        folder = new_folder(this, running)
        with _serve_durably(this, folder) as server:
            report = server.load_whole("fill", "--keys", MANY_ITEMS)
        this.results.add(measure, filling, report["operations"] / report["operations_per_second"])
        for _ in range(TURNS):
            seconds = _seconds_to_start(this.rig, folder, threads=1)
            this.results.add(measure, SAEKIN, seconds)
            this.results.add(scaling, one_thread, seconds)
            seconds = _seconds_to_start(this.rig.on_both_cores(), folder, threads=2)
            this.results.add(scaling, SAEKIN, seconds)


def _seconds_to_start(rig: Rig, folder: Path, threads: int) -> float:
    started_at = time.monotonic()
    with rig.serve(SAEKIN, ROOMY_MIB, "--data-dir", folder, "-t", threads) as server:
        seconds = time.monotonic() - started_at
        if server.stat("curr_items") != MANY_ITEMS:
            raise RuntimeError("the restart lost items")
    return seconds


def _compare(
    this: Round, servers: dict[str, Server], mix: str, get_percent: int, ratio_min: float
) -> None:
    """Counts the CPU time of a snapshot that is unfinished when the load ends."""
    load = f"16 x 32, {mix}, --data-dir"
    by_cpu = Measure(f"{load}: operations/CPU s", goal=Goal(ratio_min), is_rate=True)
    by_wall = Measure(f"{load}: operations/s", is_rate=True)
    # The load runs twice as long as usual, so that even a load with few sets triggers a snapshot.
    flags = mix_flags(this, 16, 32, get_percent, seconds=2 * this.seconds)
    for name in this.alternate(*servers):
        cpu_seconds_before = servers[name].cpu_seconds()
        report = servers[name].load_whole(*flags)
        await_snapshot(servers[SAEKIN])
        rate = report["operations"] / (servers[name].cpu_seconds() - cpu_seconds_before)
        this.results.add(by_cpu, name, rate)
        this.results.add(by_wall, name, report["operations_per_second"])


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
