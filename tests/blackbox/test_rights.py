"""Tests that --rights holds in every dialect, and by every way to a record."""

import json

import pytest
from couchbase_wire import GET_PATH, UPSERT, Documents, Extra, between, lookup, manage, mutation
from processes import SHOP_RULES, assert_refuses_to_start
from wire import Op, Status, count, frame, sasl_plain, store, timed

RIGHTS = """
[[user]]
name = "reader"
read_only = true

[[user]]
name = "auditor"
read_only = true
admin = true

[[user]]
name = "front"
prefixes = ["1", "email::", "customer-by-email::", "batch::front-", "order::1"]

[[user]]
name = "things"
collections = ["shop.things", "shop.later"]
"""
DENIED = "CLIENT_ERROR permission denied"
NO_ACCESS = 0x24


@pytest.fixture
def flags(tmp_path):
    names = ["root", "reader", "auditor", "front", "things"]
    (tmp_path / "users").write_text("".join(f"{name}:secret\n" for name in names))
    (tmp_path / "rights.toml").write_text(RIGHTS)
    return ["-Y", tmp_path / "users", "--rights", tmp_path / "rights.toml"]


@pytest.fixture
def saekin(start, flags):
    server = start(*flags, "--rules", SHOP_RULES, "--collections", "shop.things", "-A")
    records = {"1001": {"email": "a"}, "2002": {"email": "b"}}
    records |= {f"order::{n}": {"customer": 1001, "placed": n} for n in (10, 11, 20)}
    records |= {f"order::{n}": {"customer": 2002, "placed": n} for n in (30, 31)}
    root = binary_as(server, "root")
    for key, record in records.items():
        assert root.set(key.encode(), json.dumps(record).encode()) == Status.OK
    return server


def text_as(server, user):
    text = server.connect_text()
    assert text.call(f"set login 0 0 {len(user) + 7}|{user} secret|") == "STORED|"
    return text


def binary_as(server, user):
    client = server.connect()
    assert client.call(sasl_plain(user.encode(), b"secret")).status == Status.OK
    return client


def documents_as(server, user, name="_default._default"):
    return Documents(server.connect(), name, login=(user.encode(), b"secret"))


def is_denied(reply, status=Status.INVALID):
    return reply.status == status and b"permission denied" in reply.value


def run_batch(client, token, *steps):
    client.set(token, json.dumps({"steps": steps}).encode())
    return json.loads(client.get(token))


TEXT_CHANGES = [
    *(f"{command} 2002 0 0 2|{{}}|" for command in ("set", "add", "replace", "append", "prepend")),
    *["cas 2002 0 0 2 1|{}|", "delete 2002|", "incr 2002 1|", "touch 2002 1|", "gat 1 2002|"],
    *["ms 2002 2|{}|", "md 2002|", "md k I|", "ma k N0|", "mg k N30|", "mg 2002 T1|"],
    f"set k 0 0 1100000|{'x' * 1_100_000}|",
]
TEXT_READS = ["get 2002|", "gets 2002|", "mg 2002 v|", "mg MjAwMg== b v q|", "me 2002|"]


@pytest.mark.parametrize("user", ["reader", "front", "things"])
def test_a_key_beyond_the_rights_is_denied_in_every_dialect(saekin, user):
    text, client = text_as(saekin, user), binary_as(saekin, user)
    documents = documents_as(saekin, user)
    for request in TEXT_CHANGES:
        assert text.call(request).startswith(DENIED), request[:40]
    changes = [store(b"2002", b"{}"), frame(Op.DELETE, b"2002"), count(b"k")]
    assert all(map(is_denied, client.batch([*changes, timed(Op.TOUCH, 1, b"2002")])))
    replies = [documents.set(b"2002", b"{}"), documents.call(Extra.GET_AND_LOCK, b"2002")]
    replies += [documents.mutate(b"2002", mutation(UPSERT, b"a", b"1"))]
    assert all(is_denied(reply, NO_ACCESS) for reply in replies)

    may_read = user == "reader"
    for request in TEXT_READS:
        assert text.batch(request).startswith(DENIED) != may_read, request
    assert is_denied(client.call(frame(Op.GETQ, b"2002"))) != may_read
    replies = [documents.get(b"2002"), documents.call(Extra.GET_META, b"2002")]
    replies += [documents.call(Extra.LOOKUP_IN, b"2002", lookup(GET_PATH, b"email"))]
    assert {reply.status for reply in replies} == {Status.OK if may_read else NO_ACCESS}
    assert binary_as(saekin, "root").get(b"2002") == b'{"email": "b"}'


def test_a_multiget_ends_with_the_denial(saekin):
    replies = text_as(saekin, "front").batch("get 2002 email::a|get 1|").split("|")
    assert replies[:2] == ["VALUE email::a 0 4", "1001"]
    assert replies[2].startswith(DENIED) and replies[3] == "END"


def test_a_lookup_leads_to_no_record_beyond_the_rights(saekin):
    front, root = binary_as(saekin, "front"), binary_as(saekin, "root")
    assert front.get(b"customer-by-email::a") == b'{"email": "a"}'
    assert is_denied(front.call(frame(Op.GET, b"customer-by-email::b")))
    assert text_as(saekin, "front").call("mg customer-by-email::b v|").startswith(DENIED)
    insertion = mutation(0xC7, b"email", b"1")
    edit = documents_as(saekin, "front").mutate(b"customer-by-email::b", insertion)
    assert is_denied(edit, NO_ACCESS)

    page = json.loads(front.get("1001::주문?records&limit=1".encode()))
    page = json.loads(front.get(page["next"].encode()))
    assert page["records"][0]["id"] == "11"
    assert is_denied(front.call(frame(Op.GET, page["next"].encode())))
    foreign_page = json.loads(root.get("2002::주문?limit=1".encode()))["next"].encode()
    assert is_denied(front.call(frame(Op.GET, foreign_page)))


def test_a_cascade_stays_within_the_rights(saekin):
    front, root = binary_as(saekin, "front"), binary_as(saekin, "root")
    assert is_denied(front.call(frame(Op.DELETE, b"1001")))
    assert run_batch(front, b"batch::front-1", {"delete": "1001"})["error"] == "denied"
    as_edit = documents_as(saekin, "front").mutate(b"1001", mutation(0x04, b""))
    assert is_denied(as_edit, NO_ACCESS) and root.get(b"order::10")
    assert root.call(frame(Op.DELETE, b"order::20")).status == Status.OK
    assert front.call(frame(Op.DELETE, b"1001")).status == Status.OK


def test_each_step_of_a_batch_is_checked(saekin):
    front, reader = binary_as(saekin, "front"), binary_as(saekin, "reader")
    own = {"set": "1003", "value": {}}
    for step in [{"get": "2002"}, {"check": "2002", "exists": True}, {"delete": "2002"},
                 {"get": "customer-by-email::b"}]:
        result = run_batch(front, b"batch::front-1", own, step)
        assert (result["error"], result["step"]) == ("denied", 1) and front.get(b"1003") is None
    taken = run_batch(front, b"batch::front-2", {"set": "1003", "value": {"email": "b"}})
    assert taken["error"] == "conflict" and "2002" not in taken["why"]
    assert is_denied(front.call(store(b"batch::other", json.dumps({"steps": [own]}).encode())))

    assert run_batch(reader, b"batch::1", {"get": "2002"})["ok"]
    assert run_batch(reader, b"batch::2", own)["error"] == "denied"
    assert is_denied(reader.call(frame(Op.DELETE, b"batch::1")))


def test_a_collection_is_allowed_even_if_it_is_created_later(saekin):
    things = documents_as(saekin, "things", "shop.things")
    assert things.set(b"k", b"v").status == Status.OK
    created = manage(saekin, "POST", "shop/collections", {"name": "later"}, ("root", "secret"))
    assert created[0] == 200
    things.id += 1
    assert things.set(b"k", b"v").status == Status.OK
    assert is_denied(documents_as(saekin, "front", "shop.things").get(b"k"), NO_ACCESS)


INSPECTIONS = ["lru_crawler metadump all", "lru_crawler mgdump all", "stats cachedump 1 0"]
INSPECTIONS += ["dump keys *", "backup", "rules status"]
INSPECTIONS += ["stats slowlog", "stats hotkeys", "stats largekeys"]
ALTERATIONS = ["flush_all", "shutdown", "verbosity 1", "cache_memlimit 32", "refresh_certs"]
ALTERATIONS += ["stats reset", "rules reload", "rules apply 1|#"]


@pytest.mark.parametrize("user", ["reader", "front", "auditor"])
def test_administration_needs_an_administrator(saekin, user):
    text, client = text_as(saekin, user), binary_as(saekin, user)
    documents, may_inspect = documents_as(saekin, user), user == "auditor"
    for command in INSPECTIONS:
        assert text.batch(command + "|").startswith(DENIED) != may_inspect, command
    for command in ALTERATIONS:
        assert text.call(command + "|").startswith(DENIED), command
    assert all(map(is_denied, client.batch([frame(Op.FLUSH), frame(Op.STAT, b"reset")])))
    assert is_denied(documents.create_scan(between()), NO_ACCESS) != may_inspect
    assert is_denied(documents.client.call(frame(Op.STAT, b"reset")), NO_ACCESS)
    assert manage(saekin, "DELETE", "shop", login=(user, "secret"))[0] == 403
    assert "entries:order" in text.stats("rules")


def test_denials_are_counted_and_logged_without_the_key(saekin):
    text_as(saekin, "front").batch("get personal|" * 500)
    assert text_as(saekin, "root").stats()["permission_denials"] == "500"
    assert 1 <= saekin.log().count('refused the user "front"') <= 5
    assert "personal" not in saekin.log()


def test_a_reload_reaches_open_connections(saekin, tmp_path):
    root, front = text_as(saekin, "root"), text_as(saekin, "front")
    (tmp_path / "rights.toml").write_text("")
    saekin.hang_up("keeping the old users")
    (tmp_path / "users").write_text("root:secret\n")
    (tmp_path / "rights.toml").write_text('\ufeff[[user]]\r\nname = "root"\r\nread_only = true')
    saekin.hang_up("the rules file has not been edited")
    assert root.call("delete k|").startswith(DENIED) and front.call("get 2002|").startswith(DENIED)


def test_both_names_of_a_sasl_user_have_its_rights(start, tmp_path):
    (tmp_path / "sasl").write_text("app@host:secret\n")
    (tmp_path / "rights.toml").write_text('[[user]]\nname = "app"\nread_only = true')
    environment = {"MEMCACHED_SASL_PWDB": str(tmp_path / "sasl")}
    server = start("-S", "--rights", tmp_path / "rights.toml", env=environment)
    for name in ("app", "app@host"):
        assert is_denied(binary_as(server, name).call(store(b"k", b"v")))

    (tmp_path / "sasl").write_text("app@host:secret\napp@admin:other\n")
    (tmp_path / "rights.toml").write_text('[[user]]\nname = "app@admin"\nadmin = true')
    server.hang_up("list them once")


def test_a_reader_leaves_the_recache_to_a_writer(saekin):
    root = text_as(saekin, "root")
    root.batch("ms k 1|v|md k I|")
    assert text_as(saekin, "reader").call("mg k|") == "HD X|"
    assert root.call("mg k|") == "HD X W|"


@pytest.mark.parametrize(
    "settings, words",
    [
        ('name = "Root"', "rights.toml:1: no user has this name"),
        ('name = "root"\n[[user]]\nname = "root"', "rights.toml:3: this user is listed twice"),
        ('name = "root"\nreadonly = true', 'has no setting "readonly"'),
        ('name = "root"\nprefixes = ["user::*"]', "leave out the *"),
        ('name = "root"\nprefixes = ' + json.dumps(["a"] * 257), "at most 256"),
        ('name = "root"\ncollections = ["users"]', "scope.collection"),
        ('name = "root"\nadmin = true\nprefixes = ["a"]', "an administrator can read every key"),
    ],
)
def test_a_mistake_in_the_file_stops_the_start(flags, settings, words):
    flags[-1].write_text("[[user]]\n" + settings)
    assert_refuses_to_start(flags, words)


def test_rights_need_a_login(flags):
    assert_refuses_to_start(flags[2:], "--rights needs users")
