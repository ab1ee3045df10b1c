"""Tests what clients and operators see of a real cluster."""

import json
import shutil
import socket
import struct
import time

import pytest
from couchbase_wire import Extra, hello, open_bucket, with_infos
from processes import BUILD, ROOT, RULES, SHOP_RULES
from processes import assert_refuses_to_start, free_port, run, wait_for
from replication.cluster import Etcd, Host
from replication.shoppers import await_equal_items, items_of
from wire import Op, Status, TextClient, frame, sasl_plain, store, timed

NOT_MY_VBUCKET = 7
LONE_NODE = "--cluster c --etcd http://127.0.0.1:1 --node n --data-dir d"


def test_a_client_may_use_any_node(cluster):
    cluster.flags += ["-A"]
    leader = cluster.start()
    follower, other = cluster.others(leader)
    large = bytes(range(256)) * 4000
    assert follower.connect().set(b"large", large) == Status.OK
    assert other.connect().get(b"large") == leader.connect().get(b"large") == large
    assert follower.metric("relayed_connections") == 1

    text = follower.connect(kind=TextClient)
    assert text.call("shutdown|").startswith("ERROR: shutdown is not relayed")
    text.say("set k 0 0 1|v|get k|")
    text.socket.shutdown(socket.SHUT_WR)
    assert text.stream.read() == b"STORED\r\nVALUE k 0 1\r\nv\r\nEND\r\n"

    paths = ["/leader", "/replica", "/ready"]
    statuses = [[node.get(path)[0] for path in paths] for node in (leader, other)]
    assert statuses == [[200, 503, 200], [503, 200, 200]]
    assert [node.metric('cluster_role{role="leader"}') for node in (leader, other)] == [1, 0]
    assert run(BUILD / "saekin", *other.own_flags(), "--health").stdout == "healthy\n"


def test_every_kind_of_change_reaches_the_replica_port(cluster):
    leader = cluster.start()
    client, follower = leader.connect(), cluster.others(leader)[0]
    order = b'{"customer":1,"amount":5,"placed":1,"status":"paid"}'
    changes = [
        store(b"flushed", b""),
        frame(Op.FLUSH),
        *(store(b"%d" % id, b'{"email":"%d@example.com"}' % id) for id in (1, 2)),
        store(b"2::memo", b""),
        store(b"order::1", order),
        store(b"order::2", order.replace(b":1,", b":2,")),
        frame(Op.DELETE, b"2"),
        store(b"long", bytes(1000), flags=7),
        frame(Op.APPEND, b"long", b"end"),
        frame(Op.PREPEND, b"long", b"start"),
        timed(Op.TOUCH, 1000, b"long"),
    ]
    assert {reply.status for reply in client.batch(changes)} == {Status.OK}
    await_equal_items(cluster)

    replica = follower.connect_to_replica_port()
    for key in "long", "email::1@example.com", "1::주문?records", "spenders", "flushed", "order::2":
        assert replica.get(key.encode()) == client.get(key.encode())
    assert replica.stats(b"rules")["entries:order"] == "1"
    assert {reply.status for reply in replica.batch(changes)} == {Status.INVALID}
    assert leader.connect_to_replica_port().set(b"k", b"") == Status.INVALID

    for node in cluster.others(follower):
        node.kill()
    wait_for(lambda: not follower.is_listening(follower.replica_port))
    assert follower.get("/ready")[0] == 503 and replica.receive() is None
    assert follower.connect().call(frame(Op.NOOP)) is None
    assert "not caught up" in run(BUILD / "saekin", *follower.own_flags(), "--health").stderr


def test_the_listen_backlog_applies_to_both_ports(cluster):
    cluster.flags += ["-b", 2]
    follower = cluster.others(cluster.start())[0]
    assert follower.connect_to_replica_port().call(frame(Op.NOOP)).status == Status.OK
    with follower.server.frozen():
        for port in follower.port, follower.replica_port:
            with pytest.raises(TimeoutError):
                for _ in range(4):  # Linux queues one connection more than the backlog.
                    socket.create_connection(("127.0.0.1", port), timeout=0.2).close()


def test_a_couchbase_client_is_sent_to_the_leader(cluster):
    leader = cluster.start()
    follower = cluster.others(leader)[0]
    wait_for(lambda: follower.metric("in_sync_copies") == 3)
    bucket = open_bucket(follower)
    reply = bucket.call(store(b"k", b"v"))
    config = json.loads(reply.value)
    assert reply.status == NOT_MY_VBUCKET and config["revEpoch"] == 1
    ports = [node["services"]["kv"] for node in config["nodesExt"]]
    assert ports == [node.port for node in [*cluster.others(leader), leader]]
    assert config["vBucketServerMap"]["vBucketMap"] == [[2]] * 1024

    assert cluster.command("--switchover", follower.name).stdout == "b leads term 2\n"
    assert json.loads(bucket.call(frame(Extra.CLUSTER_CONFIG)).value)["revEpoch"] == 2
    cluster.await_whole()
    assert bucket.call(with_infos(store(b"k", b"persisted"), b"\x11\x03")).status == Status.OK
    for node in cluster.nodes:
        node.cut_power()
        assert any(b"persisted" in path.read_bytes() for path in node.folder.glob("*.journal"))


def test_the_map_has_the_answering_node_and_no_dead_one(cluster):
    def ports_in_map(bucket):
        nodes = json.loads(bucket.call(frame(Extra.CLUSTER_CONFIG)).value)["nodesExt"]
        assert sum("thisNode" in node for node in nodes) == 1
        return {node["services"]["kv"] for node in nodes}

    leader = cluster.start()
    buckets = [open_bucket(node) for node in cluster.nodes]
    assert all(node.port in ports_in_map(bucket) for node, bucket in zip(cluster.nodes, buckets))
    cluster.nodes[2].kill()
    wait_for(lambda: ports_in_map(buckets[0]) == {leader.port, cluster.nodes[1].port})


def test_a_couchbase_client_is_relayed_behind_one_address(cluster):
    cluster.flags += ["--advertise-port", 11210]
    bucket = open_bucket(cluster.others(cluster.start())[0])
    assert bucket.set(b"k", b"v") == Status.OK
    [node] = json.loads(bucket.call(frame(Extra.CLUSTER_CONFIG)).value)["nodesExt"]
    assert node["services"] == {"kv": 11210, "mgmt": 11210}


def test_a_released_folder_becomes_the_first_node(cluster, start):
    fixture, first = ROOT / "tests/fixtures/format-1/stopped", cluster.nodes[0]
    shutil.copytree(fixture, first.folder)
    cluster.flags = ["--rules", fixture / "rules.toml"]
    cluster.etcd.start()
    assert "holds a single node's data" in first.failure()
    cluster.start()
    await_equal_items(cluster)
    items = items_of(first)
    first.kill()
    assert items_of(cluster.leader()) == items and len(items) > 10

    alone = [*cluster.flags, "-p", 0, "--data-dir", first.folder]
    assert_refuses_to_start(alone, "belongs to a cluster")
    copy = cluster.folder / "copy"
    assert run(BUILD / "saekin", *alone, "--backup-to", copy).returncode == 0
    server = start(*cluster.flags, "--data-dir", copy)
    assert server.connect().stat("curr_items") == len(items)


def test_an_absent_follower_catches_up_from_the_backlog_or_takes_a_copy(cluster):
    cluster.flags += ["--replica-backlog", 4]
    leader = cluster.start()
    absent, client = cluster.others(leader)[0], leader.connect()
    for megabytes, copies in (1, 0), (8, 1):
        absent.stop()
        for number in range(10 * megabytes):
            assert client.set(b"k%d" % number, bytes(100_000)) == Status.OK
        for _ in range(2):
            leader.take_snapshot()
        wait_for(lambda: sum(p.stat().st_size for p in leader.folder.glob("*.journal")) < 8e6)
        absent.start()
        cluster.await_whole()
        assert absent.metric("full_copies_total") == copies
        await_equal_items(cluster)


def test_a_node_that_cannot_keep_the_promise_says_why(cluster, start):
    leader = cluster.start()
    node, client = cluster.others(leader)[0], leader.connect()
    node.stop()
    assert "written under other rules" in node.failure("--rules", RULES)
    assert "-I is not the same" in node.failure("-I", "2m")
    assert "-M is not the same" in node.failure("-M")

    node.start("-m", 8)
    for number in range(100):
        assert client.set(b"stock::%d" % number, bytes(100_000)) == Status.OK
    assert "does not fit in -m 8" in node.await_failure()

    shutil.rmtree(node.folder)
    assert "rules are not the same" in node.failure("--rules", RULES)
    shutil.rmtree(node.folder)
    single = start("--data-dir", node.folder, "--rules", SHOP_RULES)
    assert single.connect().set(b"k", b"v") == Status.OK and single.stop() == 0
    assert "the cluster exists already" in node.failure("--cluster-init")
    node.start("--cluster", "other", "--cluster-init", "--min-copies", 1)
    assert cluster.leader([node]).connect().get(b"k") == b"v"
    node.stop()
    assert "belongs to another cluster" in node.failure()


def test_a_damaged_frame_is_not_taken(cluster):
    leader = cluster.start()
    node = cluster.others(leader)[0]
    node.stop()
    assert leader.connect().set(b"k", b"precious") == Status.OK
    with max(leader.folder.glob("*.journal")).open("r+b") as journal:
        journal.seek(journal.read().index(b"precious"))
        journal.write(b"spurious")
    node.start()
    wait_for(lambda: "the checksum does not match" in node.log())
    assert not node.answers("/ready")


@pytest.mark.parametrize("garbage", [b"get k\r\n", struct.pack("!IBB", 2, 1, 99), hello()])
def test_the_peer_port_closes_on_other_bytes(cluster, garbage):
    cluster.nodes = cluster.nodes[:1]
    cluster.flags += ["--min-copies", 1]
    leader = cluster.start()
    stranger = leader.server.connect(("127.0.0.1", leader.peer_port))
    assert stranger.call(garbage) is None
    assert leader.connect().set(b"k", b"v") == Status.OK


def test_silent_connections_to_the_peer_port_only_delay_the_next(cluster):
    leader = cluster.start()
    silent = [leader.server.connect(("127.0.0.1", leader.peer_port)) for _ in range(130)]
    assert leader.connect().set(b"k", b"v") == Status.OK
    assert silent[0].receive() is None
    assert "leader, ready" in cluster.command("--cluster-status").stdout


def test_writers_stop_while_too_much_is_not_committed(cluster):
    cluster.timeout = 20
    leader = cluster.start()
    reader = leader.connect_to_replica_port()
    writers = [leader.connect() for _ in range(80)]
    with cluster.others(leader)[0].server.frozen():
        for number, writer in enumerate(writers):
            writer.send(store(b"k%d" % number, bytes(1_000_000)))
        wait_for(lambda: reader.stat("curr_items") >= 68)  # That is just over 64 MiB.
        time.sleep(0.5)
        assert reader.stat("curr_items") < 72 and leader.metric("commit_wait_seconds") > 0
    assert {writer.receive().status for writer in writers} == {Status.OK}


def test_status_switchover_and_a_rolling_restart(cluster):
    leader = cluster.start()
    lines = cluster.command("--cluster-status").stdout.splitlines()
    assert lines[0].startswith("cluster shop: term 1, leader a, 3 in sync, 2 needed")
    assert "in sync, leader, ready, term 1" in lines[1] and "in sync, follower, ready" in lines[3]
    assert "no node named d" in cluster.command("--switchover", "d").stderr
    assert leader.connect().set(b"k", b"v") == Status.OK

    for node in reversed(cluster.nodes):
        node.stop()
        assert cluster.leader().connect().get(b"k") == b"v"
        assert "not a follower that is in sync" in cluster.command("--switchover", node.name).stderr
        node.start()
        cluster.await_whole()
    assert "handing over" in (cluster.folder / "a-1.log").read_text()


def test_one_survivor_serves_once_the_operator_allows_it(cluster):
    leader = cluster.start()
    assert "would stop serving" in cluster.command("--set-min-copies", 4).stderr
    for node in cluster.others(leader):
        node.kill()
    wait_for(lambda: "fewer copies answer than --min-copies" in leader.log())
    assert cluster.command("--set-min-copies", 1).returncode == 0
    assert cluster.leader().connect().set(b"k", b"v") == Status.OK


def test_recovery_from_the_loss_of_etcd(cluster):
    leader = cluster.start()
    assert leader.connect().set(b"k", b"v") == Status.OK
    cluster.etcd.erase()
    assert "etcd has lost changes" in leader.await_failure()
    best, other = cluster.others(leader)
    assert "in use" in run(BUILD / "saekin", *best.own_flags(), "--force-leader", 5).stderr
    for node in best, other:
        node.stop()
    assert "at term 1 and position" in run(BUILD / "saekin", "--check-data", best.folder).stdout

    force = [BUILD / "saekin", *best.own_flags(), "--force-leader"]
    without_rules = [flag for flag in force if flag not in ("--rules", SHOP_RULES)]
    assert "give the --rules" in run(*without_rules, 5).stderr
    assert "give a term above 1" in run(*force, 1).stderr
    assert "may be issued again" in run(*force, 5).stdout
    for node in cluster.nodes:
        node.start()
    assert cluster.await_whole() is best and other.connect().get(b"k") == b"v"


def test_the_rules_change_while_all_nodes_are_stopped(cluster, tmp_path):
    rules = tmp_path / "rules.toml"
    rules.write_text('[[record]]\nprefix = "user::"\n')
    cluster.flags = ["--rules", rules]
    assert cluster.start().connect().set(b"user::1", b'{"city":"x"}') == Status.OK
    for node in cluster.nodes:
        node.kill()
    rules.write_text(rules.read_text() + '[[record.index]]\nlookup = "city::"\nfield = "/city"')
    first, *others = cluster.nodes[1:] + cluster.nodes[:1]
    first.start("--change-rules")
    wait_for(lambda: "leading term" in first.log())
    for node in others:
        node.start()
    cluster.await_whole()
    for node in cluster.nodes:
        assert json.loads(node.connect_to_replica_port().get(b"city::x"))["ids"] == ["1"]


def test_new_rules_keep_the_same_items_on_every_node(cluster, tmp_path):
    cluster.flags = ["-m", 16]
    leader = cluster.start()
    client, keys = leader.connect(), [b"s::%d" % number for number in range(12_000)]
    for start in range(0, len(keys), 1000):
        client.batch(store(key, bytes(2000), Op.SETQ) for key in keys[start:start + 1000])
        client.batch(frame(Op.GETQ, key) for key in keys[:300])  # Only the leader sees these.
    client.batch(frame(Op.DELETEQ, key) for key in keys[300:-1000])
    for node in cluster.nodes:
        node.take_snapshot()
    for node in [*cluster.others(leader), leader]:
        node.stop()

    (tmp_path / "rules.toml").write_text('keep = ["s::"]')
    cluster.flags += ["--rules", tmp_path / "rules.toml"]
    leader.start("--change-rules")
    wait_for(lambda: "leading term" in leader.log())
    for node in cluster.others(leader):
        node.start()
    assert cluster.await_whole().connect().get(keys[0]) == bytes(2000)
    await_equal_items(cluster)


def test_a_running_cluster_is_neither_forced_nor_given_new_rules(cluster):
    leader = cluster.start()
    follower = cluster.others(leader)[0]
    follower.stop()
    for flags in ["--force-leader", 9], ["--change-rules", "-I", "2m"]:
        refusal = run(BUILD / "saekin", *follower.own_flags(), *flags).stderr
        assert f"{leader.name} is running as the leader" in refusal
    follower.start()
    assert cluster.await_whole() is leader


def test_the_memory_limit_of_one_node_cannot_be_changed(cluster):
    leader = cluster.start()
    follower = cluster.others(leader)[0]
    for client in leader.connect(kind=TextClient), follower.connect_to_replica_port(TextClient):
        assert client.call("cache_memlimit 8|").startswith("MEMLIMIT_ADJUST_FAILED in a cluster")


def test_a_follower_passes_on_that_the_leader_has_too_many_connections(cluster):
    cluster.flags += ["-c", 20]
    leader = cluster.start()
    for _ in range(20):
        leader.connect()
    wait_for(lambda: leader.metric("connections") == 20)
    client = cluster.others(leader)[0].connect(kind=TextClient)
    assert client.call("version|") == "ERROR Too many open connections|"


def test_mistakes_in_names_and_addresses_are_explained(cluster):
    leader = cluster.start()
    follower, other = cluster.others(leader)
    cluster.etcd.control("put", "/saekin/shop/nodes/stray", "no address")
    other.empty_disk()
    other.start("--node", follower.name)
    wait_for(lambda: "another running node has its name" in other.log())
    assert leader.connect().set(b"k", b"v") == Status.OK
    assert cluster.command("--cluster-status").returncode == 0

    for node in cluster.nodes:
        node.kill()
    leader.start("--peer-advertise", f"127.0.0.1:{free_port()}")
    wait_for(lambda: "leading term" in leader.log())
    other.start()
    wait_for(lambda: f"cannot reach the leader {leader.name}" in other.log())


def test_tls_and_logins_between_all_parts(cluster, authority, tmp_path):
    etcd_identity, users = authority.issue("etcd"), tmp_path / "users"
    users.write_text("app:secret\n")
    tls = ["--cert-file", etcd_identity.certificate, "--key-file", etcd_identity.key]
    cluster.etcd = Etcd(tmp_path, [Host()], [*tls, "--bcrypt-cost", 4], scheme="https")
    cluster.etcd.start()
    for command in "user add root:secret", "auth enable":
        cluster.etcd.control("--cacert", authority.own.certificate, *command.split())
    (tmp_path / "etcd-login").write_bytes(b"\xef\xbb\xbfroot:secret\r\n")
    cluster.flags += ["--etcd-ca", authority.own.certificate]
    cluster.flags += ["--peer-ca", authority.own.certificate]
    cluster.flags += ["--etcd-auth-file", tmp_path / "etcd-login", "-Y", users]

    def certified_as(name):
        identity = authority.issue(name)
        return ["--peer-cert", identity.certificate, "--peer-key", identity.key]

    for node in cluster.nodes:
        node.flags = [*certified_as(node.name), *etcd_identity.server_flags()]
    leader = cluster.start()
    follower, impostor = cluster.others(leader)
    assert follower.connect(tls=authority.client_context()).set(b"k", b"") == Status.AUTH_FAILURE
    client = follower.connect(tls=authority.client_context())
    assert client.call(sasl_plain(b"app", b"secret")).status == Status.OK
    assert client.set(b"k", bytes(500_000)) == Status.OK and client.get(b"k") == bytes(500_000)

    cluster.etcd.kill()  # This ends its tokens.
    cluster.etcd.start()
    switchover = [*certified_as("operator"), "--switchover", "b"]
    wait_for(lambda: cluster.command(*switchover).returncode == 0)
    impostor.stop()
    impostor.start(*certified_as("another"))
    wait_for(lambda: "does not have the name of its --node" in impostor.log())


@pytest.mark.parametrize(
    "flags, words",
    [
        ("--cluster-status", "give --cluster NAME"),
        ("--etcd http://127.0.0.1:1", "give --cluster NAME"),
        ("--cluster a/b", "a name is"),
        ("--cluster c", "give --etcd"),
        ("--cluster c --etcd 127.0.0.1:1", "expected URLs"),
        ("--cluster c --etcd http://127.0.0.1:1", "give --node"),
        ("--cluster c --etcd http://127.0.0.1:1 --node n", "give --data-dir"),
        ("--cluster c --etcd http://127.0.0.1:1 --cluster-status", "cannot use etcd at"),
        (f"{LONE_NODE} --peer-listen *", "--peer-adv"),
        (f"{LONE_NODE} --peer-listen h", "--peer-ca"),
        ("--cluster c --etcd http://127.0.0.1:1/v3", "expected URLs such as"),
        ("--cluster c --etcd https://127.0.0.1:1 --etcd-ca none --cluster-status", "--etcd-ca"),
        ("--min-copies 17", "from 1 to 16"),
        ("--failover-timeout 0", "from 0.5 to 60"),
    ],
)
def test_mistakes_in_the_options_of_a_cluster(flags, words, tmp_path):
    assert_refuses_to_start(flags.split(), words, cwd=tmp_path)
