"""Measures a cluster of three nodes. Each experiment runs one round.

The first node has the server's core. The other two and etcd share the other core with the load.
"""

from __future__ import annotations

import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from urllib.request import ProxyHandler, build_opener

from .disk import await_snapshot, new_folder
from .experiments import ITEMS, ROOMY_MIB, Round, mix_flags
from .results import Goal, Measure
from .servers import SAEKIN, Server, free_port

TURNS = 3


class Cluster:
    def __init__(self, this: Round, running: ExitStack, etcd_members: int) -> None:
        self.this, self.running = this, running
        self.other_core = replace(this.rig, server_cores=this.rig.load_cores)
        self.etcd = self._start_etcd(etcd_members)
        urls = ",".join(_url(member.port) for member in self.etcd)
        self.flags = ["--cluster", "bench", "--etcd", urls]
        self.metrics_ports = {name: free_port() for name in "abc"}
        self.nodes = {name: self._start_node(name) for name in self.metrics_ports}
        self.nodes["a"].await_until(lambda: self.has_metric("a", "in_sync_copies 3"))

    def has_metric(self, node: str, line: str) -> bool:
        return f"\nsaekin_{line}\n" in _metrics_at(self.metrics_ports[node])

    def etcd_leader(self) -> Server:
        return next(each for each in self.etcd if "server_is_leader 1" in _metrics_at(each.port))

    def switch_over(self, node: str) -> None:
        command = [str(self.this.rig.measured_build / "saekin"), *self.flags, "--switchover", node]
        subprocess.run(command, check=True, capture_output=True)

    def _start_etcd(self, count: int) -> list[Server]:
        peers = {f"e{number}": _url(free_port()) for number in range(count)}
        everyone = ",".join(f"{name}={url}" for name, url in peers.items())
        members = []
        for name, peer in peers.items():
            port, folder = free_port(), new_folder(self.this, self.running)
            command = f"etcd --name {name} --data-dir {folder} --initial-cluster {everyone}"
            command += f" --listen-client-urls {_url(port)} --advertise-client-urls {_url(port)}"
            command += f" --listen-peer-urls {peer} --initial-advertise-peer-urls {peer}"
            member = self.other_core.run("etcd", port, command.split())
            members.append(self.running.enter_context(member))
        return members

    def _start_node(self, name: str) -> Server:
        flags = [*self.flags, "--node", name, "--data-dir", new_folder(self.this, self.running)]
        flags += ["--peer-listen", f"127.0.0.1:{free_port()}"]
        flags += ["--metrics-port", str(self.metrics_ports[name]), f"--cluster-init={name == 'a'}"]
        rig = self.this.rig if name == "a" else self.other_core
        return self.running.enter_context(rig.serve(SAEKIN, ROOMY_MIB, *flags))


def leader_speed(this: Round) -> None:
    baseline = "--data-dir"
    with ExitStack() as running:
        cluster = Cluster(this, running, etcd_members=1)
        alone = this.rig.serve(SAEKIN, ROOMY_MIB, baseline, new_folder(this, running))
        servers = {SAEKIN: cluster.nodes["a"], baseline: running.enter_context(alone)}
        for server in servers.values():
            server.load_whole("fill", "--keys", ITEMS)
        for mix, get_percent, ratio_min in ("all set", 0, 0.6), ("all get", 100, 0.9):
            title = f"16 x 32, {mix}: operations/CPU s of a leader, against {baseline}"
            measure = Measure(title, goal=Goal(ratio_min), baseline=baseline, is_rate=True)
            for name in this.alternate(*servers) * TURNS:
                rate = _rate_with_snapshots(this, servers[name], get_percent)
                this.results.add(measure, name, rate)
        if not cluster.has_metric("a", "in_sync_copies 3"):
            raise RuntimeError("a follower has fallen out of sync")


def failover(this: Round) -> None:
    def kill_both_leaders(cluster: Cluster) -> None:
        cluster.etcd_leader().process.kill()
        cluster.nodes["a"].process.kill()

    faults: list[tuple[str, float, Callable[[Cluster], None]]] = [
        ("the leader is killed", 3, lambda cluster: cluster.nodes["a"].process.kill()),
        ("etcd's leader is killed with it", 5, kill_both_leaders),
        ("a follower is killed", 1.5, lambda cluster: cluster.nodes["b"].process.kill()),
        ("a follower freezes", 1.5, lambda each: os.kill(each.nodes["b"].pid, signal.SIGSTOP)),
        ("a switchover", 0.5, lambda cluster: cluster.switch_over("b")),
    ]
    for what, seconds_max, strike in faults:
        with ExitStack() as running:
            cluster = Cluster(this, running, etcd_members=3)
            seconds = _longest_pause(cluster, strike)
        goal = Goal(excess_max=seconds_max)
        this.results.add(Measure(f"{what}: s without a write", 2, goal, None), SAEKIN, seconds)


def _rate_with_snapshots(this: Round, server: Server, get_percent: int) -> float:
    cpu_seconds_before = server.cpu_seconds()
    report = server.load_whole(*mix_flags(this, 16, 32, get_percent))
    await_snapshot(server)
    return float(report["operations"] / (server.cpu_seconds() - cpu_seconds_before))


def _longest_pause(cluster: Cluster, strike: Callable[[Cluster], None]) -> float:
    """Writes through the last node without a break, from before the fault until it is over."""
    times: list[float] = []
    striking = threading.Timer(0.5, strike, [cluster])
    striking.start()
    writes_left, deadline = 2000, time.monotonic() + 30
    while writes_left > 0:
        if time.monotonic() > deadline:
            raise RuntimeError("writes did not resume")
        address = "127.0.0.1", cluster.nodes["c"].port
        with suppress(OSError), socket.create_connection(address, timeout=10) as connection:
            while writes_left > 0 and connection.send(b"set k 0 0 1\r\nv\r\n"):
                if connection.recv(100) != b"STORED\r\n":
                    break
                times.append(time.monotonic())
                writes_left -= 0 if striking.is_alive() else 1
    return max(later - earlier for earlier, later in zip(times, times[1:]))


def _url(port: int) -> str:
    return f"http://127.0.0.1:{port}"


def _metrics_at(port: int) -> str:
    with suppress(OSError), build_opener(ProxyHandler({})).open(f"{_url(port)}/metrics") as reply:
        return str(reply.read().decode())
    return ""
