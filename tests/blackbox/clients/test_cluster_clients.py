"""Tests unmodified clients against a cluster whose leader changes."""

import os
import subprocess
from contextlib import suppress

import pylibmc
from processes import ROOT, run, wait_for
from test_clients import COMMANDS, TRANSCRIPT, cases


def change_the_leader_in_every_way(cluster):
    """Yields after a switchover, after each step of a rolling restart, and after a kill."""
    assert cluster.command("--switchover", "b").returncode == 0
    yield
    for node in cluster.nodes:
        cluster.await_whole()
        node.stop()
        node.start()
        yield
    cluster.await_whole().kill()
    yield


def test_each_client_works_through_a_follower_after_every_change(cluster):
    cluster.flags = []
    cluster.start()
    plain = [(name, protocol) for name, protocol, guard in cases() if guard == "plain"]
    for _ in change_the_leader_in_every_way(cluster):
        leader = cluster.leader()
        follower = wait_for(lambda: next((n for n in cluster.nodes if n.answers("/replica")), None))
        for name, protocol in plain:
            assert leader.server.connect_text().call("flush_all|") == "OK|"
            variables = {"PORT": str(follower.port), "PROTOCOL": protocol, "ORDERS_KEY": "1001::x"}
            variables["NODE_PATH"] = str(ROOT / "build/clients/node_modules")
            assert run(*COMMANDS[name], env=os.environ | variables).stdout == TRANSCRIPT, name


def test_a_client_that_lists_every_node_keeps_its_connection_object(cluster):
    cluster.start()
    addresses = [f"127.0.0.1:{node.port}" for node in cluster.nodes]
    behaviors = {"ketama": True, "remove_failed": 1, "retry_timeout": 1, "dead_timeout": 1}
    client = pylibmc.Client(addresses, binary=True, behaviors=behaviors)
    values = {f"k{number}": number for number in range(20)}
    assert client.set_multi(values) == []

    def has_all():
        with suppress(pylibmc.Error):
            return {key: client.get(key) for key in values} == values

    for _ in change_the_leader_in_every_way(cluster):
        wait_for(has_all)


def test_the_couchbase_sdk_follows_the_map(cluster, tmp_path):
    cluster.start()
    address = "couchbase://" + ",".join(f"127.0.0.1:{node.port}" for node in cluster.nodes[::-1])
    variables = {"ADDRESS": address, "NODE_PATH": str(ROOT / "build/clients/node_modules")}
    script, written = ROOT / "tests/blackbox/clients/couchbase/failover.js", tmp_path / "written"
    with written.open("w") as output, subprocess.Popen(
        ["node", script], stdin=subprocess.PIPE, stdout=output, env=os.environ | variables
    ) as sdk:

        def await_writes():
            count = written.read_text().count("\n")
            wait_for(lambda: written.read_text().count("\n") > count + 10)

        await_writes()
        for _ in change_the_leader_in_every_way(cluster):
            await_writes()
    assert sdk.returncode == 0
