"""Fails the nodes of a real cluster under load. No acknowledged write may be lost."""

import json
import math
import os
import random
import socket
import socketserver
import threading
import time
from contextlib import closing, suppress
from contextlib import contextmanager
from itertools import takewhile

import pytest
from processes import BUILD, SEED, wait_for
from replication.cluster import reserve_ports
from replication.history import Call, find_fault_in_list, find_fault_in_sequence
from replication.shoppers import Load, await_equal_items
from wire import Op, Status, frame, store, timed

FAILOVERS = int(os.environ.get("SAEKIN_TEST_FAILOVERS", 6))


def preloaded(**variables):
    library = {"LD_PRELOAD": str(BUILD / "libfaulty_sync.so")}
    sanitizer = {"ASAN_OPTIONS": "verify_asan_link_order=0"}
    as_text = {name: str(value) for name, value in variables.items()}
    return os.environ | library | sanitizer | as_text


def test_many_failovers_lose_nothing(cluster):
    """Ends the leader in each way in turn. The node comes back while the next one leads."""
    dice = random.Random(SEED)
    cluster.timeout = 0.5 if FAILOVERS > 6 else cluster.timeout
    leader = cluster.start()
    with Load(cluster, pause=0.01) as load:
        for number in range(FAILOVERS):
            term = leader.metric("cluster_term")
            ways = [leader.kill, leader.cut_power, leader.stop, leader.kill, leader.empty_disk]
            ways[number % len(ways)]()
            successor = cluster.leader()
            assert successor.metric("cluster_term") > term
            leader.start()
            load.await_answers(dice.randint(1, 40))
            if number % 7 == 1:
                dice.choice([successor, *cluster.others(leader)]).take_snapshot()
            leader = cluster.await_whole()
    print(f"{FAILOVERS} failovers")


def test_kills_of_a_follower_and_of_all_nodes(cluster):
    leader = cluster.start()
    with Load(cluster) as load:
        follower = cluster.others(leader)[0]
        follower.kill()
        load.await_answers()
        follower.start()
        cluster.await_whole()
        for node in cluster.nodes:
            node.kill()
        for node in cluster.others(leader):  # Any members will do.
            node.start()
        load.await_answers()
        leader.start()


def test_kills_during_a_copy_and_two_failovers_while_a_node_catches_up(cluster):
    leader = cluster.start()
    for first in range(0, 3000, 100):
        leader.connect().batch(store(b"k%d" % n, bytes(10_000)) for n in range(first, first + 100))
    joiner = cluster.others(leader)[0]
    with Load(cluster) as load:
        for words in "taking a full copy", "received a full copy":
            joiner.empty_disk()
            joiner.start()
            while words not in joiner.log():
                assert joiner.is_running()
            joiner.kill()
            joiner.start()
            with joiner.server.frozen():
                leader = cluster.leader(cluster.others(joiner))
                leader.kill()
                leader.start()
                load.await_answers()
            cluster.await_whole()


def test_an_emptied_member_is_not_elected(cluster):
    leader = cluster.start()
    emptied, intact = cluster.others(leader)
    with Load(cluster):
        with intact.server.frozen():
            emptied.empty_disk()
            leader.kill()
            emptied.start()
            time.sleep(2 * cluster.timeout)
            assert "standing" not in emptied.log()
        assert cluster.leader() is intact
        leader.start()


def test_a_power_cut_of_all_nodes_loses_nothing_with_fsync_always(cluster):
    cluster.flags += ["--fsync", "always"]
    cluster.start()
    with Load(cluster) as load:
        for node in cluster.nodes:
            node.cut_power()
        *early, late = cluster.nodes
        for node in early:
            node.start()
        wait_for(lambda: any(f"waiting for {late.name}," in node.log() for node in early))
        late.start()
        load.await_answers()
        assert "every member has restarted" in cluster.leader().log()


def test_a_power_cut_of_all_nodes_reissues_no_id(cluster):
    client = cluster.start().connect()
    increment = frame(Op.INCR, b"seq::order", extras=(1).to_bytes(8, "big") + bytes(12))
    last = [client.call(increment).number for _ in range(500)][-1]
    for node in cluster.nodes:
        node.cut_power()
    for node in cluster.nodes:
        node.start()
    assert cluster.leader().connect().call(increment).number > last


def test_a_frozen_leader_gives_no_stale_read_and_drops_what_only_it_has(cluster):
    leader = cluster.start()
    reader, writer = leader.connect(), leader.connect()
    assert reader.set(b"k", b"old") == Status.OK
    followers = cluster.others(leader)
    with leader.server.frozen():
        reader.send(frame(Op.GET, b"k"))
        writer.send(store(b"unanswered", b""))
        assert cluster.leader(followers).connect().set(b"k", b"new") == Status.OK
        time.sleep(2 * cluster.timeout)
        cluster.etcd.kill()  # The old leader wakes, and cannot learn that it is deposed.
    for client in reader, writer:
        try:
            assert client.receive() is None
        except ConnectionResetError:
            pass
    cluster.etcd.start()
    cluster.await_whole()
    assert "of the journal that the leader does not have" in leader.log()
    assert leader.connect().get(b"k") == b"new"
    await_equal_items(cluster)


def test_without_etcd_a_healthy_cluster_serves_and_an_unhealthy_one_waits(cluster):
    leader = cluster.start()
    with Load(cluster) as load:
        cluster.etcd.kill()
        wait_for(lambda: leader.metric("etcd_reachable") == 0)
        time.sleep(2 * cluster.timeout)
        load.await_answers()
        assert load.failures == 0

        follower = cluster.others(leader)[0]
        follower.kill()
        wait_for(lambda: not leader.answers("/leader"))
        cluster.etcd.start()
        load.await_answers()
        follower.start()


@contextmanager
def slow_etcd(port):
    """Yields a proxy. While its `delay` is set, it forwards each swap only after that long."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            head = b"".join(takewhile(bytes.strip, self.rfile))
            length = int(head.lower().partition(b"content-length:")[2].split()[0])
            request = head + b"Connection: close\r\n\r\n" + self.rfile.read(length)
            if b"/txn" in head and proxy.delay:
                proxy.late_swaps += 1
                time.sleep(proxy.delay)
            with socket.create_connection(("127.0.0.1", port)) as etcd:
                etcd.sendall(request)
                self.wfile.write(etcd.makefile("rb").read())

    [own_port] = reserve_ports(1)
    with socketserver.ThreadingTCPServer(("127.0.0.1", own_port), Handler) as proxy:
        proxy.delay, proxy.late_swaps, proxy.daemon_threads = 0, 0, True
        proxy.handle_error = lambda *_: None  # A client that has given up resets its connection.
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield proxy
        proxy.shutdown()


def test_swaps_that_apply_after_their_timeout(cluster):
    with slow_etcd(cluster.etcd.port) as proxy:
        cluster.etcd_urls = [f"http://127.0.0.1:{proxy.server_address[1]}"]
        leader = cluster.start()
        with Load(cluster) as load:
            for victim in cluster.others(leader)[0], leader:
                proxy.delay, before = 1.2, proxy.late_swaps
                victim.kill()
                wait_for(lambda: proxy.late_swaps >= before + 3)
                victim.start()
                proxy.delay = 0
                load.await_answers()
                cluster.await_whole()


def test_a_leader_with_a_stuck_disk_is_replaced(cluster, tmp_path):
    stall = tmp_path / "stall"
    cluster.nodes[0].environment = preloaded(SAEKIN_TEST_STALL=stall)
    leader = cluster.start()
    with Load(cluster) as load:
        stall.touch()
        cluster.leader(cluster.others(leader))
        load.await_answers()
        stall.unlink()


def test_a_leader_with_a_full_disk_hands_over(cluster):
    small = cluster.nodes[0]
    small.environment = preloaded(SAEKIN_TEST_DISK=small.folder, SAEKIN_TEST_DISK_BYTES=8 << 20)
    client = cluster.start().connect()
    try:
        for number in range(1000):
            if client.call(store(b"k%d" % number, bytes(100_000))) is None:
                break
    except OSError:
        pass
    successor = cluster.leader(cluster.others(small))
    assert "handing over, because the disk is full" in small.log()
    client = successor.connect()
    assert all(client.set(b"k%d" % number, bytes(100_000)) == Status.OK for number in range(50))
    wait_for(lambda: "cannot take the leader's data: the disk is full" in small.log())


def store_large_item(cluster):
    """Returns the leader's status, or None if the leader changes meanwhile."""
    with suppress(OSError), closing(cluster.leader().connect()) as client:
        reply = client.call(store(os.urandom(8).hex().encode(), bytes(100_000)))
        return reply and reply.status


def test_equal_disks_that_fill_up_refuse_writes_and_still_serve(cluster):
    for node in cluster.nodes:
        node.environment = preloaded(SAEKIN_TEST_DISK=node.folder, SAEKIN_TEST_DISK_BYTES=8 << 20)
    assert cluster.start().connect().set(b"k0", b"v") == Status.OK

    def all_are_full():
        is_refused = store_large_item(cluster) not in (None, Status.OK)
        return is_refused and all("The disk is full" in node.log() for node in cluster.nodes)

    wait_for(all_are_full)
    time.sleep(3 * cluster.timeout)  # A stalled commit would have stopped the leader by now.
    client = cluster.await_whole().connect()
    assert client.get(b"k0") == b"v"
    assert client.call(frame(Op.DELETE, b"k0")).status == Status.OK


def test_a_leader_stops_serving_if_a_needed_member_takes_no_data(cluster):
    cluster.nodes.pop()
    small = cluster.nodes[1]
    small.environment = preloaded(SAEKIN_TEST_DISK=small.folder, SAEKIN_TEST_DISK_BYTES=8 << 20)
    leader = cluster.start()
    client = leader.connect()
    with suppress(OSError):
        assert not all(client.call(store(b"k%d" % n, bytes(100_000))) for n in range(1000))
    wait_for(lambda: "a member that cannot be removed takes no data" in leader.log())
    assert not leader.answers("/leader") and not small.answers("/ready")

    assert cluster.command("--set-min-copies", 1).returncode == 0
    assert cluster.leader().connect().set(b"k", b"v") == Status.OK


def test_expiry_follows_the_leader_whatever_the_wall_clocks_say(cluster, tmp_path):
    rules = tmp_path / "rules.toml"
    rules.write_text('[[record]]\nprefix = "session::"\nchildren = "keys::"')
    cluster.flags = ["--rules", rules]
    for node, skew in zip(cluster.nodes, [0, 3600, -3600]):
        (tmp_path / f"{node.name}-clock").symlink_to(str(skew))
        node.environment = preloaded(SAEKIN_TEST_CLOCK=tmp_path / f"{node.name}-clock")
    leader = cluster.start()

    def skews():
        return sorted(round(node.metric("clock_skew_seconds")) for node in cluster.nodes)

    wait_for(lambda: skews() == [-3600, 0, 3600])

    client, absent = leader.connect(), cluster.nodes[1]
    for name in b"session::touched", b"session::left":
        assert client.set(name, b"{}", lifetime=3) == client.set(name + b"::x", b"") == Status.OK
    absent.kill()  # Its load must not expire what the leader has touched since.
    assert client.call(timed(Op.TOUCH, 600, b"session::touched")).status == Status.OK
    wait_for(lambda: client.get(b"session::left") is None)
    absent.start()
    for successor in cluster.nodes[1:]:
        cluster.await_whole()
        assert cluster.command("--switchover", successor.name).returncode == 0
        client = successor.connect()
        assert json.loads(client.get(b"keys::touched"))["keys"] == ["session::touched::x"]
        assert client.get(b"session::left::x") is None
        assert client.set(b"short", b"", lifetime=1) == Status.OK
        wait_for(lambda: client.get(b"short") is None)
    wait_for(lambda: client.stats(b"rules")["entries:keys::"] == "1")
    cluster.await_whole()
    await_equal_items(cluster)


WRITE_A = Call(1, 2, "a")


@pytest.mark.parametrize(
    "calls, final, words",
    [
        ([WRITE_A, Call(3, math.inf, "b"), Call(5, 6, seen=("a",))], ("a",), None),
        ([WRITE_A, Call(3, math.inf, "b"), Call(5, 6, seen=("a",))], ("a", "b"), None),
        ([WRITE_A], (), "is lost"),
        ([WRITE_A], ("a", "a"), "twice"),
        ([WRITE_A, Call(3, 4, seen=())], ("a",), "does not reflect"),
        ([WRITE_A, Call(3, 4, "b")], ("b", "a"), "does not reflect"),
        ([Call(1, math.inf, "a"), Call(3, 4, seen=("a",))], (), "later lost"),
        ([WRITE_A, Call(1, 2, "b", seen=())], ("a", "b"), "should have failed"),
    ],
)
def test_the_checker_of_lists(calls, final, words):
    fault = find_fault_in_list(calls, final)
    assert fault is None if words is None else words in fault


def test_the_checker_of_sequences():
    assert find_fault_in_sequence([(Call(1, 4), 8), (Call(2, 3), 7)]) is None
    assert "twice" in find_fault_in_sequence([(Call(1, 4), 7), (Call(2, 3), 7)])
    assert "does not reflect" in find_fault_in_sequence([(Call(1, 2), 8), (Call(3, 4), 7)])
