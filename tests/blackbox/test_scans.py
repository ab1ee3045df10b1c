"""Tests range and sampling scans."""

import random

import pytest
from couchbase_wire import Documents, Extra, between, manage, patched, set_xattr
from processes import SEED, wait_for
from wire import Op, Status, frame, store

HAS_MORE, BUSY = 0xA6, 0x85


@pytest.fixture
def documents(start):
    return Documents(start("--collections", "a.x", "-m", 256).connect(), "a.x")


def fill(documents, keys):
    assert documents.client.batch(store(documents.key(key), b"1", Op.SETQ) for key in keys) == []


def test_bounds_compare_as_unsigned_bytes(documents):
    keys = [b"\0", b"a", b"a\0", b"ab", b"b", b"\xfe"]
    fill(documents, keys)
    documents.client.call(store(b"\0aa", b"in the default collection"))
    documents.mutate(b"ac", set_xattr(b"a", b"1"), flags=0x0E)
    assert documents.scan(between()) == keys
    assert documents.scan(between(b"a", b"b")) == keys[1:5]
    assert documents.scan(between(b"a", b"b", "excl_start", "excl_end")) == keys[2:4]
    assert documents.scan(between(b"c", b"d")) == []
    assert documents.create_scan(between(b"b", b"a")).status == Status.NOT_FOUND


def test_a_scan_with_a_small_window_takes_several_passes(documents):
    chance = random.Random(SEED)
    keys = sorted(chance.randbytes(200) for _ in range(20_000))
    fill(documents, keys)
    others = [documents.create_scan(between()).value for _ in range(127)]
    for scan_id in others:  # Each claims half of the memory that is left.
        reply = documents.continue_scan(scan_id)
        assert (reply.status, reply.value) == (HAS_MORE, b"")  # The turn has ended first.

    assert documents.scan(between(end=b"\xff" * 250)) == keys


def test_open_scans_are_limited_and_an_idle_one_gives_way(documents):
    cancelled, *_ = (documents.create_scan(between()).value for _ in range(128))
    assert documents.create_scan(between()).status == BUSY
    cancel = frame(Extra.CANCEL_SCAN, extras=cancelled)
    assert [documents.client.call(cancel).status for _ in range(2)] == [0, Status.NOT_FOUND]
    assert [documents.create_scan(between()).status for _ in range(2)] == [Status.OK, BUSY]
    wait_for(lambda: documents.create_scan(between()).status == Status.OK)


def test_a_seed_chooses_the_sample(documents):
    fill(documents, (b"%d" % number for number in range(500)))
    first, again, other, everything = (
        documents.scan({"sampling": {"samples": samples, "seed": seed}})
        for samples, seed in [(20, 2**64 - 1), (20, 2**64 - 1), (20, 1), (1000, 1)]
    )
    assert first == again != other and len(set(first)) == 20 and len(set(everything)) == 500


def test_a_scan_skips_what_has_gone_and_ends_with_its_collection(saekin):
    manage(saekin, "POST", "_default/collections", {"name": "x"})
    documents = Documents(saekin.connect(), "_default.x")
    fill(documents, [b"a", b"b", b"c", b"d"])
    scan_id = documents.create_scan(between()).value
    while not (reply := documents.continue_scan(scan_id, items=1)).value:
        pass
    documents.call(Op.DELETE, b"b")
    assert (reply.value, documents.continue_scan(scan_id, items=1).value) == (b"\1a", b"\1c")
    manage(saekin, "DELETE", "_default/collections/x")
    replies = documents.continue_scan(scan_id), documents.create_scan(between())
    assert [reply.status for reply in replies] == [0x88, 0x88]


@pytest.mark.parametrize(
    "terms, status",
    [
        ({}, 4),
        ({"range": {"start": "", "excl_start": "", "end": ""}}, 4),
        ({"range": {"start": "!", "end": 5}}, 4),
        (between(end=bytes(251)), 4),
        (between() | {"collection": "x"}, 4),
        (between() | {"padding": " " * 5000}, 4),
        (between() | {"snapshot_requirements": {"vb_uuid": "1", "seqno": 1}}, 0xA8),
    ],
)
def test_bad_terms_are_refused(documents, terms, status):
    assert documents.create_scan(terms).status == status


def test_only_the_first_vbucket_has_keys(documents):
    request = frame(Extra.CREATE_SCAN, value=b'{"sampling": {"samples": 1}}')
    assert documents.client.call(patched(request, 6, b"\0\1")).status == Status.NOT_FOUND


def test_the_flag_that_forbids_listings_forbids_scans(start):
    assert Documents(start("-X").connect()).create_scan(between()).status == 0x83
