"""Runs the examples of a cluster: the script of `./dev cluster`, and the HAProxy configuration."""

import os
import re
import signal
from contextlib import suppress

from processes import BUILD, ROOT, Server, run, wait_for
from replication.cluster import reserve_ports
from wire import Client, Op, Status, frame


def value_at(port):
    with suppress(OSError):
        client = Client(("127.0.0.1", port))
        reply = client.call(frame(Op.GET, b"k"))
        client.close()
        return reply and reply.value


def test_the_script_runs_a_cluster_that_survives_its_leader(tmp_path):
    [first] = reserve_ports(1)
    command = [ROOT / "docs/examples/cluster", BUILD / "saekin", tmp_path, "--failover-timeout", 1]
    with (tmp_path / "output").open("w") as output:
        environment = os.environ | {"SAEKIN_FIRST_PORT": str(first)}
        script = Server(command, tmp_path / "errors", stdout=output, env=environment)
    try:
        script.await_start(lambda: "in sync: a, " in (tmp_path / "output").read_text())
        [status] = re.findall(r"^  (.* --cluster-status)$", (tmp_path / "output").read_text(), re.M)
        wait_for(lambda: run(*status.split()).stdout.count("in sync, follower, ready") == 2)
        assert script.connect(("127.0.0.1", first + 1)).set(b"k", b"v") == Status.OK
        os.kill(int((tmp_path / "a.pid").read_text()), signal.SIGKILL)
        wait_for(lambda: value_at(first + 2) == b"v")
    finally:
        script.stop()
    assert not (tmp_path / "b.pid").exists() and "cannot use etcd" in run(*status.split()).stderr


def test_haproxy_follows_the_leader(cluster, tmp_path):
    [port] = reserve_ports(1)
    config = (ROOT / "docker/haproxy.cfg").read_text().replace(" :11211", f" 127.0.0.1:{port}")
    for node in cluster.nodes:
        address = f"127.0.0.1:{node.port} port {node.metrics_port}"
        config = config.replace(f"{node.name}:11211", address)
    config = config.replace("  parse-resolv-conf\n", "  nameserver none 127.0.0.1:1\n")
    (tmp_path / "haproxy.cfg").write_text(config)
    leader = cluster.start()
    assert leader.connect().set(b"k", b"v") == Status.OK
    haproxy = Server(["/usr/sbin/haproxy", "-db", "-f", tmp_path / "haproxy.cfg"], tmp_path / "log")
    try:
        haproxy.await_start(lambda: haproxy.log().count("is DOWN") == 2)
        client = haproxy.connect(("127.0.0.1", port))
        assert client.get(b"k") == b"v"
        with leader.server.frozen():
            assert client.call(frame(Op.GET, b"k")) is None
            wait_for(lambda: value_at(port) == b"v")
    finally:
        haproxy.stop()
