"""Tests saekin-cli's export, the import of an export, and copy."""

import json
import signal
import subprocess
import time

from couchbase_wire import Documents, manage, open_bucket, set_xattr
from processes import RULES, SHOP_RULES, wait_for
from tool import INCONSISTENT, MISTAKE, REFUSED, cli, command_for, exported
from wire import Op, Status, count, frame, store

STAFF_RULES = """
[[record]]
collection = "firm.staff"

[[record.reference]]
field = "/partner"
to = "firm.staff"

[[record.index]]
lookup = "email::"
field = "/email"
unique = true
"""
ODD_VALUES = [b"", b" 1", b"{}\n", b'"text"', b"\xff\0", b"1.50", b'"\\ud83d"', b"a\0\x1b"]
ODD_VALUES += [b"[" * depth + b"]" * depth for depth in (1022, 1023, 1024)]


def store_all(client, requests):
    assert {reply.status for reply in client.batch(requests)} == {Status.OK}


def fill_shop(server):
    client = server.connect()
    requests = [count(b"seq::customer", delta=1), count(b"seq::customer", delta=900)]
    for customer in range(1001, 1201):
        order = {"customer": customer, "amount": 5, "placed": 1, "status": "paid"}
        requests += [
            store(b"%d" % customer, b'{ "email": "%d@x" }' % customer, flags=customer),
            store(f"{customer}::메모".encode(), b"\x80pickle", lifetime=5000),
            store(b"order::%d" % customer, json.dumps(order).encode()),
        ]
    requests += [store(b"odd%d" % at, value) for at, value in enumerate(ODD_VALUES)]
    requests += [store(b"\xff \r\n", b"v", flags=2**32 - 1), store(b"stock::a", b"1")]
    store_all(client, requests)
    store_all(open_bucket(server), [store(b"by an SDK", b"{}")])
    manage(server, "POST", "", {"name": "a%b"})
    for name, max_ttl in ("empty", 0), ("carts", 9000):
        form = {"name": name, "maxTTL": max_ttl}
        assert manage(server, "POST", "a%25b/collections", form)[0] == 200
    assert Documents(server.connect(), "a%b.carts").set(b"1001", b"cart").status == Status.OK


def test_an_export_an_import_and_a_second_export_are_equal(start, tmp_path):
    source, target = start("--rules", SHOP_RULES), start("--rules", SHOP_RULES)
    fill_shop(source)
    path = tmp_path / "all.jsonl"
    cli(source, "export", path)
    first = sorted(path.read_bytes().splitlines())
    assert len(first) == 620 and path.stat().st_mode & 0o077 == 0

    assert "616 to write, 0 refused" in cli(target, "import", path, "--dry-run").text
    assert len(exported(target)) == 2
    for _ in range(2):
        assert "616 stored, 0 refused" in cli(target, "import", path).text
        assert exported(target) == first
    client = target.connect()
    assert [client.get(b"odd%d" % at) for at in range(len(ODD_VALUES))] == ODD_VALUES
    assert client.get("1001::주문::값".encode()) == b"5"
    assert cli(target, "incr", "seq::customer").text == "1902\n"
    assert "1 left as they were" in cli(target, "import", "-", stdin=path.read_bytes()).text
    assert len(exported(source, "--prefix", "order::", "-c", "_default._default")) == 202


def test_records_that_refer_to_each_other_are_imported(start, tmp_path):
    (tmp_path / "rules").write_text(STAFF_RULES)
    source, target = (start("--rules", tmp_path / "rules") for _ in range(2))
    staff = Documents(source.connect(), "firm.staff")
    for value in b"{}", b'{"partner":"%d"}':
        for number in range(300):
            partner = value % ((number + 1) % 300) if b"%" in value else value
            assert staff.set(b"%d" % number, partner).status == Status.OK
    cli(target, "import", "-", stdin=cli(source, "export").raw)
    assert exported(target) == exported(source)

    rows = b"id,partner,email\na,b,\nb,c,\nc,,x\nd,nobody,\ne,,x\n"
    flags = "--key %id% --format csv -c firm.staff".split()
    result = cli(target, "import", "-", *flags, stdin=rows, code=REFUSED)
    assert "3 stored, 2 refused" in result.text
    assert [line[:10] for line in result.errors.splitlines()] == ["line 5: d:", "line 6: e:"]


def test_a_broken_export_changes_nothing_and_a_bad_line_is_named(saekin, client):
    header, item = b'{"saekin_export":1,"whole":true}\n', b'{"key":"k","value":1}\n'
    for lines, words in [
        (header + item, "cut short"),
        (header.replace(b"1", b"2") + item, "newer"),
        (b'{"id":1}\n' + item, "give --key"),
        (item + b'{"key":"k","value":1,"collection":"no.such"}', "no collection no.such"),
        (b"", "empty"),
    ]:
        assert words in cli(saekin, "import", "-", stdin=lines, code=MISTAKE).errors
    assert client.get(b"k") is None

    bad = [b"{", b'{"key":"a","text":"","ttl":1}', b'{"key":"a","base64":"?"}', item.strip()]
    bad += [b'{"key":"a","text":"","flags":-1}', b'{"key":"","value":1}']
    lines = item + b"\n".join([*bad, b'{"key":"old","value":1,"expires":9}'])
    result = cli(saekin, "import", "-", stdin=lines, code=REFUSED)
    assert result.text == "1 stored, 1 expired, 6 refused\n"
    assert [line.split(":")[0] for line in result.errors.splitlines()] == [
        f"line {number}" for number in range(2, 8)
    ]


def test_an_export_says_what_it_lacks(start):
    server = start("--rules", RULES)
    client = server.connect()
    store_all(client, [store(b"order::%d" % number, b"x" * 500_000) for number in range(60)])
    assert Documents(server.connect()).mutate(b"order::1", set_xattr(b"a", b"1")).status == 0
    pipe = subprocess.PIPE
    with subprocess.Popen(command_for(server, "export"), stdout=pipe, stderr=pipe) as running:
        # The pipe and the socket cannot hold the rest, so the dump is still running.
        running.stdout.read(1_000_000)
        assert client.set(b"user::1", b"{}") == Status.OK
        trailer = running.stdout.read().splitlines()[-1]
        errors = running.stderr.read().decode()
    assert running.returncode == INCONSISTENT and json.loads(trailer)["end"] == "changed"
    assert "not consistent" in errors and "1 of them had extended attributes" in errors


def test_a_failed_export_leaves_the_last_one(start, saekin, tmp_path):
    folder = tmp_path / "exports"
    folder.mkdir()
    (folder / "all").write_text("good")
    cli(start("-X"), "export", folder / "all", code=REFUSED)
    command = command_for(saekin, "export", folder / "all")
    with saekin.frozen(), subprocess.Popen(command) as running:
        wait_for(lambda: len(list(folder.iterdir())) == 2)
        running.terminate()
    assert running.returncode == -signal.SIGTERM
    assert [path.read_text() for path in folder.iterdir()] == ["good"]


def test_copy_moves_in_from_memcached(start, memcached):
    source, server = memcached.connect(), start("--rules", RULES)
    requests = [store(b"k%d" % number, b"%d" % number, flags=number) for number in range(1000)]
    requests += [store(b"a b\xff", b"\r\nEND\r\n", flags=3, lifetime=5000)]
    requests += [store(b"user::2000::cart", b"tea"), store(b"user::2000", b"{}")]
    store_all(source, requests)
    client = server.connect()
    client.set(b"k1", b"newer")
    address = f"127.0.0.1:{memcached.port}"
    assert "1002 stored, 1 left as they were, 0 refused" in cli(server, "copy", address).text
    assert [client.get(key) for key in (b"k1", b"k999", b"user::2000::cart")] == [
        b"newer",
        b"999",
        b"tea",
    ]
    assert client.call(frame(Op.GET, b"k999")).extras == (999).to_bytes(4, "big")
    assert cli(server, "incr", "seq::user").text == "2001\n"
    [odd] = [item for item in map(json.loads, exported(server)) if "key_base64" in item]
    assert (odd["text"], odd["flags"], odd["kind"]) == ("\r\nEND\r\n", 3, "cache")
    assert 4000 < odd["expires"] - time.time() < 6000

    source.set(b"user::3", b"not JSON")
    assert "user::3: " in cli(server, "copy", address, "--replace", code=REFUSED).errors
    assert client.get(b"k1") == b"1"


def test_copy_logs_in_to_the_source(saekin, start_memcached, tmp_path):
    (tmp_path / "users").write_text("old:secret\n")
    (tmp_path / "password").write_text("secret\n")
    source = start_memcached("-Y", tmp_path / "users")
    text = source.connect_text()
    assert [text.call("set x 0 0 10|old secret|"), text.call("set k 0 0 1|v|")] == ["STORED|"] * 2
    login = "--from-user", "old", "--from-password-file", tmp_path / "password"
    assert "1 stored" in cli(saekin, "copy", f"localhost:{source.port}", *login).text
