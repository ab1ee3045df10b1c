"""Tests the server on a disk that fills up, stalls or fails."""

import os
import resource
import select
import shutil
import signal
import time

import pytest
from couchbase_wire import open_bucket, with_infos
from processes import BUILD, MIB, RULES, wait_for
from wire import Op, Status, count, frame, sasl_plain, store, timed

FULL = "the disk is full; writes resume when there is room"


def limit_files(server, size):
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def has_reply(client, seconds=0.3):
    return bool(select.select([client.socket], [], [], seconds)[0])


@pytest.fixture
def faulty(start, tmp_path):
    """Starts a server whose syncs block if the file `stall` exists, and fail if `fail` exists."""

    def start_server(*flags, **options):
        environment = os.environ | {
            "LD_PRELOAD": str(BUILD / "libfaulty_sync.so"),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
            "SAEKIN_TEST_STALL": str(tmp_path / "stall"),
            "SAEKIN_TEST_FAIL": str(tmp_path / "fail"),
            "SAEKIN_TEST_CLOCK": str(tmp_path / "clock"),
        }
        return start("--data-dir", tmp_path / "data", *flags, env=environment, **options)

    yield start_server
    (tmp_path / "stall").unlink(missing_ok=True)


def test_a_full_disk_refuses_writes_serves_reads_and_recovers(start, tmp_path):
    server = start("--data-dir", tmp_path / "data")
    client, text = server.connect(), server.connect_text()
    assert client.set(b"n", b"1") == Status.OK
    limit_files(server, 3 * MIB)
    stored = 0
    while (reply := client.call(store(b"k%d" % stored, bytes(50_000)))).status == Status.OK:
        stored += 1
    assert (reply.status, reply.value.decode()) == (Status.NO_MEMORY, FULL)

    replies = client.batch([store(b"n", b"2"), count(b"n"), timed(Op.GAT, 1, b"n")])
    assert [reply.status for reply in replies] == [Status.NO_MEMORY] * 3
    requests = ["set n 0 0 1|2", "touch n 1", "gat 1 n k0", "md n I"]
    assert text.batch("|".join(requests) + "|") == f"SERVER_ERROR {FULL}|" * 4
    assert text.batch("get n|delete k0|") == "VALUE n 0 1|1|END|DELETED|"
    assert (client.stat("disk_full"), client.stat("disk_full_refusals")) == (1, 8)
    assert server.log().count("The disk is full") == 1

    limit_files(server, MIB)
    server.process.send_signal(signal.SIGUSR1)
    wait_for(lambda: client.stat("snapshot_failures") == 1)
    limit_files(server, resource.RLIM_INFINITY)
    wait_for(lambda: client.stat("disk_full") == 0)
    assert text.batch("incr n 5|gat 0 n|") == "6|VALUE n 0 1|6|END|"

    server.kill()
    client = start("--data-dir", tmp_path / "data").connect()
    assert (client.get(b"n"), client.stat("curr_items")) == (b"6", stored)


def test_a_failed_write_ends_the_server_without_a_reply(start, tmp_path):
    server = start("--data-dir", tmp_path / "data")
    client = server.connect()
    assert client.set(b"a", b"1") == Status.OK
    # The limit is inside the journal's preallocated space, and larger than the log file.
    limit_files(server, 50_000)
    assert client.call(store(b"b", b"b" * 100_000)) is None
    assert server.await_exit() == 1
    assert "cannot write to" in server.log()

    server = start("--data-dir", tmp_path / "data")
    assert (server.connect().get(b"a"), server.connect().get(b"b")) == (b"1", None)
    assert "unfinished tail" in server.log()


def test_a_failed_sync_ends_the_server_without_the_held_reply(faulty, tmp_path):
    server = faulty("--fsync", "always")
    client = server.connect()
    (tmp_path / "stall").touch()
    client.send(store(b"a", b"1"))
    assert not has_reply(client)
    (tmp_path / "fail").touch()
    (tmp_path / "stall").unlink()
    assert client.receive() is None
    assert server.await_exit() == 1
    assert "cannot sync" in server.log()


def test_always_gathers_writes_while_one_sync_is_under_way(faulty, tmp_path):
    server = faulty("--fsync", "always", "-t", 1)
    clients = [server.connect() for _ in range(50)]
    syncs = clients[0].stat("journal_syncs")
    (tmp_path / "stall").touch()
    for number, client in enumerate(clients):
        client.send(store(b"k%d" % number, b"held-%d." % number))
    [journal] = (tmp_path / "data").glob("*.journal")
    # All 50 writes reach the journal, which shows that the stalled sync does not block the only
    # worker thread.
    wait_for(lambda: journal.read_bytes().count(b"held-") == 50)
    reader = server.connect()
    reader.send(frame(Op.GET, b"k0"))
    assert not has_reply(reader) and not any(has_reply(client, 0) for client in clients)

    (tmp_path / "stall").unlink()
    assert all(client.receive().status == Status.OK for client in clients)
    assert reader.receive().value == b"held-0."
    assert reader.stat("journal_syncs") - syncs < 25


def test_a_stalled_disk_holds_writers_and_not_readers(faulty, tmp_path):
    server = faulty("-t", 1)
    writer, reader = server.connect(), server.connect()
    (tmp_path / "stall").touch()

    def writer_is_held():
        writer.send(store(b"a", b"1"))
        return not has_reply(writer, 1) or writer.receive().status != Status.OK

    wait_for(writer_is_held)
    assert reader.get(b"a") == b"1" and reader.stat("journal_unsynced_bytes") > 0
    (tmp_path / "stall").unlink()
    assert writer.receive().status == Status.OK


@pytest.mark.parametrize("level", [b"\x02", b"\x03"])
def test_a_persist_level_holds_its_own_reply_until_the_sync(faulty, tmp_path, level):
    server = faulty("-t", 1)
    client, other = open_bucket(server), open_bucket(server)
    (tmp_path / "stall").touch()
    client.send(with_infos(store(b"a", b"1"), b"\x11" + level))
    wait_for(lambda: other.get(b"a"))
    assert not has_reply(client)
    (tmp_path / "stall").unlink()
    assert client.receive().status == Status.OK


def test_no_id_leaves_before_its_lease_is_synced(faulty, tmp_path):
    client = faulty("--rules", RULES).connect()
    (tmp_path / "stall").touch()
    client.send(count(b"seq::user"))
    assert not has_reply(client)
    (tmp_path / "stall").unlink()
    assert client.receive().number == 1001


@pytest.mark.parametrize(
    "fsync, write", [("second", count(b"seq::user")), ("always", store(b"new", b"1"))]
)
def test_only_a_read_of_unsynced_data_waits_for_the_disk(faulty, tmp_path, fsync, write):
    server = faulty("--rules", RULES, "--fsync", fsync, "-t", 1)
    writer, reader = server.connect(), server.connect()
    assert writer.set(b"old", b"1") == Status.OK
    assert writer.set(b"user::1", b'{"email":"a@x"}') == Status.OK
    journal_bytes = reader.stat("journal_bytes")

    (tmp_path / "stall").touch()
    writer.send(write)
    wait_for(lambda: reader.stat("journal_bytes") > journal_bytes)
    keys = b"old", b"missing", b"email::a@x"
    assert [reader.get(key) for key in keys] == [b"1", None, b"1"]
    reader.send(frame(Op.GET, b"seq::user" if fsync == "second" else b"new"))
    assert not has_reply(reader) and not has_reply(writer, 0)

    (tmp_path / "stall").unlink()
    assert reader.receive().status == writer.receive().status == Status.OK


@pytest.mark.parametrize("years", [1, -1])
def test_items_expire_when_told_after_the_wall_clock_is_corrected(faulty, tmp_path, years):
    (tmp_path / "clock").symlink_to(str(years * 365 * 86400))
    server = faulty()
    client = server.connect()
    assert abs(client.stat("time") - time.time()) > 86400
    (tmp_path / "clock").unlink()
    wait_for(lambda: abs(client.stat("time") - time.time()) < 5)
    in_an_hour = int(time.time()) + 3600
    for key, lifetime in (b"absolute", in_an_hour), (b"hour", 3600), (b"brief", 2):
        assert client.set(key, b"v", lifetime=lifetime) == Status.OK
    server.kill()

    server = faulty()
    client, text = server.connect(), server.connect_text()
    wait_for(lambda: client.get(b"brief") is None)
    for key in "absolute", "hour":
        assert 3500 < int(text.call(f"mg {key} t|").strip("HD t|")) <= 3602
    assert f"key=absolute exp={in_an_hour} " in text.batch("lru_crawler metadump all|")


@pytest.mark.parametrize("pattern", ["*.journal", "*.snapshot", "*"])
def test_files_that_are_removed_under_the_server_are_written_again(start, tmp_path, pattern):
    server = start("--data-dir", tmp_path / "data")
    client = server.connect()
    assert client.set(b"before", b"1") == Status.OK
    for path in (tmp_path / "data").glob(pattern):
        path.unlink()
    wait_for(lambda: client.stat("snapshots") == 1)
    assert "has been removed" in server.log()
    assert client.set(b"after", b"2") == Status.OK
    server.kill()
    client = start("--data-dir", tmp_path / "data").connect()
    assert (client.get(b"before"), client.get(b"after")) == (b"1", b"2")


def test_the_server_stops_if_its_whole_folder_is_removed(start, tmp_path):
    server = start("--data-dir", tmp_path / "data")
    with server.frozen():
        shutil.rmtree(tmp_path / "data")
    assert server.await_exit() == 1
    assert "writes can no longer be kept" in server.log()


def test_a_sighup_during_the_load_takes_effect_after_it(faulty, tmp_path):
    users = tmp_path / "users"
    users.write_text("app:old")
    (tmp_path / "stall").touch()
    server = faulty("-Y", users, "--rules", RULES, until="reading")
    users.write_text("app:new")
    server.process.send_signal(signal.SIGHUP)
    (tmp_path / "stall").unlink()
    wait_for(lambda: "the rules file has not been edited" in server.log())
    server.read_port()
    assert server.connect().call(sasl_plain(b"app", b"new")).status == Status.OK
    assert server.connect().call(sasl_plain(b"app", b"old")).status == Status.AUTH_FAILURE
