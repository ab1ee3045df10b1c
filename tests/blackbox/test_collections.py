"""Tests scopes, collections and their management calls."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from couchbase_wire import Documents, Extra, manage, set_xattr
from processes import BUILD, assert_refuses_to_start, run, wait_for
from wire import Op, Status, count, frame, store, timed

UNKNOWN_COLLECTION, UNKNOWN_SCOPE = 0x88, 0x8C
RULES = """
[[sequence]]
collection = "shop.users"
key = "seq::user"

[[record]]
collection = "shop.users"
children = "keys::"
index = [{lookup = "email::", field = "/email", unique = true, follow = "by-email::"},
         {lookup = "city::", field = "/city"}]

[[record]]
collection = "shop.orders"
prefix = "order::"
reference = [{field = "/user", to = "shop.users", on_delete = "cascade"}]
total = [{lookup = "spent::{}", group = "/user", sum = "/price"}]
view = [{lookup = "orders::{}", group = "/user"}]
"""


def create(server, name, **form):
    scope, collection = name.split(".")
    manage(server, "POST", "", {"name": scope})
    assert manage(server, "POST", f"{scope}/collections", {"name": collection} | form)[0] == 200
    return Documents(server.connect(), name)


def fill(documents, number):
    sets = (store(documents.key(b"%d" % key), bytes(100), Op.SETQ) for key in range(number))
    assert documents.client.batch(sets) == []


def lifetime_of(documents, key):
    expiry = documents.xattr(key, b"$document.exptime")
    return round(expiry - time.time(), -1) if expiry else None


def take_snapshot(server):
    server.take_snapshot()


def test_each_collection_is_a_space_of_its_own(saekin, text):
    spaces = [Documents(saekin.connect()), create(saekin, "a.x"), create(saekin, "_default.x")]
    for key in (b"k", bytes(250)):
        for size in (1, 10_000):
            for number, documents in enumerate(spaces):
                assert documents.set(key, b"%d" % number * size).status == Status.OK
            assert [each.get(key).value[:1] for each in spaces] == [b"0", b"1", b"2"]
    assert spaces[1].set(bytes(251), b"").status == Status.INVALID
    assert spaces[0].call(Op.DELETE, bytes(250)).status == Status.OK

    assert text.batch("flush_all|lru_crawler mgdump all|") == "OK|OK|mg k|EN|"
    assert spaces[1].get(bytes(250)).status == Status.OK
    for bad_key in (b"\x80\x00k", b"\x80", b"\x00", b"\xff\xff\xff\xff\x7fk"):
        assert spaces[0].client.call(frame(Op.GET, bad_key)).status == Status.INVALID


def test_every_request_to_a_dropped_collection_says_so(saekin):
    old = create(saekin, "a.x")
    old.set(b"k", b"1")
    assert manage(saekin, "DELETE", "a/collections/x") == (200, {"uid": "3"})
    key = old.key(b"k")
    requests = [frame(op, key) for op in (Op.GET, Op.GETQ, Op.DELETE, Extra.GET_META)]
    requests += [store(key, b""), store(key, b"", Op.ADD), count(key), timed(Op.TOUCH, 5, key)]
    requests += [frame(Extra.MUTATE_IN, key, set_xattr(b"a", b"1"), b"\1")]
    requests += [frame(Extra.COLLECTION_ID, value=b"a.x")]
    replies = old.client.batch(requests)
    assert [reply.status for reply in replies] == [UNKNOWN_COLLECTION] * len(requests)
    assert old.client.call(frame(Extra.COLLECTION_ID, value=b"b.x")).status == UNKNOWN_SCOPE

    new = create(saekin, "a.x")
    assert new.id != old.id and new.get(b"k").status == Status.NOT_FOUND


@pytest.mark.parametrize("with_snapshot", [False, True])
def test_collections_survive_a_kill_and_no_id_is_used_again(start, tmp_path, with_snapshot):
    server = start("--data-dir", tmp_path / "data")
    kept, dropped = create(server, "a.kept", maxTTL=1000), create(server, "b.dropped")
    kept.set(b"k", bytes(5000))
    kept.call(Op.APPEND, b"k", b"!")
    dropped.set(b"k", b"gone")
    assert manage(server, "DELETE", "b")[0] == 200
    if with_snapshot:
        take_snapshot(server)
    manifest = manage(server, "GET", "")
    server.kill()

    server = start("--data-dir", tmp_path / "data")
    assert manage(server, "GET", "") == manifest and server.connect().stat("curr_items") == 1
    assert Documents(server.connect(), "a.kept").get(b"k").value == bytes(5000) + b"!"
    assert create(server, "b.dropped").id > dropped.id


def test_a_server_without_a_data_folder_gives_new_ids_in_each_run(start):
    first, second = (start("--collections", "a.x") for _ in range(2))
    assert Documents(first.connect(), "a.x").id != Documents(second.connect(), "a.x").id


def test_a_drop_frees_the_memory_while_others_write(saekin):
    doomed, other = create(saekin, "a.doomed"), create(saekin, "a.other")
    fill(other, 1000)
    fill(doomed, 50_000)

    def write_until_refused():
        while (status := doomed.set(b"racing", b"").status) == Status.OK:
            pass
        return status

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write_until_refused)
        assert manage(saekin, "DELETE", "a/collections/doomed")[0] == 200
        assert writer.result() == UNKNOWN_COLLECTION
    wait_for(lambda: other.client.stat("curr_items") == 1000)
    assert other.get(b"999").status == Status.OK


def test_max_ttl_shortens_every_lifetime_that_is_written(start):
    server = start("--collections", "a.x=500, a.y")
    documents = Documents(server.connect(), "a.x")
    documents.set(b"none", b"{}")
    documents.set(b"long", b"{}", lifetime=900)
    documents.set(b"short", b"{}", lifetime=100)
    documents.client.call(count(documents.key(b"counter")))
    documents.set(b"_txn:atr-1", b"")
    keys = [b"none", b"long", b"short", b"counter", b"_txn:atr-1"]
    assert [lifetime_of(documents, key) for key in keys] == [500, 500, 100, 500, None]
    documents.client.call(timed(Op.TOUCH, 0, documents.key(b"short")))
    assert lifetime_of(documents, b"short") == 500

    assert manage(server, "PATCH", "a/collections/x", {"maxTTL": -1})[0] == 200
    documents.set(b"long", b"{}")
    assert [lifetime_of(documents, key) for key in keys[:2]] == [500, None]


@pytest.mark.parametrize(
    "method, path, form, status, words",
    [
        ("POST", "", {"name": "a"}, 400, 'Scope with name "a" already exists'),
        ("POST", "", {"name": "_a"}, 400, "cannot start with _"),
        ("POST", "", {"name": "a" * 252}, 400, "1 to 251"),
        ("POST", "", {"name": "a" * 20_000}, 431, "over 16 KiB"),
        ("POST", "a/collections", {"name": "x"}, 400, '"x" in scope "a" already exists'),
        ("POST", "a/collections", {"name": "y", "maxTTL": "soon"}, 400, "maxTTL"),
        ("POST", "b/collections", {"name": "x"}, 404, 'Scope with name "b" is not found'),
        ("DELETE", "a/collections/%FF%0A", None, 404, 'in scope "a" is not found'),
        ("DELETE", "a", None, 400, "cannot be dropped"),
        ("DELETE", "_default", None, 400, "cannot be changed"),
        ("PATCH", "_default/collections/_default", {"maxTTL": 5}, 400, "cannot be changed"),
        ("GET", "/pools/default/buckets/other", None, 404, "--bucket"),
        ("GET", "/settings/rbac/users", None, 404, "no such management call"),
    ],
)
def test_a_refused_call_says_why_and_changes_nothing(start, method, path, form, status, words):
    server = start("--collections", "a.x")
    manifest = manage(server, "GET", "")
    answer, body = manage(server, method, path, form)
    assert answer == status and words in body["errors"]["_"]
    assert manage(server, "GET", "") == manifest


def test_the_number_of_collections_is_limited(start):
    server = start("--collections", ",".join(f"a.c{number}" for number in range(1000)))
    status, body = manage(server, "POST", "a/collections", {"name": "more"})
    assert status == 400 and "at most 1000" in body["errors"]["_"]


def test_management_needs_a_login(start, saekin):
    guarded = start(env=os.environ | {"SAEKIN_USER": "app", "SAEKIN_PASSWORD": "secret"})
    scope = {"name": "a"}
    assert manage(saekin, "POST", "", scope, login=None)[0] == 401
    assert manage(saekin, "POST", "", scope, headers={"Origin": "http://page"})[0] == 403
    assert manage(guarded, "POST", "", scope, login=("app", "wrong"))[0] == 401
    assert manage(guarded, "POST", "", scope, login=("app", "secret"))[0] == 200
    assert manage(saekin, "GET", "")[1]["uid"] == "0"


def test_http_requests_may_come_in_pieces_and_share_a_connection(saekin, client):
    request = b"GET /whoami HTTP/1.1\r\nAuthorization: Basic YTpi\r\n\r\n"
    for piece in (request[:2], request[2:30], request[30:] + request + b"set k 0 0 1\r\n1\r\n"):
        client.send(piece)
        time.sleep(0.05)
    statuses = [answer[:3] for answer in client.stream.read().split(b"HTTP/1.1 ")[1:]]
    assert statuses[:3] == [b"200", b"200", b"400"] and saekin.connect().get(b"k") is None


def test_rules_hold_in_their_collections_alone(start, tmp_path):
    (tmp_path / "rules.toml").write_text(RULES)
    flags = ["--data-dir", tmp_path / "data", "--collections", "shop.users=500"]
    server = start(*flags)
    users = Documents(server.connect(), "shop.users")
    assert manage(server, "PATCH", "shop/collections/users", {"maxTTL": 0})[0] == 200
    users.set(b"lily", b'{"email":"lily@x","city":"Seoul"}')
    server.stop()

    flags += ["--rules", tmp_path / "rules.toml"]
    server = start(*flags)
    plain = Documents(server.connect())
    users, orders = (Documents(server.connect(), f"shop.{name}") for name in ("users", "orders"))
    assert users.set(b"mina", b'{"email":"lily@x"}').status == Status.INVALID
    assert users.set(b"user:1", b"{}").status == Status.INVALID
    assert users.set(b"_txn:atr-1", b"\0").status == users.set(b"lily::cart", b"").status == 0
    assert plain.set(b"mina", b'{"email":"lily@x"}').status == Status.OK
    assert plain.get(b"email::lily@x").status == orders.get(b"email::lily@x").status == 1
    assert orders.set(b"order::1", b'{"user":"mina","price":5}').status == Status.INVALID
    for key in (b"order::1", b"order::2"):
        assert orders.set(key, b'{"user":"lily","price":5}').status == Status.OK
    assert users.client.call(count(users.key(b"seq::user"))).number == 1
    server.kill()

    server = start(*flags)
    users, orders = (Documents(server.connect(), f"shop.{name}") for name in ("users", "orders"))
    assert users.get(b"email::lily@x").value == b'"lily"'
    assert users.get(b"keys::lily").value == b'{"keys":["lily::cart"],"next":null}'
    assert users.client.call(count(users.key(b"seq::user"))).number > 1
    next_page = orders.get(b"orders::lily?limit=1").value.split(b'"')[-2]
    assert orders.get(next_page).value == b'{"ids":["2"],"next":null}'
    assert users.get(next_page).status == Status.NOT_FOUND
    assert orders.get(b"spent::lily").value == b"10"
    assert users.call(Op.DELETE, b"lily").status == Status.OK
    assert orders.get(b"order::1").status == users.get(b"lily::cart").status == Status.NOT_FOUND
    assert users.client.stats(b"rules")["entries:shop.users/email::"] == "0"
    server.stop()
    assert "in shop.users: unique email::" in run(BUILD / "saekin", "-p", 0, *flags[:2]).stderr


@pytest.mark.parametrize(
    "rules, words",
    [
        ('[[record]]\ncollection = "users"', "scope.collection"),
        ('[[record]]\ncollection = "a.b"\nindex = [{lookup = "e-", field = "/e"}]', "a colon"),
        ('[[record]]\ncollection = "a.b"\n[[record]]\ncollection = "a.b"', "the same key"),
    ],
)
def test_mistakes_in_the_rules_are_named(tmp_path, rules, words):
    (tmp_path / "rules.toml").write_text(rules)
    assert_refuses_to_start(["--check-rules", tmp_path / "rules.toml"], words)
    assert_refuses_to_start(["--collections", "users"], "scope.collection")


def test_collections_are_replicated(cluster):
    cluster.flags = ["--collections", "a.declared"]
    leader = cluster.start()
    follower = cluster.others(leader)[0]
    assert manage(follower, "POST", "a/collections", {"name": "dropped"})[0] == 200
    declared, dropped = (Documents(leader.connect(), f"a.{n}") for n in ("declared", "dropped"))
    fill(dropped, 100)
    declared.mutate(b"k", set_xattr(b"x", b"1"), flags=1)
    assert manage(follower, "DELETE", "a/collections/dropped")[0] == 200
    replica = follower.connect_to_replica_port()
    wait_for(lambda: replica.stat("curr_items") == 1)

    leader.kill()
    leader = cluster.leader()
    assert Documents(leader.connect(), "a.declared").xattr(b"k", b"x") == 1
    assert manage(leader, "POST", "a/collections", {"name": "dropped"})[0] == 200
    assert Documents(leader.connect(), "a.dropped").id > dropped.id
