"""Tests the rules as clients see them, in each protocol."""

import base64
import json
import struct

import pytest
from processes import BUILD, MIB, RULES, assert_refuses_to_start, run
from wire import DO_NOT_CREATE, Op, Status, count, frame, store, timed

LILY = '{"email":"Lily@example.com","address":{"city":"서울"}}'


@pytest.fixture
def saekin(start):
    server = start("--rules", RULES)
    assert server.connect().set(b"user::1001", LILY.encode(), flags=7) == Status.OK
    return server


def put(key, value, command="set", more=""):
    return f"{command} {key} 0 0 {len(value.encode())}{more}|{value}|"


def hit(key, value, flags=0):
    return f"VALUE {key} {flags} {len(value.encode())}|{value}|"


def codes(replies):
    return [line.split()[0] for line in replies.split("|")[:-1]]


def test_a_sequence_starts_where_declared_whatever_the_client_asks(client, text):
    assert client.get(b"seq::user") is None
    assert client.call(count(b"seq::user", delta=5, initial=7, lifetime=1)).number == 1001
    assert client.call(count(b"seq::user", delta=5, lifetime=DO_NOT_CREATE)).number == 1006
    requests = "incr seq::user 1|ma seq::user N9 T9 t v|gat 9 seq::user|mg seq::user t|"
    assert text.batch(requests) == (
        f"1007|VA 4 t-1|1008|{hit('seq::user', '1008')}END|HD t-1|"
    )


def test_a_sequence_never_goes_back(text):
    numbers = ["1000", "1001", "5000", "5000", "4999"]
    imports = "".join(put("seq::user", number) for number in numbers)
    assert text.batch(imports) == "NOT_STORED|STORED|STORED|STORED|NOT_STORED|"
    writes = [put("seq::user", "6000", command) for command in ("replace", "append")]
    writes += [put("seq::user", "6000", "cas", " 1"), put("seq::user", "6000 x")]
    writes += ["decr seq::user 1|", "incr seq::user 0|", f"incr seq::user {2**64 - 5000}|"]
    writes += ["delete seq::user|", "touch seq::user 1|", "mg seq::user T1|"]
    assert codes(text.batch("".join(writes))) == ["CLIENT_ERROR"] * len(writes)
    assert text.batch("flush_all|incr seq::user 1|") == "OK|5001|"


def test_lookups_answer_in_multigets_with_their_keys_as_sent(client, text):
    answers = {
        "email::LILY@example.com": ("1001", 0),
        "user-by-email::lily@EXAMPLE.com": (LILY, 7),
        "city::\u1109\u1165\u110b\u116e\u11af": ('{"ids":["1001"],"next":null}', 0),
        "city::부산": ('{"ids":[],"next":null}', 0),
        "keys::1001": ('{"keys":[],"next":null}', 0),
    }
    keys = [*answers, "email::nobody", "user-by-email::nobody", "keys::1", "__page::x", "user::"]
    hits = "".join(hit(key, *answer) for key, answer in answers.items())
    for command in ("get", "gat -1"):
        assert text.batch(f"{command} {' '.join(keys)}|") == hits + "END|"
    replies = client.batch(frame(Op.GETKQ, key.encode()) for key in keys)
    assert all(reply.cas != 0 for reply in replies)
    assert {
        reply.key.decode(): (reply.value.decode(), *struct.unpack("!I", reply.extras))
        for reply in replies
    } == answers
    spelled = base64.b64encode(b"email::LILY@example.com").decode()
    assert text.batch(f"mg {spelled} b k T5 t v|") == f"VA 4 k{spelled} b t-1|1001|"


def test_the_cas_of_a_follow_changes_the_email(client):
    cas = client.call(frame(Op.GET, b"user-by-email::lily@example.com")).cas
    assert client.set(b"user::1001", b'{"email":"new address"}', cas=cas) == Status.OK
    assert client.get(b"email::New Address") == b"1001"
    assert client.get(b"email::lily@example.com") is None


@pytest.mark.parametrize(
    "value, status, text_reply, meta_reply, words",
    [
        ('{"email":"lily@example.com"}', Status.NOT_STORED, "NOT_STORED", "NS", "another record"),
        ('{"email":1.5}', Status.INVALID, "CLIENT_ERROR", "CLIENT_ERROR", "must be a string"),
        (f'{{"email":"{"x" * 201}"}}', Status.TOO_LARGE, "SERVER_ERROR", "SERVER_ERROR", "200"),
    ],
)
def test_a_refusal_names_its_rule_and_keeps_the_connection(
    client, text, value, status, text_reply, meta_reply, words
):
    (reply,) = client.batch([store(b"user::2", value.encode(), Op.ADDQ)])
    assert reply.status == status
    assert reply.value.startswith(b'rule "email::": ') and words.encode() in reply.value
    replies = text.batch(put("user::2", value) + f"ms user::2 {len(value)} q|{value}|")
    assert codes(replies) == [text_reply, meta_reply]
    assert replies.count(reply.value.decode()) == (2 if "ERROR" in text_reply else 0)
    assert text.batch(put("user::2", value, more=" noreply") + "get user::2|") == "END|"
    counted = "conflicts" if status == Status.NOT_STORED else "refusals"
    assert client.stats(b"rules")[f"{counted}:email::"] == "4"


def test_the_size_limit_comes_first_then_the_usual_checks_then_the_rules(client):
    def status(request):
        return client.call(request).status

    assert status(store(b"user::1001", b"x" * 2 * MIB, Op.ADD)) == Status.TOO_LARGE
    assert status(store(b"user::1001", b"x", Op.ADD)) == Status.EXISTS
    assert status(store(b"user::1001", b"x", cas=1)) == Status.EXISTS
    assert status(store(b"user::2", b"x", Op.REPLACE)) == Status.NOT_FOUND
    assert status(store(b"user::2::child", b"x", Op.REPLACE)) == Status.NOT_FOUND
    assert status(count(b"user::2", lifetime=DO_NOT_CREATE)) == Status.NOT_FOUND
    for request in (count(b"user::2"), count(b"user::1001"), frame(Op.APPEND, b"user::1001", b" ")):
        assert status(request) == Status.INVALID


def test_an_oversized_set_leaves_a_declared_key_as_it_was(client, text):
    for key in ("user::1001", "user::1001::child", "order::1"):
        assert client.set(key.encode(), b"{}") == Status.OK
        assert client.set(key.encode(), b"x" * MIB) == Status.TOO_LARGE
        large = "x" * 2 * MIB
        replies = text.batch(put(key, large) + f"ms {key} {len(large)} MR|{large}|")
        assert codes(replies) == ["SERVER_ERROR"] * 2
        assert client.get(key.encode()) == b"{}"


def test_other_keys_under_a_records_prefix_are_invalid(client):
    for rest in (b"", b"1:", b"1:x", b"1::", b"::x", b"x" * 65, b"\xff", b"1001::\xff"):
        assert client.set(b"user::" + rest, b"{}") == Status.INVALID
        assert client.call(count(b"user::" + rest)).status == Status.INVALID
    assert client.set(b"user::" + b"x" * 64, b"{}") == Status.OK


def test_code_that_writes_its_own_lookups_keeps_working(client, text):
    own = "email::LILY@example.com"
    assert text.batch(put(own, "1001") + put(own, "1001", "add")) == "STORED|STORED|"
    assert client.call(store(own.encode(), b"2", Op.ADD)).status == Status.EXISTS
    assert text.batch("delete email::old@example.com|") == "NOT_FOUND|"

    writes = [put(own, "2"), put(own, "1001", "replace"), put("email::new", "1001", "add")]
    for key in (own, "user-by-email::lily@example.com", "city::서울", "keys::1001", "__page::x"):
        writes += [put(key, "1", "append"), f"delete {key}|", f"incr {key} 1|", f"touch {key} 1|"]
    assert codes(text.batch("".join(writes))) == ["CLIENT_ERROR"] * len(writes)
    assert client.call(timed(Op.TOUCH, 1, own.encode())).status == Status.INVALID
    assert client.call(timed(Op.GAT, 1, own.encode())).value == b"1001"


def test_children_hold_any_value_and_need_their_record(client, text):
    total = "user::1001::주문::값"
    assert text.batch(f"ma {total} N0 J5|incr {total} 2|" + put(total, "0", "append")) == (
        "HD|7|STORED|"
    )
    assert client.get(b"keys::1001").decode() == f'{{"keys":["{total}"],"next":null}}'
    assert text.batch(put("user::2::a", "v") + "ma user::2::a N0|") == "NOT_STORED|NS|"
    assert client.set(b"user::1001::" + b"s" * 101, b"v") == Status.TOO_LARGE
    assert text.batch("delete user::1001|" + put("user::1001", "{}") + f"get {total}|") == (
        "DELETED|STORED|END|"
    )


def test_without_children_such_keys_are_simply_kept(start, tmp_path):
    (tmp_path / "rules").write_text('[[record]]\nprefix = "user::"')
    text = start("--rules", tmp_path / "rules").connect_text()
    child = "user::1::" + "s" * 200
    requests = f"{put(child, 'v')}{put('user::1', '{}')}delete user::1|flush_all|get {child}|"
    assert text.batch(requests) == f"STORED|STORED|DELETED|OK|{hit(child, 'v')}END|"
    assert text.stats("rules")["entries:user::"] == "0"


def test_meta_marks_are_only_for_kept_prefixes(text):
    def marks(key):
        requests = f"mg {key} N9|ms {key} 1 E9|1|ms {key} 1 I|1|ma {key} E9|"
        return codes(text.batch(requests + f"md {key} I|md {key} x|md {key} E9|"))

    for key in ("user::1001", "user::1001::a", "seq::user", "email::lily@example.com", "city::a"):
        assert marks(key) == ["CLIENT_ERROR"] * 7
    assert marks("order::1") == ["HD"] * 7


def test_a_full_server_refuses_declared_writes_and_still_caches(start):
    server = start("--rules", RULES, "-m", 8)
    client, text = server.connect(), server.connect_text()
    value = "x" * 100_000
    replies = text.batch("".join(put(f"order::{number}", value) for number in range(80)))
    assert set(replies.split("|")) == {"STORED", "SERVER_ERROR out of memory storing object", ""}
    reply = client.call(store(b"order::more", value.encode()))
    assert (reply.status, reply.value[:15]) == (Status.NO_MEMORY, b'rule "order::":')
    assert 0.7 * 8 * MIB < client.stat("kept_bytes") <= client.stat("limit_kept_bytes")
    assert client.set(b"cached", b"v") == Status.OK


def test_statistics_are_per_rule_and_reset(client, text):
    text.batch(put("user::2", LILY) + put("user::1001::a", "v") + put("order::1", "v"))
    stats = text.stats("rules")
    assert stats == client.stats(b"rules")
    counted = {name for name, value in stats.items() if value != "0"}
    entries = {f"entries:{rule}::" for rule in ("user", "email", "city", "keys", "order")}
    entries |= {name.replace("entries:", "bytes:") for name in entries}
    assert counted == entries | {"conflicts:email::"}
    text.batch("stats reset|")
    assert {name for name, value in text.stats("rules").items() if value != "0"} == entries


def test_without_rules_no_key_is_special(start):
    client = start().connect()
    assert client.set(b"__page::x", b"v") == Status.OK
    assert client.stats(b"rules") == {}


def test_a_rules_file_is_checked_before_the_start(tmp_path):
    checked = run(BUILD / "saekin", "--check-rules", RULES)
    assert checked.returncode == 0 and "1 record, 2 indexes" in checked.stdout
    bad = tmp_path / "bad.toml"
    bad.write_text(RULES.read_text().replace("unique", "uniq"))
    for flag in ("--rules", "--check-rules"):
        assert_refuses_to_start([flag, bad], f'{bad}:16: [[record.index]] has no setting "uniq"')
    assert_refuses_to_start(["--rules", tmp_path / "missing"], "No such file")


def test_an_archaic_vowel_is_not_lost_and_half_a_surrogate_is_named(start):
    client = start("--rules", RULES).connect()
    for number, email in enumerate(["가@x", "가\u11a7@x"]):
        assert client.set(b"user::%d" % number, json.dumps({"email": email}).encode()) == Status.OK
    assert client.get("email::\u1100\u1161\u11a7@X".encode()) == b"1"
    assert b"surrogate" in client.call(store(b"user::2", rb'{"email":"\ud83d"}')).value


@pytest.mark.parametrize(
    "number, reply, next_id", [(1000, "NOT_STORED", 1001), (1041, "STORED", 1042)]
)
def test_a_sequence_can_be_added_as_a_counter_is(text, number, reply, next_id):
    add = put("seq::user", str(number), "add")
    assert text.batch(f"{add}incr seq::user 1|{add}") == f"{reply}|{next_id}|NOT_STORED|"


def test_the_log_explains_a_refusal_and_a_name_that_meets_an_array(start):
    server = start("--rules", RULES, "-v")
    client = server.connect()
    assert client.set(b"user::1", b"pickle") == Status.INVALID
    for key in b"user::1", b"user::2":
        assert client.set(key, b'{"address":[{"city":"a"}]}') == Status.OK
    assert "not a JSON object" in server.log()
    assert server.log().count('the field "/address/city" meets an array') == 1
