"""Tests statistics, key listings and the commands that control a running server."""

import re
import time
from urllib.parse import unquote_to_bytes

from processes import MIB, wait_for
from wire import Op, frame, store

READ_BY_TOOLS = """
pid uptime time version pointer_size threads max_connections connection_structures cmd_get cmd_set
cmd_touch cmd_flush cmd_meta get_hits get_misses get_expired get_flushed delete_hits delete_misses
incr_hits incr_misses decr_hits decr_misses touch_hits touch_misses cas_hits cas_misses cas_badval
bytes limit_maxbytes curr_items total_items bytes_read bytes_written curr_connections
total_connections rejected_connections conn_yields listen_disabled_num accepting_conns evictions
reclaimed expired_unfetched evicted_unfetched store_too_large store_no_memory auth_cmds auth_errors
"""


def test_tools_find_their_numbers_in_both_protocols(client, text):
    client.set(b"key", b"value")
    for group in ("", "settings", "items", "slabs", "sizes"):
        assert list(text.stats(group)) == list(client.stats(group.encode()))
    stats = text.stats()
    assert all(stats[name].replace(".", "").isdigit() for name in READ_BY_TOOLS.split())
    assert all(re.fullmatch(r"\d+\.\d{6}", stats[f"rusage_{part}"]) for part in ("user", "system"))
    assert text.stats("items")["items:1:number"] == "1"
    slabs = text.stats("slabs")
    assert [slabs[f"1:{name}"] for name in ("cmd_set", "cas_hits", "cas_badval")] == ["1", "0", "0"]


def test_shared_names_are_memcacheds_own(text, memcached):
    ours = {"saekin_version", "buffer_bytes", "limit_buffer_bytes", "stalled_connections_closed"}
    ours |= {"kept_bytes", "limit_kept_bytes", "data_dir", "fsync", "disk_full_refusals"}
    ours |= {"permission_denials", "slow_requests", "rule_change_in_progress"}
    outcomes = ["ok", "retried", "conflict", "invalid", "too_large", "full"]
    ours |= {f"batches_{outcome}" for outcome in outcomes}
    only_when_turned_on = {"idle_kicks", "ssl_handshake_errors"}
    theirs = memcached.connect_text()
    for client in (text, theirs):
        client.batch("set k 0 0 1|v|")
    for group in ("", "settings", "items", "slabs"):
        assert set(text.stats(group)) - set(theirs.stats(group)) <= ours | only_when_turned_on


def test_settings_are_those_in_force(start):
    flags = "-c 9 -b 8 -I 2m -M -F -X -B ascii -o idle_timeout=77 -l 127.0.0.1 -v"
    settings = start(*flags.split()).connect_text().stats("settings")
    expected = (
        "maxconns 9 tcp_backlog 8 item_size_max 2097152 evictions off flush_enabled no "
        "dump_enabled no binding_protocol ascii idle_timeout 77 inter 127.0.0.1 verbosity 1"
    ).split()
    assert [settings[name] for name in expected[::2]] == expected[1::2]


def test_losses_are_counted_and_reset_zeroes_only_counts(start):
    server = start("-m", 4)
    text = server.connect_text()
    text.batch("set read 0 0 1|v|get read|touch read -1|set unread 0 -1 1|v|get read unread|")
    stats = text.stats()
    assert (stats["reclaimed"], stats["expired_unfetched"]) == ("2", "1")
    server.connect().batch(store(b"%d" % n, bytes(1000), Op.SETQ) for n in range(8000))
    stats = text.stats()
    assert stats["evictions"] == stats["evicted_unfetched"]
    assert int(stats["evictions"]) == 8000 - int(stats["curr_items"])

    assert text.batch("stats reset|") == "RESET|"
    after = text.stats()
    assert [after[name] for name in ("cmd_set", "evictions", "reclaimed")] == ["0"] * 3
    assert (after["curr_items"], after["bytes"]) == (stats["curr_items"], stats["bytes"])
    assert text.stats("items")["items:1:evicted"] == text.stats("slabs")["1:cmd_set"] == "0"


def test_listings_describe_each_key(client, text):
    key, expiry = "1001::주문 x\n".encode(), 2_000_000_000
    client.set(key, b"value", flags=3, lifetime=expiry)
    cas = client.call(frame(Op.GET, key)).cas
    line, end = text.batch("lru_crawler metadump all|").split("\n")
    fields = dict(field.split("=") for field in line.split(" "))
    assert unquote_to_bytes(fields["key"]) == key and end == "END|"
    assert [fields[name] for name in ("exp", "cas", "fetch", "cls", "flags")] == [
        str(expiry), str(cas), "yes", "1", "3"
    ]
    assert abs(int(fields["la"]) - time.time()) < 100

    assert text.batch("stats cachedump 1 0|") == f"ITEM {fields['key']} [5 b; {expiry} s]|END|"
    fetch = re.fullmatch(r"OK\|(mg \S+ b)\|EN\|", text.batch("lru_crawler mgdump hash|"))[1]
    assert text.batch(f"{fetch} v|") == "VA 5|value|"
    assert text.batch("lru_crawler metadump 2,3|stats cachedump 2 0|") == "END|END|"
    assert text.batch("lru_crawler metadump 1,x|") == "BADCLASS invalid class id|"


def test_a_long_listing_is_streamed_while_others_are_served(start):
    server = start("-t", 1)
    client, reader = server.connect(), server.connect_text()
    keys = {f"{number:0200}" for number in range(100_000)}
    client.batch(store(key.encode(), b"", Op.SETQ) for key in keys)
    assert reader.batch("stats cachedump 1 1000|").count("ITEM") == 1000

    reader.say("lru_crawler metadump all|mn|")
    wait_for(lambda: client.stat("buffer_bytes") > 0)
    assert client.stat("buffer_bytes") < MIB // 2
    client.batch(store(b"new%d" % number, b"", Op.SETQ) for number in range(50_000))
    listed = [line.split(" ")[0].removeprefix("key=") for line in iter(reader.line, "END|")]
    assert len(listed) == len(set(listed)) and keys <= set(listed)
    assert reader.line() == "MN|"


def test_cache_memlimit_moves_the_limit(start):
    server = start("-m", 8)
    client, text = server.connect(), server.connect_text()
    assert text.batch("cache_memlimit 32|") == "OK|"
    client.batch(store(b"%d" % n, bytes(10_000), Op.SETQ) for n in range(2500))
    assert (client.stat("limit_maxbytes"), client.stat("evictions")) == (32 * MIB, 0)
    assert text.batch("cache_memlimit 8|") == "OK|"
    wait_for(lambda: client.stat("bytes") < 8 * MIB)
    assert text.batch("cache_memlimit 4000000|").startswith("MEMLIMIT_ADJUST_FAILED")


def test_verbosity_changes_the_log(saekin, text):
    assert text.batch("verbosity 2|") == "OK|"
    assert saekin.connect_text().stats("settings")["verbosity"] == "2"
    assert " connected" in saekin.log()
