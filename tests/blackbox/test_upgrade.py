"""Opens data folders that an earlier Saekin wrote, and checks that nothing is lost.

Never rewrite these fixtures. A new format gets fixtures of its own beside them.
"""

import json
import os
import random
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest
from answers import SEQUENCE, read_documents, read_items, read_values
from couchbase_wire import manage
from processes import BUILD, ROOT, SEED, run, wait_for
from wire import Op, Status, count, frame, store

FORMAT_1 = ROOT / "tests/fixtures/format-1"
FORMAT_2 = ROOT / "tests/fixtures/format-2"
KILLED_STARTS = int(os.environ.get("SAEKIN_TEST_KILLS", 20))


@pytest.fixture(params=["stopped", "killed-in-snapshot"])
def original(request):
    return FORMAT_1 / request.param


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "data")


@pytest.fixture
def expected(original):
    return json.loads((original / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture
def serve(start, original):
    return lambda folder: start("--data-dir", folder, "--rules", original / "rules.toml")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def versions_in(folder):
    files = [*folder.glob("*.journal"), *folder.glob("*.snapshot")]
    return {int.from_bytes(path.read_bytes()[8:12], "little") for path in files}


def assert_whole(server, expected):
    """Checks that the server holds all the expected data, without writing anything."""
    assert read_items(server) == expected["items"]
    assert read_values(server, expected["lookups"]) == expected["lookups"]
    assert read_values(server, expected["misses"]) == dict.fromkeys(expected["misses"])
    assert int(server.connect().get(SEQUENCE)) >= expected["next_id"] - 1


def assert_whole_and_writable(server, expected):
    """Checks the data, the next id, the next CAS and the kept items. This flushes the server."""
    assert_whole(server, expected)
    client = server.connect()
    assert client.call(count(SEQUENCE)).number >= expected["next_id"] > expected["last_id"]
    highest_cas = max(item["cas"] for item in expected["items"].values())
    assert client.call(store(b"flushed", b"")).cas > highest_cas
    assert client.call(frame(Op.FLUSH)).status == Status.OK
    assert read_items(server).keys() == set(expected["kept"])


def write_more(server, expected):
    """Adds, changes and deletes items and records, and updates `expected` to match."""
    client, items, lookups = server.connect(), expected["items"], expected["lookups"]

    def write(key, value, cas=0):
        reply = client.call(store(key.encode(), value.encode(), flags=9, cas=cas))
        assert reply.status == Status.OK, key
        items[key] = {"flags": 9, "expiry": -1, "cas": reply.cas, "value": value}

    write("new", "plain")
    write("c:plain", "replaced", cas=items["c:plain"]["cas"])
    assert client.call(frame(Op.DELETE, b"c:long")).status == Status.OK
    del items["c:long"]
    expected["misses"].append("c:long")

    new_id = client.call(count(SEQUENCE)).number
    assert new_id >= expected["next_id"]
    expected.update(last_id=new_id, next_id=new_id + 1)
    assert client.set(b"user::%d" % new_id, b'{"email":"lily.b@example.com"}') == Status.NOT_STORED
    write(f"user::{new_id}", '{"email":"new@example.com","address":{"city":"제주"}}')
    write(f"user::{new_id}::cart", "[]")
    expected["kept"] += [f"user::{new_id}", f"user::{new_id}::cart"]
    lookups["email::new@example.com"] = str(new_id)
    lookups["city::제주"] = f'{{"ids":["{new_id}"],"next":null}}'
    lookups[f"keys::{new_id}"] = f'{{"keys":["user::{new_id}::cart"],"next":null}}'

    # This record comes from the fixture. Deleting it must also delete its children and lookups.
    old_id = lookups["email::lily.b@example.com"]
    record = f"user::{old_id}"
    assert client.call(frame(Op.DELETE, record.encode())).status == Status.OK
    for key in record, f"{record}::주문", f"{record}::cart":
        del items[key]
        expected["kept"].remove(key)
        expected["misses"].append(key)
    for key in "email::lily.b@example.com", "user-by-email::lily.b@example.com", f"keys::{old_id}":
        del lookups[key]
        expected["misses"].append(key)
    assert f'"{old_id}",' in lookups["city::서울"]
    lookups["city::서울"] = lookups["city::서울"].replace(f'"{old_id}",', "")


@contextmanager
def starting(folder):
    """Yields a server that has logged its first line but not loaded the folder. Then kills it."""
    flags = ["-p", "0", "-t", "2", "--data-dir", folder, "--rules", folder / "rules.toml"]
    with subprocess.Popen([BUILD / "saekin", *flags], stderr=subprocess.PIPE, text=True) as process:
        try:
            log = process.stderr.readline()
            yield process
        finally:
            process.kill()
        log += process.stderr.read()
    assert process.returncode == -signal.SIGKILL and "Sanitizer" not in log, log


def seconds_to_start(folder):
    with starting(folder) as process:
        began_at = time.monotonic()
        assert any("limits:" in line for line in process.stderr)
        return time.monotonic() - began_at


def test_a_folder_opens_whole(serve, folder, expected):
    assert_whole_and_writable(serve(folder), expected)


def test_new_writes_and_old_data_survive_a_kill(serve, folder, expected):
    server = serve(folder)
    write_more(server, expected)
    server.kill()
    assert_whole_and_writable(serve(folder), expected)


def test_a_folder_is_whole_after_a_snapshot_replaces_its_files(serve, folder, expected):
    old_files = list(folder.glob("0*"))
    server = serve(folder)
    client = server.connect()
    wait_for(lambda: not client.stat("snapshot_in_progress"))
    old_files += folder.glob("*.snapshot")
    server.process.send_signal(signal.SIGUSR1)
    wait_for(lambda: not any(path.exists() for path in old_files))
    assert_whole(server, expected)
    assert server.stop() == 0
    assert_whole_and_writable(serve(folder), expected)


def test_a_start_rewrites_the_folder_in_format_2(serve, folder, expected):
    assert versions_in(folder) == {1}
    server = serve(folder)
    assert "to format version 2" in server.log()
    client = server.connect()
    wait_for(lambda: client.stat("snapshots") == 1)
    assert server.stop() == 0
    assert versions_in(folder) == {2} and (folder / "MANIFEST").exists()
    server = serve(folder)
    assert "format version" not in server.log()
    assert_whole_and_writable(server, expected)


def test_a_check_finds_a_folder_sound_and_changes_nothing(original, folder):
    result = run(BUILD / "saekin", "--check-data", folder)
    assert result.returncode == 0 and "is sound" in result.stdout, result.stderr
    assert contents(folder) == contents(original)


def test_a_backup_opens_whole_and_changes_nothing(serve, original, folder, expected, tmp_path):
    result = run(BUILD / "saekin", "--data-dir", folder, "--backup-to", tmp_path / "backup")
    assert result.returncode == 0, result.stderr
    assert contents(folder) == contents(original)
    assert run(BUILD / "saekin", "--check-data", tmp_path / "backup").returncode == 0
    assert_whole_and_writable(serve(tmp_path / "backup"), expected)


def test_a_kill_during_the_first_start_loses_nothing(serve, original, folder, expected, tmp_path):
    chance = random.Random(SEED)
    # The delays are fractions of a measured startup time, so they suit any build and any machine.
    step_seconds = seconds_to_start(folder) / KILLED_STARTS
    for number in range(KILLED_STARTS):
        copy = shutil.copytree(original, tmp_path / f"killed-{number}")
        with starting(copy):
            time.sleep((number + chance.random()) * step_seconds)
        print(f"kill {number} left", *sorted(path.name for path in copy.glob("0*")))
        server = serve(copy)
        assert_whole_and_writable(server, expected)
        assert server.stop() == 0


def test_a_folder_of_format_1_opens_whole(start, tmp_path):
    shutil.copytree(FORMAT_1 / "restarted", tmp_path / "data")
    server = start("--data-dir", tmp_path / "data", "--rules", tmp_path / "data/rules.toml")
    client, text = server.connect(), server.connect_text()
    expected = json.loads((tmp_path / "data/expected.json").read_text())
    assert client.stat("curr_items") == len(expected["items"]) + 1
    for key, item in expected["items"].items():
        reply = client.call(frame(Op.GET, key.encode()))
        found = [reply.value.decode(), int.from_bytes(reply.extras, "big"), reply.cas]
        assert found == item, key
    for key, answer in expected["lookups"].items():
        assert client.get(key.encode()).decode() == answer

    assert " exp=4102444800 " in text.batch("lru_crawler metadump all|")
    assert " X" in text.call("mg stale|")
    assert client.call(count(b"seq::user")).number == expected["next_id"]
    assert client.call(store(b"new", b"")).cas > expected["items"]["in-journal"][2]
    assert client.call(frame(Op.FLUSH)).status == Status.OK
    assert (client.get(b"order::1"), client.get(b"in-journal")) == (b"kept", None)


def test_records_that_break_a_star_keep_its_old_reading_until_they_are_mended(start, tmp_path):
    folder = shutil.copytree(FORMAT_1 / "unenforced-star", tmp_path / "data")
    flags = "--data-dir", folder, "--rules", folder / "rules.toml"
    for _ in range(2):  # The second start reads the folder in the current format.
        server = start(*flags)
        client = server.connect()
        assert all(words in server.log() for words in ("not applied", '"user::1"', '"user::2"'))
        assert (client.get(b"login::kim"), client.get(b"phone::7")) == (None, b"1")
        wait_for(lambda: not (folder / "00000001.snapshot").exists())
        assert server.stop() == 0

    server = start(*flags)
    assert server.connect().set(b"user::2", b'{"logins":[{"name":"lee"}]}') == Status.OK
    assert server.stop() == 0
    client = start(*flags).connect()
    assert client.get(b"login::kim") == b"1"
    assert client.set(b"user::3", b'{"logins":[{"name":"lee"}]}') == Status.NOT_STORED


@pytest.mark.parametrize("name", ["killed", "cluster-leader"])
def test_a_folder_of_format_2_opens_whole(start, tmp_path, name):
    folder = shutil.copytree(FORMAT_2 / name, tmp_path / "data")
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    expected["next_id"] = expected["last_id"] + 1
    if (folder / "CLUSTER").exists():
        result = run(BUILD / "saekin", "--data-dir", folder, "--backup-to", tmp_path / "single")
        assert result.returncode == 0, result.stderr
        folder = tmp_path / "single"

    server = start("--data-dir", folder)
    assert read_documents(server, "shop.carts", expected["documents"]) == expected["documents"]
    [shop] = (scope for scope in manage(server, "GET", "")[1]["scopes"] if scope["name"] == "shop")
    limits = {collection["name"]: collection.get("maxTTL", 0) for collection in shop["collections"]}
    assert limits == {"carts": 0, "sessions": 3600}
    assert server.connect().stats(b"rules")["quota:user"] == str(10 * 1024 * 1024)
    assert_whole_and_writable(server, expected)
