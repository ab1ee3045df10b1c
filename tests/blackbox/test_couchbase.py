"""Tests Couchbase's dialect with raw packets, and how its locks affect memcached clients."""

import base64
import hashlib
import hmac
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from couchbase_wire import (EXTENDED_ERRORS, JSON, TOKENS, Extra, hello, mutation, open_bucket,
                            patched, with_infos)
from processes import MIB, assert_refuses_to_start
from seeds import offer_seed
from wire import Op, Status, count, frame, sasl_plain, store, timed

LOCKED_CAS = 2**64 - 1
USER = {"SAEKIN_USER": "app", "SAEKIN_PASSWORD": "secret"}


def statuses(client, requests):
    return [reply.status for reply in client.batch(requests)]


def test_only_what_is_there_is_granted_and_used(saekin):
    client = saekin.connect()
    granted = client.call(hello(*range(0x22), JSON)).value
    assert list(granted[1::2]) == [3, 4, 6, 7, 8, 0x0B, 0x10, 0x11, 0x12, 0x14, 0x15, 0x17]
    assert client.call(frame(Op.GET, b"\0k")).status == 0x08
    assert client.call(frame(Extra.SELECT_BUCKET, b"other")).status == 0x24
    assert len(open_bucket(saekin, [TOKENS]).call(store(b"k", b"[]")).extras) == 16
    assert open_bucket(saekin).call(store(b"raw", b"[")).extras == b""

    for features, key, datatype in [([JSON], b"k", 1), ([JSON], b"raw", 0), ([], b"k", 0)]:
        reader = open_bucket(saekin, features)
        reader.send(frame(Op.GET, key))
        assert reader.stream.read(24)[5] == datatype


def test_a_hello_may_follow_other_requests_and_come_a_byte_at_a_time(client):
    requests = [store(b"k", b"v"), hello(EXTENDED_ERRORS), frame(Extra.SELECT_BUCKET, b"default")]
    requests += [with_infos(store(b"k", b"w"), b"\x13\x01\x00\x10\x50"), frame(Op.FLUSH)]
    for byte in b"".join(requests):
        client.send(bytes([byte]))
    assert [client.receive().status for _ in requests] == [0, 0, 0, 0, 0x83]


def test_mistakes_leave_the_connection_and_the_document(saekin):
    client = open_bucket(saekin)
    assert client.set(b"k", b"{}") == Status.OK
    upsert = mutation(0xC8, b"a", b"1")
    mistakes = [
        (frame(Op.GET, b"k" * 251), 0x04),
        (frame(Op.GET, b"k", cas=1), 0x04),
        (frame(Op.SET, b"k", b"v"), 0x04),
        (store(b"k", b"v", Op.ADD, cas=1), 0x04),
        (count(b"k", cas=1), 0x04),
        (frame(Extra.UNLOCK, b"k"), 0x04),
        (patched(store(b"k", b"v"), 5, b"\x02"), 0x04),
        (patched(store(b"k", b"v"), 6, b"\x04\x00"), 0x07),
        (store(b"k", bytes(2 * MIB)), 0x03),
        (store(b"k", bytes(MIB - 10)), 0x03),
        (frame(0xEE, b"k", b"v", b"e"), 0x81),
        (timed(Op.GATK, 0, b"k"), 0x83),
        (with_infos(store(b"k", b"v"), b"\x70"), 0x80),
        (with_infos(store(b"k", b"v"), b"\x13\x01"), 0x04),
        (with_infos(store(b"k", b"v"), b"\x11\x09"), 0xA0),
        (with_infos(frame(Op.GET, b"k"), b"\x11\x01"), 0x04),
        (frame(Extra.OBSERVE_SEQUENCE, value=bytes(8)), 0xA0),
        (frame(Extra.MUTATE_IN, b"k"), 0xCB),
        (frame(Extra.MUTATE_IN, b"k", upsert * 17), 0xCB),
        (frame(Extra.MUTATE_IN, b"k", upsert + mutation(0x04, b"")), 0xCB),
        (frame(Extra.MUTATE_IN, b"k", mutation(0xC5, b"a")), 0xCB),
        (frame(Extra.MUTATE_IN, b"k", upsert, b"\x03"), 0x04),
        (frame(Extra.MUTATE_IN, b"k", upsert, b"\x14"), 0x83),
        *((frame(Extra.MUTATE_IN, b"k", upsert[:size]), 0x04) for size in range(1, len(upsert))),
    ]
    for request, status in mistakes:
        assert client.call(request).status == status, request[:64]
    assert client.get(b"k") == b"{}"
    client.send(patched(frame(Op.GET, b"k"), 4, b"\x09"))
    assert client.receive().status == 0x04 and client.receive() is None


def test_the_answers_to_one_lookup_are_bounded(saekin):
    client = open_bucket(saekin)
    assert client.set(b"k", bytes(MIB - 100)) == Status.OK
    lookups = [frame(Extra.LOOKUP_IN, b"k", bytes(4) * copies) for copies in (2, 3)]
    assert statuses(client, lookups) == [Status.OK, Status.TOO_LARGE]


def test_quiet_forms_and_the_differences_from_memcached(saekin):
    client = open_bucket(saekin)
    quiet = [store(b"k", b"1", Op.SETQ), count(b"k", Op.INCRQ), frame(Op.GETKQ, b"missing")]
    [found] = client.batch([*quiet, frame(Op.GETKQ, b"k")])
    assert (found.key, found.value) == (b"k", b"2")
    miss = client.call(frame(Op.GETK, b"missing"))
    assert (miss.status, miss.key, miss.value) == (Status.NOT_FOUND, b"", b"")
    touched = client.call(timed(Op.TOUCH, 0, b"k"))
    assert (touched.cas, touched.extras) == (found.cas, b"")
    assert client.call(frame(Op.DELETE, b"k")).cas > found.cas


def test_a_client_without_extended_errors_gets_older_statuses(saekin):
    client = open_bucket(saekin, [])
    lock = timed(Extra.GET_AND_LOCK, 30, b"k")
    assert statuses(client, [store(b"k", b""), lock, lock, store(b"k", b"")]) == [0, 0, 0x86, 2]
    assert client.call(with_infos(store(b"j", b""), b"\x11\x02")).status == 0xA0
    assert client.receive() is None


def test_locks_bind_memcached_clients(saekin, client, text):
    assert client.set(b"k", b"1") == Status.OK
    cas = open_bucket(saekin).call(timed(Extra.GET_AND_LOCK, 30, b"k")).cas
    assert client.call(frame(Op.GET, b"k")).cas == LOCKED_CAS
    assert text.batch("gets k|mg k c|") == f"VALUE k 0 1 {LOCKED_CAS}|1|END|HD c{LOCKED_CAS}|"
    assert str(cas) not in text.batch("me k|lru_crawler metadump all|")
    facts = frame(Extra.LOOKUP_IN, b"k", b"\xc5\x04\0\x09$document")
    attributes, metadata = open_bucket(saekin).batch([facts, frame(Extra.GET_META, b"k")])
    assert b"%d" % cas not in attributes.value and b"%x" % cas not in attributes.value
    assert (attributes.status, metadata.extras[12:]) == (0, b"\xff" * 8)

    writes = [store(b"k", b"2"), store(b"k", b"2", cas=LOCKED_CAS), frame(Op.APPEND, b"k", b"2")]
    writes += [count(b"k"), frame(Op.DELETE, b"k"), timed(Op.TOUCH, 1, b"k")]
    assert statuses(client, writes) == [Status.EXISTS] * 6
    assert client.set(b"k", bytes(2 * MIB)) == Status.TOO_LARGE
    assert text.batch("set k 0 0 1|2|cas k 0 0 1 5|2|") == "NOT_STORED|EXISTS|"
    assert text.batch("ms k 1|2|ms k 1 I C5|2|md k|md k I|ma k|") == "NS|EX|EX|EX|NS|"
    refused = text.batch("delete k|incr k 1|touch k 1|gat 1 k|mg k T1|")
    assert refused == "SERVER_ERROR the item is locked|" * 5
    assert text.batch(f"cas k 0 0 1 {cas}|2|incr k 1|") == "STORED|3|"


def test_a_refused_set_does_not_remove_a_kept_document(start):
    server = start("-m", 8)
    documents, client = open_bucket(server), server.connect()
    stored = 0
    while (status := documents.set(b"k%d" % stored, bytes(50_000))) == Status.OK:
        stored += 1
    assert status == Status.NO_MEMORY
    assert client.set(b"k0", bytes(2 * MIB)) == Status.TOO_LARGE
    assert client.set(b"k1", bytes(500_000)) == Status.NO_MEMORY
    assert client.stat("curr_items") == stored


def test_an_edited_document_is_judged_afresh_after_any_other_write(saekin, client):
    documents = open_bucket(saekin)
    edit = frame(Extra.MUTATE_IN, b"k", mutation(0xC8, b"a", b"1"), b"\x01")
    whole = frame(Extra.MUTATE_IN, b"k", mutation(0xC8, b"a", b"1") + mutation(0x01, b"", b'{"'))
    for writer, spoil in [
        (client, store(b"k", b'{"')),
        (client, frame(Op.PREPEND, b"k", b'{"')),
        (documents, whole),
    ]:
        assert statuses(documents, [store(b"k", b"{}"), edit]) == [0, 0]
        assert writer.call(spoil).status == Status.OK
        assert documents.call(edit).value == b"\0\0\xc6"


def test_racing_mutations_lose_nothing(saekin):
    specs = mutation(0xCF, b"n", b"1") + mutation(0xCB, b"log", b"0")
    request = frame(Extra.MUTATE_IN, b"k", specs, b"\x01")

    def race(client):
        replies = client.batch([request] * 500)
        assert {reply.status for reply in replies} <= {0, 0x86}
        return [int(reply.value[7:]) for reply in replies if reply.status == 0]

    with ThreadPoolExecutor() as pool:
        numbers = sorted(sum(pool.map(race, [open_bucket(saekin) for _ in range(4)]), []))
    assert len(numbers) > 1000 and numbers == [*range(1, len(numbers) + 1)]
    assert json.loads(saekin.connect().get(b"k")) == {"n": len(numbers), "log": [0] * len(numbers)}


def scram(client, name, user, password, spoil=lambda message: message):
    """Logs in with SCRAM. Returns the final reply and the reply expected for a correct login."""
    mechanism, bare = b"SCRAM-" + name.upper().encode(), b"n=" + user + b",r=0x20 0xff"
    challenge = client.call(frame(Op.SASL_AUTH, mechanism, b"n,," + bare))
    assert challenge.status == 0x21
    nonce, salt, iterations = (field[2:] for field in challenge.value.split(b","))
    salted = hashlib.pbkdf2_hmac(name, password, base64.b64decode(salt), int(iterations))
    answer = spoil(b"c=biws,r=" + nonce)
    transcript = b",".join([bare, challenge.value, answer])
    key = hmac.digest(salted, b"Client Key", name)
    signature = hmac.digest(hashlib.new(name, key).digest(), transcript, name)
    proof = base64.b64encode(bytes(a ^ b for a, b in zip(key, signature)))
    verdict = hmac.digest(hmac.digest(salted, b"Server Key", name), transcript, name)
    offer_seed("scram", b"n,," + bare + b"\n" + answer + b",p=" + proof)
    reply = client.call(frame(Op.SASL_STEP, mechanism, answer + b",p=" + proof))
    return (reply.status, reply.value), (0, b"v=" + base64.b64encode(verdict))


@pytest.mark.parametrize("name", ["sha512", "sha256", "sha1"])
def test_scram_takes_any_password_of_the_user_and_nothing_else(start, tmp_path, name):
    (tmp_path / "users").write_text("app:old\napp:new\ndefault:other\n")
    client = start("-Y", tmp_path / "users").connect()
    client.call(hello(EXTENDED_ERRORS))
    for user, password in (b"app", b"old"), (b"app", b"new"), (b"default", b"other"):
        reply, expected = scram(client, name, user, password)
        assert reply == expected
    assert client.set(b"k", b"") == Status.OK  # The user "default" has the same name as the bucket.
    for attempt in [
        (b"app", b"other"),
        (b"nobody", b"old"),
        (b"app", b"old", lambda answer: answer[:-1]),
        (b"app", b"old", lambda answer: answer.replace(b"biws", b"eSws")),
    ]:
        assert scram(client, name, *attempt)[0] == (Status.AUTH_FAILURE, b"")
        assert client.call(frame(Op.GET, b"k")).status == 0x24


def test_nothing_is_served_before_a_login(start):
    client = start(env=os.environ | USER).connect()
    client.call(hello(EXTENDED_ERRORS))
    for request, status in [
        (frame(Extra.SELECT_BUCKET, b"default"), 0x24),
        (frame(Extra.CLUSTER_CONFIG), 0x24),
        (frame(Op.STAT), 0x24),
        (store(b"k", bytes(MIB)), 0x24),
        (frame(Op.SASL_STEP, b"SCRAM-SHA1", b"c=biws,r=x,p=AAAA"), 0x20),
        (frame(Op.SASL_AUTH, b"SCRAM-SHA1", b"n,,n=a=b,r=x"), 0x20),
        (frame(Op.SASL_AUTH, b"PLAIN", bytes(5000)), 0x03),
        (sasl_plain(b"app", b"secret"), 0),
        (frame(Extra.SELECT_BUCKET, b"default"), 0),
    ]:
        assert client.call(request).status == status


@pytest.mark.parametrize(
    "flags, words", [(["--bucket", "a b"], "bucket's name"), (["--advertise-port", 0], "65535")]
)
def test_bad_options_are_named(flags, words):
    assert_refuses_to_start(flags, words)
