"""Cuts the network of a real cluster under load. Each host has a node and a member of etcd."""

import time

import pytest
from processes import wait_for
from replication.cluster import Cluster
from replication.namespaces import dropping, three_hosts
from replication.shoppers import Load


@pytest.fixture
def cluster(tmp_path):
    with three_hosts() as hosts:
        made = Cluster(tmp_path, hosts)
        made.flags.append("--peer-insecure")
        try:
            yield made
        finally:
            made.close()


def sent_by(*nodes):
    return [f"ip saddr {node.host.address}" for node in nodes]


def test_an_isolated_leader_is_replaced(cluster):
    leader = cluster.start()
    first, second = followers = cluster.others(leader)
    with Load(cluster) as load:  # The clients still reach every node.
        with dropping(leader.host, *sent_by(*followers)), dropping(first.host, *sent_by(leader)):
            with dropping(second.host, *sent_by(leader)):
                cluster.leader(followers)
                assert not leader.answers("/ready")
                load.await_answers()


@pytest.mark.parametrize("deaf", [["leader"], ["follower"], ["leader", "follower"]])
def test_one_cut_link_removes_one_copy(cluster, deaf):
    leader = cluster.start()
    follower = cluster.others(leader)[0]
    nodes = {"leader": (leader, follower), "follower": (follower, leader)}

    def cut(name):
        hearer, speaker = nodes[name]
        ports = f"{{ {leader.peer_port}, {follower.peer_port} }}"
        ways = [f"{sent_by(speaker)[0]} tcp {end} {ports}" for end in ("sport", "dport")]
        return dropping(hearer.host, *ways * (name in deaf))

    with Load(cluster) as load, cut("leader"), cut("follower"):
        wait_for(lambda: leader.metric("in_sync_copies") == 2 and not follower.answers("/ready"))
        load.await_answers()
        assert cluster.leader() is leader


def test_a_leader_without_etcd_serves_until_it_needs_it(cluster):
    leader = cluster.start()
    frozen, other = cluster.others(leader)
    with Load(cluster) as load, dropping(leader.host, f"tcp sport {cluster.etcd.port}"):
        wait_for(lambda: leader.metric("etcd_reachable") == 0)
        time.sleep(2 * cluster.timeout)
        assert load.failures == 0 and cluster.leader() is leader
        with frozen.server.frozen():
            wait_for(lambda: "leading term" in other.log())
        cluster.leader([frozen, other])
        load.await_answers()


def test_the_leader_dies_with_its_member_of_etcd(cluster):
    cluster.start()
    with Load(cluster) as load:
        for index, node in enumerate(cluster.nodes):  # One of them has etcd's leader too.
            assert cluster.command("--switchover", node.name).returncode == 0
            cluster.await_whole()
            node.kill()
            cluster.etcd.kill(index)
            cluster.leader()
            load.await_answers()
            cluster.etcd.start()
            node.start()
            cluster.await_whole()
