"""Tests what an operator can see inside the server, and the quotas."""

import json
import re

import pytest
from couchbase_wire import Documents, manage, set_xattr
from processes import ROOT, RULES, assert_refuses_to_start, free_port, run, wait_for
from test_metrics import fetch, scrape
from test_rule_changes import apply
from wire import Op, Status, frame, store

QUOTAS = """
keep = ["free::", {prefix = "log::", quota = "10k"}]
batches = "batch::"

[[record]]
prefix = "user::"
quota = "200 KiB"
index = [{lookup = "email::", field = "/email", unique = true}]
"""


def rows_of(text, group):
    rows = {}
    for name, value in text.stats(group).items():
        row, column = name.split(":")
        rows.setdefault(row, {})[column] = value
    return list(rows.values())


def test_the_slow_log_is_bounded_and_names_the_heaviest_request(start):
    server = start("--slow-request", 1)
    text, client = server.connect_text(), server.connect()
    for _ in range(200):
        client.stats()
    client.batch([frame(Op.GET, b"none"), store(b"a b\n", b"x" * 20_000), frame(Op.FLUSH)])
    rows = rows_of(text, "slowlog")
    assert len(rows) == 128 and int(text.stats()["slow_requests"]) > 200
    heaviest = next(row for row in rows if row.get("key") == "a%20b%0A")
    assert (heaviest["command"], heaviest["collection"]) == ("set", "_default._default")
    assert text.call("stats reset|") == "RESET|" and len(rows_of(text, "slowlog")) <= 1


def test_hot_keys_come_hottest_first(text):
    for turn in range(20):
        cold = " ".join(f"cold{turn}-{number}" for number in range(1000))
        text.batch(f"get {'hot ' * 4000}{'warm ' * 1000}{cold}|")
    rows = rows_of(text, "hotkeys")
    assert [row["key"] for row in rows] == ["hot", "warm"]
    assert int(rows[0]["requests_per_second"]) > 2 * int(rows[1]["requests_per_second"])


def test_large_keys_are_found_without_any_request(client, text):
    client.batch([store(b"k%d" % size, b"x" * size) for size in range(1, 101)])
    wait_for(lambda: [row["bytes"] for row in rows_of(text, "largekeys")][-1:] == ["85"])
    client.call(frame(Op.DELETE, b"k100"))
    assert rows_of(text, "largekeys")[0]["key"] == "k99"


def test_keys_are_shown_by_no_metric_and_not_with_dash_x(start):
    port = free_port()
    text = start("-X", "--slow-request", 1, "--metrics-port", port).connect_text()
    text.batch(f"get {'personal ' * 5000}|")
    for command in ["stats slowlog", "stats hotkeys", "stats largekeys", "dump keys *", "backup"]:
        assert "-X forbids" in text.call(command + "|")
    assert "personal" not in fetch(port, "/metrics")


def test_rules_and_collections_have_their_bytes_even_after_a_restart(start, tmp_path):
    port = free_port()
    flags = ["--rules", RULES, "--data-dir", tmp_path / "data", "--collections", "shop.things"]
    server = start(*flags, "--metrics-port", port)
    client, things = server.connect(), Documents(server.connect(), "shop.things")
    client.batch([store(b"user::%d" % n, b'{"email":"%d"}' % n) for n in range(100)])
    client.batch([store(b"user::1::cart", b"tea"), store(b"order::1", b"x"), store(b"cache", b"x")])
    rules = client.stats(b"rules")
    sizes = [int(value) for name, value in rules.items() if name.startswith("bytes:")]
    assert sum(sizes) == client.stat("kept_bytes")

    for key in (b"a", b"b", b"c", b"a"):
        things.set(key, b"x" * 1000)
    things.call(Op.DELETE, b"b")
    assert manage(server, "POST", "shop/collections", {"name": "empty"})[0] == 200
    collections = client.stats(b"collections")
    items = [collections[f"items:{name}"] for name in ("_default._default", "shop.things")]
    assert items == ["103", "2"] and 2000 < int(collections["bytes:shop.things"]) < 2100
    metrics = scrape(port)
    assert metrics['saekin_collection_items{collection="shop.things"}'] == 2
    assert metrics['saekin_rule_bytes{rule="email::"}'] == int(rules["bytes:email::"]) > 4000

    server.kill()
    client = start(*flags).connect()
    assert (client.stats(b"rules"), client.stats(b"collections")) == (rules, collections)


def test_a_quota_stops_only_its_own_keys(start, tmp_path):
    (tmp_path / "rules.toml").write_text(QUOTAS)
    server = start("--rules", tmp_path / "rules.toml")
    client = server.connect()
    for prefix, quota in [(b"log::", 10 * 1024), (b"user::", 200 * 1024)]:
        values = (b'{"email":"%d","padding":"%s"}' % (n, b"x" * 200) for n in range(1000))
        replies = client.batch([store(prefix + b"%d" % n, v) for n, v in enumerate(values)])
        assert replies[-1].status == Status.NO_MEMORY and b"its quota" in replies[-1].value
        rules = client.stats(b"rules")
        used = int(rules["bytes:" + prefix.decode()]) + int(rules["bytes:email::"])
        assert int(rules["quota:" + prefix.decode()]) == quota and abs(used - quota) < 400

    assert client.set(b"user::1::child", b"x" * 999) == Status.NO_MEMORY
    client.set(b"batch::1", json.dumps({"steps": [{"set": "log::x", "text": "x" * 999}]}).encode())
    assert "quota" in json.loads(client.get(b"batch::1"))["why"]
    assert client.set(b"free::1", b"x" * 50_000) == client.set(b"user::1", b"{}") == Status.OK
    client.batch([frame(Op.DELETE, b"log::%d" % n) for n in range(5)])
    assert client.set(b"log::x", b"x" * 999) == Status.OK
    one_more = QUOTAS.replace("true}]", 'true}, {lookup = "by::", field = "/email"}]')
    assert "beyond its quota" in apply(server.connect_text(), one_more)["reason"]


def test_a_full_quota_accepts_updates_that_need_other_index_keys(start, tmp_path):
    """An email in capitals differs from its index key, so the record cannot pack that key."""
    (tmp_path / "rules.toml").write_text(QUOTAS.replace("true}]", "true, ignore_case = true}]"))
    client = start("--rules", tmp_path / "rules.toml").connect()

    def stored_count(email, users):
        profiles = (b'{"email":"%s"}' % (email % number) for number in range(users))
        replies = client.batch([store(b"user::%d" % n, each) for n, each in enumerate(profiles)])
        return sum(reply.status == Status.OK for reply in replies)

    users = stored_count(b"customer-%04d@example.com", 3000)
    assert 1000 < users < 3000
    assert stored_count(b"CUSTOMER-%04d@EXAMPLE.COM", users) == users


@pytest.mark.parametrize("quota, words", [('"100"', "a size with a unit"), ("100", "a size, such")])
def test_a_quota_needs_a_unit(tmp_path, quota, words):
    (tmp_path / "rules.toml").write_text(f'[[record]]\nprefix = "a"\nquota = {quota}')
    assert_refuses_to_start(["--check-rules", tmp_path / "rules.toml"], words)


def test_a_dump_has_every_kind_of_item_and_says_if_it_is_consistent(start):
    server = start("--rules", RULES, "--collections", "shop.things=60")
    text, things = server.connect_text(), Documents(server.connect(), "shop.things")
    text.batch("set user::1 7 0 2|{}|set user::1::a 0 0 1|x|incr seq::user 1|set k 0 0 0||")
    things.set(b"a b", b"{}")
    things.mutate(b"a b", set_xattr(b"meta", b"1"))
    heading, *items, end, _ = text.batch("dump keys *|").split("|")
    assert (heading, end) == ("COLLECTION shop.things 60", "END consistent")
    assert sorted(re.sub(r"\d{10}", "TIME", line) for line in items) == [
        "ITEM _default._default k cache 0 0 0 0",
        "ITEM _default._default seq%3A%3Auser sequence 0 0 4 0",
        "ITEM _default._default user%3A%3A1 record 7 0 2 0",
        "ITEM _default._default user%3A%3A1%3A%3Aa child 0 0 1 0",
        "ITEM shop.things a%20b kept 0 TIME 2 1",
    ]
    assert text.batch("dump values _default._default seq%3a|").endswith("|1001|END consistent|")
    assert "does not exist" in text.call("dump keys no.such|") and "usage" in text.call("dump|")

    writer = server.connect()
    writer.batch([store(b"large%d" % n, b"x" * 1_000_000) for n in range(30)])
    for change in [
        lambda: writer.set(b"user::2", b"{}"),
        lambda: manage(server, "POST", "", {"name": "scope"}),
        lambda: apply(server.connect_text(), 'batches = "b::"\n' + RULES.read_text()),
    ]:
        assert text.call("dump values _default._default large|").startswith("ITEM")
        change()
        assert text.batch("").endswith("|END changed|")


def test_only_four_backups_run_at_once(start, tmp_path):
    server = start("--data-dir", tmp_path / "data")
    server.connect().batch([store(b"large%d" % n, b"x" * 1_000_000) for n in range(30)])
    readers = [server.connect_text() for _ in range(4)]
    assert {reader.call("backup|") for reader in readers} == {"FILE MANIFEST|"}
    assert "4 backups are running" in server.connect_text().call("backup|")
    readers[0].close()
    wait_for(lambda: server.connect_text().call("backup|") == "FILE MANIFEST|")


def test_the_dashboard_uses_only_real_metrics_and_valid_queries(cluster, tmp_path):
    (tmp_path / "rules.toml").write_text(QUOTAS)
    cluster.flags = ["--rules", tmp_path / "rules.toml"]
    exported = cluster.start().get("/metrics")[1]
    panels = json.loads((ROOT / "packaging/grafana-dashboard.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    names = set(re.findall(r"saekin_\w+", " ".join(queries)))
    assert len(names) > 20 and [name for name in names if f"\n{name}" not in exported] == []

    rules = [{"record": "q", "expr": query.replace("$__rate_interval", "1m")} for query in queries]
    (tmp_path / "queries.yml").write_text(json.dumps({"groups": [{"name": "all", "rules": rules}]}))
    checked = run("promtool", "check", "rules", "--lint=none", tmp_path / "queries.yml")
    assert checked.returncode == 0, checked.stdout + checked.stderr
