"""Tests new rules on a server that keeps serving, alone and in a cluster."""

import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from couchbase_wire import Documents
from processes import BUILD, run, wait_for
from test_staging import Attempt
from wire import Op, Status, TextClient, frame, store

USERS = '[[record]]\nprefix = "user::"\n'
ORDERS = '[[record]]\nprefix = "order::"\n'
EMAIL = '[[record.index]]\nlookup = "email::"\nfield = "/email"\nunique = true\n'
CITY = '[[record.index]]\nlookup = "city::"\nfield = "/city"\n'
REFERENCE = '[[record.reference]]\nfield = "/user"\nto = "user::"\non_delete = "cascade"\n'
TOTAL = '[[record.total]]\nlookup = "spent::{}"\ngroup = "/user"\nsum = "/amount"\n'
PLAIN = USERS + ORDERS
FULL = USERS + EMAIL + CITY + ORDERS + REFERENCE + TOTAL


def status_of(text):
    *lines, end, _ = text.batch("rules status|").split("|")
    assert end == "END"
    return dict(line.split(" ", 2)[1:] for line in lines)


def await_end(text):
    return wait_for(lambda: (status := status_of(text))["state"] != "building" and status)


def apply(text, rules, flags=""):
    assert text.call(f"rules apply {len(rules.encode())} {flags}|{rules}|").startswith("OK ")
    return await_end(text)


def violations_in(status):
    return [line for name, line in status.items() if name.startswith("violation:")]


def user(number, email=None):
    profile = {"email": email or f"mail{number}", "city": f"city{number % 3}"}
    return store(b"user::%d" % number, json.dumps(profile).encode())


def order(number, owner, **fields):
    return store(b"order::%d" % number, b'{"user":%d,"amount":10}' % owner, **fields)


def fill(client, count=30):
    requests = [*map(user, range(count)), *(order(number, number % 10) for number in range(count))]
    assert {reply.status for reply in client.batch(requests)} == {Status.OK}


def assert_has_full_rules(client):
    assert [client.get(key) for key in (b"email::mail7", b"spent::7")] == [b"7", b"30"]


@pytest.fixture
def path(tmp_path):
    (tmp_path / "rules.toml").write_text(PLAIN)
    return tmp_path / "rules.toml"


@pytest.fixture
def flags(tmp_path, path):
    return ["--rules", path, "--data-dir", tmp_path / "data"]


@pytest.fixture
def saekin(start, flags):
    server = start(*flags)
    fill(server.connect())
    return server


def test_applied_rules_outlast_a_kill_until_the_file_is_edited(start, flags, path, saekin, text):
    status = apply(text, FULL)
    added = [value for name, value in status.items() if name.startswith("added:")]
    assert (status["state"], status["checked_items"]) == ("applied", "60")
    assert added == ["email::", "city::", "order::/user", "spent::{}"]
    assert apply(text, "# The same rules.\r\n" + FULL)["state"] == "unchanged"
    saekin.kill()
    assert run(BUILD / "saekin", "--check-data", flags[3], "--rules", path).returncode == 0

    server = start(*flags)
    client = server.connect()
    assert_has_full_rules(client)
    assert client.call(user(99, "mail7")).status == Status.NOT_STORED
    server.stop()
    path.write_text(USERS + CITY + ORDERS)
    assert "rules that this start lacks" in run(BUILD / "saekin", "-p", 0, *flags).stderr
    path.write_text(FULL)
    assert_has_full_rules(start(*flags).connect())


def test_a_start_knows_which_rules_are_the_newest(start, flags, path, saekin, text):
    assert apply(text, FULL)["state"] == "applied"
    assert apply(text, FULL.replace("cascade", "refuse"))["state"] == "applied"
    assert "on_delete refuse" in apply(text, FULL)["reason"]
    saekin.stop()
    server = start(*flags[2:])
    assert_has_full_rules(server.connect())
    server.stop()

    server = start(*flags)
    path.write_text(FULL.replace("cascade", "refuse"))
    server.hang_up("the rules are unchanged")
    server.stop()
    path.write_text(PLAIN)
    assert start(*flags, "--drop-rules").connect().get(b"email::mail7") is None


def test_a_build_leaves_room_for_writes_without_eviction(start, path):
    server = start("--rules", path, "-M", "-m", 8)
    client = server.connect()
    fill(client, 8000)
    client.batch([store(b"%d" % number, b"x" * 60_000) for number in range(150)])
    client.batch([frame(Op.DELETE, b"%d" % number) for number in range(45)])
    assert "do not fit" in apply(server.connect_text(), FULL)["reason"]
    assert client.call(user(9000)).status == Status.OK


def test_sighup_applies_only_a_file_that_was_edited(path, saekin, client, text):
    path.write_text(USERS + EMAIL + ORDERS)
    saekin.hang_up("the new rules are in effect")
    assert apply(text, FULL)["id"] == "2"
    saekin.hang_up("the rules file has not been edited")
    path.write_text("[[record]]\nprefx = 1\n")
    saekin.hang_up("rules.toml:2: [[record]] has no setting")
    assert status_of(text)["id"] == "2"
    path.write_text(PLAIN)
    saekin.hang_up("--drop-rules")
    assert_has_full_rules(client)

    assert text.call("rules reload drop|") == "OK 4|"
    assert await_end(text)["removed:0"] == "email::"
    assert client.get(b"email::mail7") is None and "entries:city::" not in text.stats("rules")
    assert client.call(order(99, 1234, lifetime=100)).status == Status.OK


@pytest.mark.parametrize("flag", ["", "dry-run"])
def test_data_that_breaks_the_rules_is_named_and_nothing_changes(client, text, flag):
    breaking = [user(30, "mail7"), order(30, 77), order(31, 1, lifetime=100)]
    breaking += [store(b"user::31", b'{"city":1.5}'), store(b"city::x", b"by hand")]
    client.batch(breaking)
    before = text.stats("rules"), text.stats()["kept_bytes"]
    status = apply(text, FULL, flag)
    assert (status["state"], status["violations"]) == ("refused", "5")
    named = "\n".join(violations_in(status))
    for key in ["user::30", "user::7", "user::77", "order::31", "user::31", "city::x"]:
        assert f'"{key}"' in named
    wait_for(lambda: (text.stats("rules"), text.stats()["kept_bytes"]) == before)
    assert client.get(b"city::x") == b"by hand"


def test_a_dry_run_reports_the_memory(client, text):
    kept_bytes = client.stat("kept_bytes")
    status = apply(text, FULL, "dry-run")
    assert status["state"] == "checked" and client.get(b"email::mail7") is None
    assert apply(text, FULL)["state"] == "applied"
    assert client.stat("kept_bytes") == kept_bytes + int(status["memory_bytes"])


def test_new_kinds_of_key_can_be_added_to_a_server_without_rules(start):
    server = start()
    text, client = server.connect_text(), server.connect()
    assert "has no --rules" in text.call("rules reload|")
    rules = f'batches = "b::"\n[[sequence]]\nkey = "seq"\nstart = 7\n{USERS}{EMAIL}'
    rules += '[[record]]\ncollection = "shop.things"\n'
    assert apply(text, rules)["state"] == "applied"
    assert text.call("incr seq 1|") == "7|" and client.call(user(1)).status == Status.OK
    assert Documents(server.connect(), "shop.things").set(b"k", b"[]").status == Status.INVALID
    assert json.loads(text.batch("rules show|").split("|")[1])["batches"] == "b::"

    pointing_ahead = rules.replace(EMAIL, EMAIL + REFERENCE.replace("user::", "order::")) + ORDERS
    assert "a change of its own first" in apply(text, pointing_ahead)["reason"]
    assert "needs a restart" in violations_in(apply(text, USERS + EMAIL, "drop"))[0]


def test_a_staged_change_counts_as_data(saekin, client, text):
    attempt = Attempt(Documents(saekin.connect()))
    assert attempt.stage("replace", b"user::1", {"email": "mail2"}) == Status.OK
    assert apply(text, FULL)["state"] == "refused"
    assert attempt.stage("replace", b"user::1", {"email": "new"}) == Status.OK
    assert apply(text, FULL)["state"] == "applied"
    assert b"has staged this value" in client.call(user(50, "new")).value
    assert attempt.unstage(b"user::1") == Status.OK and client.get(b"email::new") == b"1"


def test_mistakes_leave_the_connection_in_step(text):
    for request, words in [
        ("rules|", "usage"),
        ("rules apply x|", "bad command line format"),
        ("rules apply 3 now|a=1|", "usage"),
        ("rules apply 9|keep = [1|", "the rules file:1:"),
        (f"rules apply 1100000|{'#' * 1_100_000}|", "size limit"),
    ]:
        reply = text.call(request)
        assert reply.startswith("CLIENT_ERROR") and words in reply and text.batch("") == ""


def test_no_request_fails_while_the_rules_keep_changing(saekin, client, text):
    fill(client, 3000)
    stop = threading.Event()

    def write(start):
        own, turns = saekin.connect(), 0
        while not stop.is_set():
            turns += 1
            requests = [user(each, f"{turns}-{each}") for each in range(start, start + 40)]
            assert {reply.status for reply in own.batch(requests)} == {Status.OK}
        return turns

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, start) for start in (0, 40)]
        try:
            for rules in [FULL, PLAIN, FULL]:
                saekin.process.send_signal(signal.SIGUSR1)  # This starts a snapshot.
                assert apply(text, rules, "drop")["state"] == "applied"
        finally:
            stop.set()
    assert client.get(b"email::%d-41" % writers[1].result()) == b"41" and writers[0].result()
    entries = text.stats("rules")
    assert entries["entries:email::"] == entries["entries:city::"] == "3000"


def test_replicas_follow_whatever_their_own_files_say(cluster, path):
    cluster.flags = ["--rules", path]
    leader = cluster.start()
    present, absent = cluster.others(leader)
    fill(leader.connect())
    absent.stop()
    assert apply(present.connect(kind=TextClient), FULL)["state"] == "applied"
    replica = present.connect_to_replica_port()
    wait_for(lambda: replica.get(b"spent::7") == b"30")

    path.write_text(USERS + CITY + ORDERS)
    present.server.hang_up("takes its rules from the leader")
    present.server.hang_up("the rules file has not been edited")
    absent.start()
    cluster.await_whole()
    present.empty_disk()
    present.start()
    for _ in range(2):
        leader = cluster.await_whole()
        leader.kill()
        assert_has_full_rules(cluster.leader().connect())
        leader.start()

    first = cluster.await_whole()
    others = cluster.others(first)
    for node in [first, *others]:
        node.kill()
    first.start("--change-rules", "--drop-rules")
    wait_for(lambda: "leading term" in first.log())
    for node in others:
        node.start()
    leader = cluster.await_whole()
    assert leader.connect().get(b"email::mail7") is None
    assert apply(leader.connect(kind=TextClient), FULL)["state"] == "applied"
    wait_for(lambda: cluster.command("--switchover", others[0].name).returncode == 0)
    assert_has_full_rules(cluster.await_whole().connect())
