"""Tests saekin-bench against Saekin and against memcached."""

import json
import lzma
import os
import struct
import signal
import subprocess
import sys
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from processes import BUILD, ROOT, SHOP_RULES, free_port, run, wait_for


def bench(server, *flags):
    return run(BUILD / "saekin-bench", "--port", server.port, *flags)


def report_of(server, *flags):
    result = bench(server, "--json", *flags)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture(params=["saekin", "memcached"])
def server(request):
    return request.getfixturevalue(request.param)


each_protocol = pytest.mark.parametrize("protocol", ["binary", "text", "meta"])


@each_protocol
def test_mix_sends_what_it_reports(server, protocol):
    flags = "-k 500 -n 10001 -c 3 -t 2 --get 60 --incr 10 --zipf 1 --value-size-max 9000"
    report = report_of(server, "-P", protocol, *flags.split())
    stats = server.connect().stats()
    assert (report["operations"], report["misses"], report["wrong"]) == (10001, 0, 0)
    assert 5700 < report["hits"] == int(stats["get_hits"]) < 6300
    assert 2700 < int(stats["cmd_set"]) - 500 < 3300
    latencies = list(report["latency_us"].values())
    assert latencies[0] > 0 and latencies == sorted(latencies)


@each_protocol
def test_sign_up_builds_what_login_reads(server, protocol):
    assert report_of(server, "sign-up", "-P", protocol, "-n", 2000)["operations"] == 2000
    client = server.connect()
    assert client.get(b"email::user3000@example.com") == b"3000"
    assert json.loads(client.get(b"user::3000"))["email"] == "user3000@example.com"
    assert sorted(client.get("city::도시1".encode()).split(b",")) == [b"", b"1001", b"2001"]

    report = report_of(server, "login", "-P", protocol, "-k", 3000, "-n", 1000)
    assert (report["operations"], report["hits"], report["misses"]) == (1000, 2000, 0)


def test_records_sets_each_profile_once(server):
    assert report_of(server, "records", "-k", 300, "-t", 2)["operations"] == 300
    client = server.connect()
    assert (client.stats()["cmd_set"], client.stats()["curr_items"]) == ("300", "300")
    assert json.loads(client.get(b"user::1300"))["email"] == "user1300@example.com"
    report_of(server, "records", "-k", 300, "--seed", 2, "--moved")
    assert client.stats()["curr_items"] == "300"
    assert json.loads(client.get(b"user::1300"))["address"]["city"] == "도시301"


def test_the_training_for_a_profiled_build_runs_and_ignores_the_users_settings(tmp_path):
    environment = os.environ | {"SAEKIN_DATA_DIR": str(tmp_path / "data")}
    result = run(ROOT / "bench/train", BUILD / "saekin", BUILD / "saekin-bench", env=environment)
    assert result.returncode == 0, result.stderr
    assert not (tmp_path / "data").exists()


def test_resize_gives_one_key_many_sizes(saekin, client):
    flags = "-k 1 --key-size 2 --value-size 50 --value-size-max 150 --resize --get 50 -n 50".split()
    sizes = set()
    for seed in range(8):
        assert report_of(saekin, *flags, "--seed", seed)["hits"] > 0
        sizes.add(len(client.get(b"k0")))
    assert len(sizes) > 1 and all(50 <= size <= 150 for size in sizes)


@pytest.mark.parametrize("name, pack", [("keys.trace", bytes), ("keys.trace.xz", lzma.compress)])
def test_trace_sets_what_it_misses(saekin, client, tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(struct.pack("!5I", 7, 8, 7, 2**32 - 1, 8)))
    report = report_of(saekin, "trace", tmp_path / name)
    assert (report["operations"], report["hits"], report["misses"]) == (5, 2, 3)
    for key in (b"7", b"8", b"4294967295"):
        assert len(client.get(key)) == 256 << zlib.crc32(key) % 6


@each_protocol
def test_wrong_values_fail_the_run(saekin, client, protocol):
    report_of(saekin, "fill", "-k", 2, "--key-size", 2)
    client.set(b"k0", client.get(b"k1"))
    result = bench(saekin, "-P", protocol, *"--no-fill -k 2 --key-size 2 --get 100 -n 100".split())
    assert result.returncode == 1 and "replies were wrong" in result.stderr


def test_fixed_rate_counts_a_stall_against_every_operation_due(saekin, client):
    flags = "--no-fill --get 100 --rate 200 -n 400 -c 1 -d 1".split()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(bench, saekin, "--json", *flags)
        wait_for(lambda: client.stat("cmd_get") > 0)
        with saekin.frozen():
            time.sleep(1)
    report = json.loads(running.result().stdout)
    assert report["operations"] == 400 and report["seconds"] > 1.9
    # A closed-loop generator would report only one slow operation.
    assert report["latency_us"]["p90"] > 400_000
    assert "a second" in running.result().stderr


def test_an_interrupted_run_reports_what_it_did(saekin, client):
    flags = f"-p {saekin.port} --no-fill --seconds 50 --json -q"
    command = [BUILD / "saekin-bench", *flags.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as running:
        wait_for(lambda: client.stat("cmd_get") > 0)
        running.send_signal(signal.SIGINT)
        report = json.load(running.stdout)
    assert report["operations"] == client.stat("cmd_get") + client.stat("cmd_set")
    assert report["seconds"] < 50


@pytest.mark.parametrize(
    "flags, words",
    [
        (["trace", "/no/such/file"], "No such file"),
        (["trace", sys.executable, "--get", 101], "--get"),
        (["trace"], "needs a file"),
        (["--rate", "nan"], "take numbers"),
        (["--zipf", 1, "--keys", 10**9], "at most"),
        (["--keys", 1000, "--key-size", 3], "too small"),
        ([], "cannot connect to 127.0.0.1"),
    ],
)
def test_mistakes_are_one_line(flags, words):
    result = run(BUILD / "saekin-bench", "--port", free_port(), *flags)
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1 and words in result.stderr, result.stderr


def test_an_edit_is_one_mutation_or_a_get_and_a_cas(saekin, memcached):
    flags = "edit -k 20 -n 300 -c 1 -d 1".split()
    assert report_of(memcached, *flags)["requests"] == 600
    assert report_of(saekin, *flags, "--bucket", "default")["requests"] == 300
    ours, theirs = (each.connect().get(b"document::000000007") for each in (saekin, memcached))
    assert ours == theirs and len(ours) > 10_000 and json.loads(ours)["status"] != 100_000
    assert "no bucket other" in bench(saekin, *flags, "--bucket", "other").stderr


@each_protocol
def test_a_shop_by_rules_ends_as_one_by_hand_does(start, memcached, protocol):
    saekin = start("--rules", SHOP_RULES)
    for server, way in (saekin, ["--by-rules"]), (memcached, []):
        flags = ["-P", protocol, "-k", 50, *way]
        assert report_of(server, "orders", *flags, "-n", 30)["hits"] == 30
        assert report_of(server, "total", *flags, "--no-fill", "-n", 30)["hits"] == 30
        assert report_of(server, "checkout", *flags, "--no-fill", "-n", 20)["operations"] == 20
        assert report_of(server, "checkout", *flags, "--no-fill", "--skip", 20)["operations"] == 30
        assert "replies were wrong" in bench(server, "total", *flags, "--no-fill", "-n", 9).stderr
    ours, theirs = saekin.connect(), memcached.connect()
    for key in b"order::300", "1050::주문::값".encode():
        assert ours.get(key) == theirs.get(key) is not None
    assert ours.get(b"cart::1001") is theirs.get(b"cart::1001") is None
