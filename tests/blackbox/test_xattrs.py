"""Tests extended attributes, macros and tombstones."""

import time

import pytest
from couchbase_wire import (
    CREATES_TOMBSTONE, GET_PATH, MACRO, MAY_CREATE, MUST_CREATE, REMOVE, REMOVE_BODY,
    SEES_TOMBSTONE, SET_BODY, UPSERT, XATTR, Documents, Extra, lookup, mutation, set_xattr
)
from processes import MIB
from wire import Op, Status, count, timed

ON_TOMBSTONE = 0xCD
AS_TOMBSTONE = MUST_CREATE | SEES_TOMBSTONE | CREATES_TOMBSTONE


@pytest.fixture
def documents(saekin):
    return Documents(saekin.connect())


@pytest.mark.parametrize("size", [1, 600, 10_000])
def test_attributes_outlive_every_write_and_a_kill(start, tmp_path, size):
    server = start("--data-dir", tmp_path / "data")
    documents, text = Documents(server.connect()), server.connect_text()
    documents.set(b"k", b"not JSON")
    assert documents.mutate(b"k", set_xattr(b"a.b", b'"%s"' % (b"x" * size))).status == Status.OK
    assert text.batch("set k 0 0 1|7|incr k 1|") == "STORED|8|"
    documents.set(b"k", b"1" * size)
    server.take_snapshot()
    documents.call(Op.APPEND, b"k", b"2")
    documents.client.call(timed(Op.TOUCH, 1000, documents.key(b"k")))
    documents.mutate(b"staged", set_xattr(b"a", b"1"), flags=AS_TOMBSTONE)
    assert text.call("delete staged|") == "NOT_FOUND|"
    server.kill()

    documents = Documents(start("--data-dir", tmp_path / "data").connect())
    assert documents.get(b"k").value == b"1" * size + b"2"
    assert documents.xattr(b"k", b"a") == {"b": "x" * size}
    assert documents.xattr(b"staged", b"a") == 1 and documents.get(b"staged").status == 1


def test_memory_is_paid_only_while_there_are_attributes(documents):
    documents.set(b"k", b"{}")
    plain_bytes = documents.client.stat("bytes")
    documents.mutate(b"k", set_xattr(b"a", b"1"))
    assert documents.client.stat("bytes") == plain_bytes + 8 + 5 + len("a1")
    documents.mutate(b"k", mutation(REMOVE, b"a", flags=XATTR))
    assert documents.client.stat("bytes") == plain_bytes


def test_macros(documents):
    before = documents.set(b"k", b"{}", flags=7)
    names = [b"Mutation.CAS", b"Mutation.seqno", b"Mutation.value_crc32c", b"$document.CAS"]
    macros = [set_xattr(b"m.%d" % n, b'"${%s}"' % name, MACRO) for n, name in enumerate(names)]
    macros += [set_xattr(b"m.flags", b'"${$document.flags}"', MACRO)]
    literal = set_xattr(b"m.text", b'"${Mutation.CAS}"')
    cas = documents.mutate(b"k", *macros, literal, mutation(SET_BODY, b"", b"123456789")).cas
    assert documents.xattr(b"k", b"m") == {
        "0": "0x" + cas.to_bytes(8, "little").hex(), "1": f"{cas:#018x}", "2": "0xe3069283",
        "3": f"{before.cas:#018x}", "flags": 7, "text": "${Mutation.CAS}",
    }
    assert documents.get(b"k").cas == cas and documents.xattr(b"k", b"$XTOC") == ["m"]
    assert abs(int(documents.xattr(b"k", b"$vbucket.HLC")["now"]) - time.time()) < 60


@pytest.mark.parametrize(
    "paths, status, value",
    [
        ([set_xattr(b"sixteen_letters_", b"1")], 0x87, None),
        ([set_xattr(b"-a", b"1")], 0x87, None),
        ([set_xattr(b"", b"{}")], 0x87, None),
        ([set_xattr(b"[0]", b"1")], 0x87, None),
        ([set_xattr(b"a", b'"${Other}"', MACRO)], 0xD0, None),
        ([mutation(UPSERT, b"a", b'"${Mutation.CAS}"', MACRO)], 0xCE, None),
        ([set_xattr(b"a", b'"${$document.other}"', MACRO)], 0xCC, b"\0\0\xd5"),
        ([set_xattr(b"$XTOC", b"1")], 0xCC, b"\0\0\xd2"),
        ([set_xattr(b"a", b"text")], 0xCC, b"\0\0\xc5"),
        ([set_xattr(b"a", b"1"), mutation(REMOVE, b"missing")], 0xCC, b"\1\0\xc0"),
        ([set_xattr(b"a", b'"%s"' % (b"x" * (MIB - 50)))], Status.TOO_LARGE, None),
    ],
)
def test_a_refused_edit_changes_nothing(documents, paths, status, value):
    cas = documents.set(b"k", b"{}").cas
    reply = documents.mutate(b"k", *paths)
    assert reply.status == status and value in (None, reply.value)
    assert documents.get(b"k").cas == cas


def test_the_number_of_attributes_is_limited(documents):
    edits = (documents.mutate(b"k", set_xattr(b"a%d" % n, b"1"), flags=1) for n in range(257))
    assert [reply.status for reply in edits] == [Status.OK] * 256 + [Status.TOO_LARGE]


@pytest.mark.parametrize(
    "flags, on_nothing, on_tombstone, on_document",
    [
        (0, 1, 1, 0),
        (MAY_CREATE, 0, 0, 0),
        (MUST_CREATE, 0, 0, 2),
        (SEES_TOMBSTONE, 1, ON_TOMBSTONE, 0),
        (SEES_TOMBSTONE | CREATES_TOMBSTONE, 1, ON_TOMBSTONE, 0),
        (AS_TOMBSTONE, ON_TOMBSTONE, 2, 2),
    ],
)
def test_what_each_edit_sees(documents, flags, on_nothing, on_tombstone, on_document):
    documents.mutate(b"tombstone", set_xattr(b"old", b"1"), flags=AS_TOMBSTONE)
    documents.set(b"document", b"{}")
    keys = [b"nothing", b"tombstone", b"document"]
    statuses = [documents.mutate(key, set_xattr(b"a", b"1"), flags=flags).status for key in keys]
    assert statuses == [on_nothing, on_tombstone, on_document]
    assert (documents.xattr(b"tombstone", b"old") is None) == (on_tombstone == 0)


def test_no_other_command_sees_a_tombstone(documents, text):
    created = documents.mutate(b"k", set_xattr(b"a", b"1"), flags=AS_TOMBSTONE)
    misses = text.batch("get k|touch k 5|incr k 1|append k 0 0 1|x|lru_crawler mgdump all|")
    assert misses == "END|NOT_FOUND|NOT_FOUND|NOT_STORED|OK|EN|"
    assert documents.call(Extra.LOOKUP_IN, b"k", lookup(GET_PATH, b"a", XATTR)).status == 1
    assert documents.xattr(b"k", b"$document.deleted") is True
    assert documents.mutate(b"k", mutation(UPSERT, b"a", b"1"), flags=4).status == 0xD7
    assert documents.mutate(b"k", set_xattr(b"a", b"2"), flags=4, cas=created.cas + 1).status == 2

    assert documents.client.call(count(documents.key(b"k"))).status == Status.OK
    assert documents.xattr(b"k", b"$XTOC") == []


@pytest.mark.parametrize("by_path", [False, True])
def test_a_delete_keeps_only_system_attributes(documents, by_path):
    documents.mutate(b"k", set_xattr(b"_sync", b"1"), set_xattr(b"own", b"1"), flags=MAY_CREATE)
    if by_path:
        removal = documents.mutate(b"k", set_xattr(b"_sync", b"1"), mutation(REMOVE_BODY, b""))
    else:
        removal = documents.call(Op.DELETE, b"k")
    assert (removal.status, documents.get(b"k").status) == (Status.OK, Status.NOT_FOUND)
    assert documents.xattr(b"k", b"$XTOC") == ["_sync"]

    last = mutation(REMOVE, b"_sync", flags=XATTR)
    assert documents.mutate(b"k", last, flags=4, cas=removal.cas).status == ON_TOMBSTONE
    assert documents.client.stat("curr_items") == 0
