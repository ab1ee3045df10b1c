"""The Python SDK's side of test_sdks.py, which explains the modes."""

import os
import re
import select
import sys
import time
from contextlib import contextmanager
from datetime import timedelta

from couchbase import exceptions as errors
from couchbase import search
from couchbase import subdocument as paths
from couchbase.auth import PasswordAuthenticator
from couchbase.cluster import Cluster
from couchbase.diagnostics import ServiceType
from couchbase.durability import (
    ClientDurability, DurabilityLevel, PersistToExtended, ReplicateTo, ServerDurability
)
from couchbase.kv_range_scan import PrefixScan, RangeScan, SamplingScan, ScanTerm
from couchbase.management.collections import CreateCollectionSettings, UpdateCollectionSettings
from couchbase.options import (
    ClusterOptions, DeltaValue, SignedInt64, TransactionConfig, WaitUntilReadyOptions
)


def seconds(count):
    return timedelta(seconds=count)


@contextmanager
def fails(error):
    try:
        yield
    except error:
        return
    raise AssertionError(f"no {error}")


def assert_lifetime(collection, key, expected):
    expiry = collection.get(key, with_expiry=True).expiry_time
    assert abs(expiry.timestamp() - time.time() - expected) < 60


def ready():
    key_value = WaitUntilReadyOptions(service_types=[ServiceType.KeyValue])
    cluster.wait_until_ready(seconds(10), key_value)


def documents():
    cas = things.insert("d", {"name": "민지", "age": 1}).cas
    with fails(errors.DocumentExistsException):
        things.insert("d", {})
    things.replace("d", {"name": "민지", "age": 2}, cas=cas)
    with fails(errors.CasMismatchException):
        things.remove("d", cas=cas)
    assert things.get("d", project=["age"]).value == {"age": 2}
    things.remove("d")
    assert not things.exists("d").exists


def counters():
    binary = things.binary()
    binary.increment("n", initial=SignedInt64(10))
    assert binary.decrement("n", delta=DeltaValue(3)).content == 7
    binary.append("n", b"0")
    binary.prepend("n", b"1")
    assert things.get("n").value == 170


def expiry():
    things.upsert("e", {}, expiry=seconds(1000))
    things.upsert("e", {"a": 1}, preserve_expiry=True)
    assert_lifetime(things, "e", 1000)
    things.touch("e", seconds(2000))
    things.get_and_touch("e", seconds(3000))
    assert_lifetime(things, "e", 3000)


def locks():
    things.upsert("l", {})
    cas = things.get_and_lock("l", seconds(10)).cas
    with fails(errors.CouchbaseException):
        things.upsert("l", {}, timeout=seconds(0.3))
    things.unlock("l", cas)
    things.upsert("l", {})


def durability():
    for level in ["MAJORITY", "MAJORITY_AND_PERSIST_TO_ACTIVE", "PERSIST_TO_MAJORITY"]:
        things.upsert("safe", level, durability=ServerDurability(DurabilityLevel[level]))
    polled = ClientDurability(ReplicateTo.NONE, PersistToExtended.ACTIVE)
    things.upsert("safe", "polled", durability=polled)
    assert things.get_any_replica("safe").value == "polled"


def subdocuments():
    changes = [paths.array_append("a.tags", "x"), paths.increment("n", 2)]
    things.mutate_in("s", changes, store_semantics=paths.StoreSemantics.UPSERT)
    with fails(errors.PathNotFoundException):
        things.mutate_in("s", [paths.remove("n"), paths.remove("z")])
    found = things.lookup_in("s", [paths.count("a.tags"), paths.get("n")]).content_as[int]
    assert (found(0), found(1)) == (1, 2)


def attributes():
    things.upsert("x", {"a": 1})
    by = paths.upsert("audit.by", "lily", xattr=True, create_parents=True)
    things.mutate_in("x", [by, paths.upsert("audit.cas", paths.MutationMacro.cas(), xattr=True)])
    things.upsert("x", {"a": 2})
    audit = things.lookup_in("x", [paths.get("audit", xattr=True)]).content_as[dict](0)
    assert audit["by"] == "lily" and re.fullmatch("0x[0-9a-f]{16}", audit["cas"])
    assert things.get("x").value == {"a": 2}


def collections():
    manager = bucket.collections()
    manager.create_scope("made")
    with fails(errors.ScopeAlreadyExistsException):
        manager.create_scope("made")
    manager.create_collection("made", "brief", CreateCollectionSettings(max_expiry=seconds(500)))
    with fails(errors.CollectionAlreadyExistsException):
        manager.create_collection("made", "brief")
    brief = bucket.scope("made").collection("brief")
    brief.upsert("own", {})
    assert_lifetime(brief, "own", 500)
    assert not things.exists("own").exists

    manager.update_collection("made", "brief", UpdateCollectionSettings(max_expiry=seconds(900)))
    [scope] = [scope for scope in manager.get_all_scopes() if scope.name == "made"]
    assert [(each.name, each.max_expiry) for each in scope.collections] == [("brief", seconds(900))]
    manager.drop_collection("made", "brief")
    with fails(errors.CollectionNotFoundException):
        manager.drop_collection("made", "brief")
    manager.create_collection("made", "brief")
    with fails(errors.DocumentNotFoundException):
        brief.get("own")
    manager.drop_scope("made")
    with fails(errors.ScopeNotFoundException):
        manager.drop_scope("made")


def scans():
    keys = [f"scan::{number}" for number in range(100, 220)]
    for key in keys:
        things.upsert(key, {"key": key})
    assert [found.content_as[dict]["key"] for found in things.scan(PrefixScan("scan::"))] == keys
    part = RangeScan(ScanTerm(keys[3]), ScanTerm(keys[6], True))
    assert [found.id for found in things.scan(part, ids_only=True)] == keys[3:6]
    assert len(list(things.scan(SamplingScan(7)))) == 7
    assert list(things.scan(PrefixScan("nothing"))) == []


def transactions():
    def assert_unchanged():
        assert not things.exists("added").exists
        assert things.get("changed").value == things.get("removed").value == {"n": 1}

    def change(attempt):
        attempt.insert(things, "added", {"n": 1})
        attempt.replace(attempt.get(things, "changed"), {"n": 2})
        attempt.remove(attempt.get(things, "removed"))
        assert_unchanged()

    def roll_back(attempt):
        change(attempt)
        raise ValueError("roll back")

    things.upsert("changed", {"n": 1})
    things.upsert("removed", {"n": 1})
    with fails(errors.TransactionFailed):
        cluster.transactions.run(roll_back)
    assert_unchanged()
    assert cluster.transactions.run(change).unstaging_complete
    assert (things.get("added").value, things.get("changed").value) == ({"n": 1}, {"n": 2})
    assert not things.exists("removed").exists


def rules():
    def take_an_email(attempt):
        attempt.insert(users, "mina", {"email": "mina@x"})
        attempt.insert(users, "copy", {"email": "lily@x"})

    def change_emails(attempt):
        attempt.insert(users, "mina", {"email": "mina@x"})
        attempt.replace(attempt.get(users, "lily"), {"email": "new@x"})
        assert not users.exists("email::mina@x").exists
        with fails(errors.DocumentExistsException):
            users.insert("copy", {"email": "new@x"})

    users.insert("lily", {"email": "Lily@x"})
    with fails(errors.DocumentExistsException):
        users.insert("copy", {"email": "lily@x"})
    assert users.get("email::lily@x").value == "lily"
    with fails(errors.TransactionFailed):
        cluster.transactions.run(take_an_email)
    assert not users.exists("mina").exists
    cluster.transactions.run(change_emails)
    assert (users.get("email::mina@x").value, users.get("email::new@x").value) == ("mina", "lily")


def services():
    with fails(errors.ServiceUnavailableException):
        cluster.query("SELECT 1").execute()
    with fails(errors.ServiceUnavailableException):
        list(cluster.search_query("index", search.MatchAllQuery()))
    with fails(errors.ServiceUnavailableException):
        list(cluster.analytics_query("SELECT 1"))


def transfer():
    sums = []

    def move_one(attempt):
        source, target = attempt.get(things, "from"), attempt.get(things, "to")
        balances = [account.content_as[dict]["balance"] for account in (source, target)]
        sums.append(sum(balances))
        attempt.replace(source, {"balance": balances[0] - 1})
        attempt.replace(target, {"balance": balances[1] + 1})

    cluster.transactions.run(move_one)
    print("sum", sums[-1], flush=True)


def stage_and_wait(attempt):
    attempt.insert(users, "Python", {"email": "Python"})
    print("staged", flush=True)
    sys.stdin.read()


mode = sys.argv[1]
brief_limits = {"timeout": seconds(2), "cleanup_window": seconds(2)} if mode == "transfer" else {}
login = PasswordAuthenticator("app", "secret", cert_path=os.environ.get("CA_FILE"))
options = ClusterOptions(login, transaction_config=TransactionConfig(**brief_limits))
cluster = Cluster(os.environ["ADDRESS"], options)
cluster.wait_until_ready(seconds(10))
bucket = cluster.bucket("default")
things, users = (bucket.scope("shop").collection(name) for name in ("things", "users"))
things.exists("opens the bucket")
print("connected", flush=True)

if mode == "abandon":
    cluster.transactions.run(stage_and_wait)
while mode == "transfer" and not select.select([sys.stdin], [], [], 0)[0]:
    try:
        transfer()
    except errors.CouchbaseException as error:
        print(type(error).__name__, file=sys.stderr)
sys.stdin.read()
if mode == "features":
    for feature in [ready, documents, counters, expiry, locks, durability, subdocuments,
                    attributes, collections, scans, transactions, rules, services]:
        feature()
        print("passed", feature.__name__, flush=True)
cluster.close()
