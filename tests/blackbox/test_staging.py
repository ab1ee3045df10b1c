"""Tests what the rules do with the changes that an SDK's transaction stages."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from couchbase_wire import MACRO, REMOVE, SET_BODY, XATTR, Documents, Extra, mutation, set_xattr
from processes import SEED, wait_for
from wire import Op, Status, store, timed

RULES = """
[[sequence]]
key = "seq::user"

[[record]]
prefix = "user::"
children = "keys::"
index = [{lookup = "email::", field = "/email", unique = true}]

[[record]]
prefix = "order::"
reference = [{field = "/user", to = "user::", on_delete = "cascade"}]
total = [{lookup = "orders"}]

[[record]]
prefix = "session::"
children = "parts::"
"""
RECORD = b"_txn:atr-1"
REFUSED = Status.INVALID


class Attempt:
    """Makes the requests of one attempt at a transaction."""

    def __init__(self, documents, name="one", milliseconds=600_000):
        self.documents, self.name, self.staged = documents, name, {}
        self.entry = b"attempts." + name.encode()
        entry = set_xattr(self.entry, b'{"st":"PENDING","exp":%d}' % milliseconds)
        start = set_xattr(self.entry + b".tst", b'"${Mutation.CAS}"', MACRO)
        while documents.mutate(RECORD, entry, start, flags=0x01).status != Status.OK:
            pass

    def stage(self, kind, key, body=None):
        operation = {"type": kind} | ({} if body is None else {"stgd": body})
        staged = {"id": {"atmpt": self.name}, "atr": {"id": RECORD.decode()}, "op": operation}
        attribute = set_xattr(b"txn", json.dumps(staged).encode())
        status = self.documents.mutate(key, attribute, flags=0x0E if kind == "insert" else 0).status
        if status in (Status.OK, 0xCD):
            self.staged[key] = kind, json.dumps(body).encode()
            return Status.OK
        return status

    def reach_commit_point(self):
        return self.documents.mutate(RECORD, mutation(0xCA, self.entry + b".st", b'"COMMITTED"', 4))

    def unstage(self, key):
        kind, body = self.staged[key]
        if kind == "insert":
            return self.documents.set(key, body, opcode=Op.ADD).status
        if kind == "remove":
            return self.documents.call(Op.DELETE, key).status
        paths = [mutation(REMOVE, b"txn", flags=XATTR), mutation(SET_BODY, b"", body)]
        return self.documents.mutate(key, *paths).status

    def undo(self, key):
        return self.documents.mutate(key, mutation(REMOVE, b"txn", flags=XATTR), flags=0x04).status


@pytest.fixture
def flags(tmp_path):
    (tmp_path / "rules.toml").write_text(RULES)
    return ["--rules", tmp_path / "rules.toml", "--data-dir", tmp_path / "data"]


@pytest.fixture
def server(start, flags):
    return start(*flags)


@pytest.fixture
def documents(server):
    documents = Documents(server.connect())
    for key, body in [(b"user::1", b'{"email":"a"}'), (b"user::2", b'{"email":"b"}')]:
        assert documents.set(key, body).status == Status.OK
    return documents


def test_staged_values_are_held_but_not_shown_even_after_a_kill(start, flags, server, documents):
    attempt = Attempt(documents)
    assert attempt.stage("replace", b"user::1", {"email": "c"}) == Status.OK
    assert attempt.stage("insert", b"user::3", {"email": "d"}) == Status.OK
    assert attempt.stage("insert", b"order::1", {"user": "2"}) == Status.OK
    assert documents.set(b"user::1", b'{"email":"e"}').status == Status.OK
    server.kill()

    server = start(*flags)
    attempt.documents = documents = Documents(server.connect())
    client = server.connect()
    assert [client.get(key) for key in (b"email::c", b"email::d", b"user::3")] == [None] * 3
    assert client.get(b"orders") == b"0" and client.stats(b"rules")["entries:user::"] == "2"
    for email in (b"c", b"d"):
        refusal = client.call(store(b"user::4", b'{"email":"%s"}' % email))
        assert b"an unfinished transaction has staged this value" in refusal.value
    assert Attempt(documents, "two").stage("replace", b"user::2", {"email": "c"}) == REFUSED
    assert [documents.call(Op.DELETE, key).status for key in (b"user::1", b"user::2")] == [4, 4]

    assert {attempt.unstage(key) for key in attempt.staged} == {Status.OK}
    assert [client.get(key) for key in (b"email::c", b"email::d", b"orders")] == [b"1", b"3", b"1"]
    assert documents.call(Op.DELETE, b"user::2").status == Status.OK


@pytest.mark.parametrize(
    "earlier, last",
    [
        ([], ("insert", b"user::3", {"email": "a"})),
        ([], ("replace", b"user::2", {"email": "a"})),
        ([], ("replace", b"user::2", ["no object"])),
        ([], ("replace", b"user::2", None)),
        ([], ("insert", b"user::", {})),
        ([], ("insert", b"order::2", {"user": "9"})),
        ([], ("insert", b"email::z", "1")),
        ([], ("insert", b"seq::user", 5)),
        ([], ("insert", b"user::1::" + b"x" * 101, 5)),
        ([], ("insert", b"session::brief::part", 5)),
        ([], ("remove", b"user::1")),
        ([("replace", b"user::1", {"email": "c"})], ("replace", b"user::2", {"email": "a"})),
        ([("insert", b"user::3", {"email": "c"})], ("insert", b"user::4", {"email": "c"})),
        ([("insert", b"user::3", {})], ("insert", b"order::2", {"user": "3"})),
        ([("insert", b"user::3", {})], ("insert", b"user::3::cart", [])),
        ([("remove", b"user::2")], ("insert", b"order::2", {"user": "2"})),
        ([("remove", b"user::2")], ("insert", b"user::2::cart", [])),
        ([("insert", b"order::2", {"user": "2"})], ("remove", b"user::2")),
        ([("insert", b"user::2::cart", [])], ("remove", b"user::2")),
        ([("remove", b"order::1")], ("remove", b"user::1")),
    ],
)
def test_what_could_fail_later_is_refused_at_staging(documents, earlier, last):
    documents.set(b"order::1", b'{"user":"1"}')
    documents.set(b"session::brief", b"{}", lifetime=1000)
    attempt = Attempt(documents)
    assert [attempt.stage(*change) for change in earlier] == [Status.OK] * len(earlier)
    assert attempt.stage(*last) in (REFUSED, Status.TOO_LARGE)
    assert [attempt.unstage(key) for key in attempt.staged] == [Status.OK] * len(earlier)


@pytest.mark.parametrize("change", [("replace", b"order::1", {}), ("remove", b"order::1")])
def test_plain_writes_cannot_take_what_a_staged_change_needs(documents, change):
    documents.set(b"session::1", b"{}")
    documents.set(b"order::1", b'{"user":"1"}')
    attempt = Attempt(documents)
    assert attempt.stage("remove", b"user::2") == Status.OK
    assert attempt.stage("insert", b"session::1::part", 1) == Status.OK
    assert attempt.stage(*change) == Status.OK

    def attempts():
        yield documents.set(b"order::2", b'{"user":"2"}')
        yield documents.client.call(timed(Op.TOUCH, 100, documents.key(b"session::1")))
        yield documents.call(Op.DELETE, b"session::1")
        yield documents.call(Op.DELETE, b"user::1")  # This would cascade to the staged order.

    assert [reply.status for reply in attempts()] == [REFUSED] * 4
    assert {attempt.undo(key) for key in attempt.staged} == {Status.OK, 0xCD}
    assert [reply.status for reply in attempts()] == [Status.OK] * 4


def test_unstaging_may_give_a_lifetime_to_the_record_of_a_staged_child(documents):
    for key in (b"session::1", b"session::1::part"):
        documents.set(key, b"{}")
    attempt = Attempt(documents)
    assert attempt.stage("replace", b"session::1", {}) == Status.OK
    assert attempt.stage("replace", b"session::1::part", 1) == Status.OK
    unstaging = mutation(REMOVE, b"txn", flags=XATTR)
    one_second = (1).to_bytes(4, "big")
    assert documents.call(Extra.MUTATE_IN, b"session::1", unstaging, one_second).status == Status.OK
    wait_for(lambda: documents.client.stats(b"rules")["entries:parts::"] == "0")


def test_a_staged_child_counts_towards_the_limit(documents):
    children = (store(documents.key(b"user::1::%d" % n), b"", Op.SETQ) for n in range(9999))
    assert documents.client.batch(children) == []
    attempt = Attempt(documents)
    assert attempt.stage("insert", b"user::1::last", 1) == Status.OK
    assert attempt.stage("insert", b"user::1::more", 1) == Status.TOO_LARGE
    assert documents.set(b"user::1::more", b"").status == Status.TOO_LARGE
    assert attempt.unstage(b"user::1::last") == Status.OK


def test_the_holds_of_a_dead_client_end_unless_it_has_committed(documents):
    committed, dead, alive = (
        Attempt(documents, name, milliseconds)
        for name, milliseconds in [("committed", 2000), ("dead", 2000), ("alive", 600_000)]
    )
    assert committed.reach_commit_point().status == Status.OK
    for number, attempt in enumerate([committed, dead, alive]):
        key = b"user::1%d" % number
        assert attempt.stage("insert", key, {"email": attempt.name}) == Status.OK
    assert dead.stage("remove", b"user::2") == Status.OK

    wait_for(lambda: documents.set(b"user::5", b'{"email":"dead"}').status == Status.OK)
    wait_for(lambda: documents.set(b"order::1", b'{"user":"2"}').status == Status.OK)
    assert dead.reach_commit_point().value == b"\0\0\xc0"
    for email in (b"committed", b"alive"):
        assert documents.set(b"user::6", b'{"email":"%s"}' % email).status == REFUSED


def test_a_full_server_still_unstages(start, flags):
    documents = Documents(start(*flags, "-m", 4).connect())
    documents.set(b"user::1", b"{}")
    attempt = Attempt(documents)
    assert attempt.stage("replace", b"user::1", {"email": [f"{n:100}" for n in range(64)]}) == 0
    for size in (10_000, 100, 0):
        keys = (b"%d.%d" % (size, number) for number in range(10_000))
        next(key for key in keys if documents.set(key, bytes(size)).status == Status.NO_MEMORY)
    assert attempt.unstage(b"user::1") == Status.OK


def test_followers_keep_the_holds(cluster, flags):
    cluster.flags = flags[:2]
    leader = cluster.start()
    attempt = Attempt(Documents(leader.connect()))
    assert attempt.stage("insert", b"user::1", {"email": "a"}) == Status.OK
    leader.kill()
    attempt.documents = Documents(cluster.leader().connect())
    assert attempt.documents.set(b"user::2", b'{"email":"a"}').status == REFUSED
    assert attempt.unstage(b"user::1") == Status.OK


def test_whatever_was_staged_can_be_unstaged_among_racing_writes(server, documents):
    def random_change(chance, keys):
        key = chance.choice(keys)
        return key, {"email": str(chance.randrange(12)), "user": str(chance.randrange(8))}

    def keys_of(ids):
        return [form % n for n in ids for form in (b"user::%d", b"order::%d", b"user::%d::cart")]

    def write_plainly(documents, chance):
        for _ in range(3000):
            key, body = random_change(chance, keys_of(range(4, 8)))
            if chance.random() < 0.3:
                documents.call(Op.DELETE, key)
            else:
                documents.set(key, json.dumps(body).encode())
        return 1

    # Each client stages keys of its own, as the SDKs' checks for conflicts would ensure.
    def transact(documents, chance, ids):
        unstaged = 0
        for _ in range(400):
            attempt = Attempt(documents, f"client{ids[0]}")
            for key, body in dict(random_change(chance, keys_of(ids)) for _ in range(3)).items():
                if documents.get(key).status == Status.NOT_FOUND:
                    attempt.stage("insert", key, body)
                else:
                    attempt.stage(*chance.choice([("replace", key, body), ("remove", key)]))
            for key in chance.sample(list(attempt.staged), len(attempt.staged)):
                assert attempt.unstage(key) == Status.OK
                unstaged += 1
        return unstaged

    jobs = [(write_plainly,), (transact, [0, 1]), (transact, [2, 3])]
    with ThreadPoolExecutor() as pool:
        runs = [
            pool.submit(job, Documents(server.connect()), random.Random(SEED + number), *more)
            for number, (job, *more) in enumerate(jobs)
        ]
    assert sum(run.result() for run in runs) > 400
