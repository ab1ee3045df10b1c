"""Sends the same text and meta requests to Saekin and to memcached, and compares the replies.

These differences are intended. docs/from-memcached.md explains them.

- CAS values differ. The test compares only when they change and which ones are accepted.
- When a counter gets shorter, memcached pads it with spaces. It refuses an empty counter without
  parsing it.
- memcached 1.6.18 lacks the flags E and x, C on mg, and N and s on ms. test_text.py tests them.
- memcached replies to an ma that creates a counter, even with the q flag.
- memcached reports the remaining lifetime of an expired item as nearly 2^32.
- After an append, incr or decr, memcached forgets that the key was given in base64.
- memcached may run the data of a refused request as commands.
- If memcached cannot do an ma in place, it ignores the T flag and treats the item as new.
- An oversized ms in add, append or prepend mode removes the item in memcached, but not in Saekin.
"""

import base64
import random
import re
from collections import Counter

import pytest
from processes import MIB, SEED

KEYS = ["a", "b", "1001::주문", "\x01\x7f", "k" * 180]
VALUES = ["0", "9", "10", "007", " 5", "5 x", "+5", "", "5x", "-5", "get a", "x" * 5000]
# Some of these lifetimes expire at once. The others are far apart, so a clock tick cannot make one
# look like another.
LIFETIMES = [0, 0, 10_000, 20_000, 20_000, -1, 2_592_001]
CAS = "{cas}"


def any_classic(rng, key):
    value = "x" * (MIB + 1) if rng.random() < 0.002 else rng.choice(VALUES)
    flags, lifetime = rng.choice([0, 1, 2**32 - 1, 2**32 + 5]), rng.choice(LIFETIMES)
    end = rng.choice(["|"] * 4 + [" noreply|", "  |", "\n"])
    store = f"{key} {flags} {lifetime} {len(value)}"
    keys = " ".join([key, *rng.choices(KEYS, k=rng.randrange(3))])
    return rng.choice([
        f"{rng.choice(['set', 'add', 'replace', 'append', 'prepend'])} {store}{end}{value}|",
        f"set {store}{end}{value}|",
        f"cas {store} {CAS}{end}{value}|",
        f"get {keys}|",
        f"gat {max(lifetime, 0) % 30_000} {keys}|",
        f"{rng.choice(['gets', f'gats {lifetime}'])} {key}|",
        f"{rng.choice(['incr', 'decr'])} {key} {rng.choice([0, 1, 9, 2**40])}{end}",
        f"touch {key} {lifetime}{end}",
        f"delete {key}{rng.choice(['', ' 0'])}{end}",
    ])


def any_meta(rng, key):
    def flags(choices, *always):
        chosen = rng.sample(choices.split(), rng.randrange(5)) + list(always)
        return " ".join(rng.sample(chosen, len(chosen)))

    touch, value = f"T{rng.choice(LIFETIMES)}", rng.choice(VALUES)
    echo = "k Oabc q Phint"
    if rng.random() < 0.2:
        key, echo = base64.b64encode(key.encode()).decode() + " {b}", "Oabc q Phint"
    prolong = f"T{rng.choice([0, 10_000, 20_000])}"
    mode = f"M{rng.choice('SERAP')}"
    request = rng.choice([
        f"mg {key} {flags(f'{echo} v c t f s h u {touch} N30000 R15000')}|",
        f"mg {key} {flags(f'{echo} v c t f s h', 'v')}|",
        f"ms {key} {len(value)} {flags(f'{echo} c F7 I C{CAS} {touch} {mode}')}|{value}|",
        f"md {key} {flags(f'{echo} I C{CAS} {touch}')}|",
        f"md {key} {flags(f'{echo} {touch}', 'I')}|",
        f"ma {key} {flags(f'{echo} v c t D7 C{CAS} {prolong} M' + rng.choice('I+D-'))}|",
        f"ma {key} {flags(f'v c t J99 {prolong}', 'N30000')}|",
    ])
    return request.replace(" {b}", "").replace("|", " b|", 1) if "{b}" in request else request


def look_at(client, key):
    """Returns an item's CAS and value. It uses gets, which does not win the right to recache."""
    found = re.match(r"VALUE \S+ \d+ \d+ (\d+)\|(.*)\|END", client.batch(f"gets {key}|"))
    return (int(found[1]), found[2]) if found else (0, None)


def cas_of(client, key):
    found = re.search(r" cas=(\d+)", client.batch(f"me {key}|"))
    return int(found[1]) if found else 0


def observe(client, key, request, cas_choice):
    """Returns the replies, with each CAS replaced by a label and each lifetime rounded."""
    before = cas_of(client, key)
    cas = {"right": before or 1, "older": max(before - 1, 1), "newer": 2**63, "zero": 0}[cas_choice]
    replies = client.batch(request.replace(CAS, str(cas)))
    names = {cas_of(client, key): "after", before: "before", 0: "none"}

    def name_cas(match):
        return f"{match[1]}<{names.get(int(match[2]), 'other')}>"

    def round_lifetime(match):
        return f" t{round(int(match[1]), -3) if int(match[1]) < 2**31 else 0}"

    replies = re.sub(r"( c|VALUE \S+ \d+ \d+ )(\d+)", name_cas, replies)
    return re.sub(r" t(\d+)", round_lifetime, replies), names[before] == "before"


@pytest.mark.parametrize("makers", [[any_classic], [any_classic, any_meta, any_meta]])
def test_random_requests(saekin, memcached, makers):
    print(f"SAEKIN_TEST_SEED={SEED}")
    rng = random.Random(SEED)
    ours, theirs = saekin.connect_text(), memcached.connect_text()
    theirs.batch("set a 0 0 0||" * 3 + "delete a|")  # This ensures that no item has the CAS 1.
    codes, history = Counter(), []
    for step in range(8000):
        key = rng.choice(KEYS)
        request = rng.choice(makers)(rng, key)
        cas_choice = rng.choice(["right", "right", "older", "newer", "zero"])
        if rng.random() < 0.05:
            request = f"mg {key} v f t h|"
        is_count = request.startswith(("incr", "decr", "ma"))
        if is_count and CAS in request and any(
            [look_at(client, key)[1] == "" for client in (ours, theirs)]
        ):
            continue
        history = history[-9:] + [request[:100]]
        actual = observe(ours, key, request, cas_choice)
        assert actual == observe(theirs, key, request, cas_choice), (step, cas_choice, history)
        codes[actual[0].split("|")[0].split(" ")[0]] += 1

        if is_count or request.split("|")[0].endswith(" b"):
            settle(ours, theirs, key)
    classic = "STORED NOT_STORED EXISTS NOT_FOUND DELETED TOUCHED VALUE END CLIENT_ERROR"
    meta = "HD VA EN NF NS EX" if any_meta in makers else ""
    assert set(f"{classic} {meta}".split()) <= set(codes)


def settle(ours, theirs, key):
    """Compares the key's value on both servers, and then stores it again on both.

    The new item has no padding, and no record that its key was given in base64.
    """
    value, their_value = look_at(ours, key)[1], look_at(theirs, key)[1]
    assert value == their_value or value == their_value.rstrip(" ")
    for client in (ours, theirs) if value is not None else ():
        client.batch(f"set {key} 0 0 {len(value)}|{value}|")


BAD_LINES = f"""
bogus;GET a;;get;gets;gat;gat 1;gat x a;set;set a 0 0;cas a 0 0;set a 0 0 -1;set a 0 0 x
delete;delete a 5;delete a 0 0;delete a 0 0 0;delete a x noreply;delete noreply;delete a b c d e
incr a;incr a x;incr a -1;incr a +1;incr a 1 x;incr a 1 x y;incr a x noreply;incr a {2**64}
touch a;touch a x;touch a 1 x;touch a 1 x y;flush_all x;flush_all -1;flush_all 0 x;flush_all 0 0 0
flush_all noreply;flush_all 0 noreply;verbosity;verbosity x;verbosity 0 x;verbosity 0 x y
verbosity noreply;verbosity 0 noreply;cache_memlimit;cache_memlimit x;cache_memlimit 1;shutdown
stats bogus;stats reset;stats sizes;stats cachedump;stats cachedump 1;stats cachedump x y
stats cachedump 64 0;stats cachedump 63 0;lru_crawler;lru_crawler bogus;lru_crawler metadump
mg;ms;md;ma;me;mz;ms a;ms a x;ms a -1;me a;mg a v v;mg a z;mg a 1;mg a Tx;mg a T;mg a Nx;mg a Rx
mg a Cx;mg a O;mg a O{"x" * 31};mg a O{"x" * 32};mg a P L;mg YQ b;mg ! b;mg ==== b;ma a Mx;  get a
{";".join(f"{verb} {'k' * 251}" for verb in ("get", "delete", "mg", "md", "ma", "me"))}
incr {"k" * 251} 1;touch {"k" * 251} 1
"""


def test_bad_lines(saekin, memcached):
    ours, theirs = saekin.connect_text(), memcached.connect_text()
    for line in re.split("[;\n]", BAD_LINES.strip()):
        assert ours.batch(line + "|") == theirs.batch(line + "|"), line


@pytest.mark.parametrize("line", ["set a 0 0 {}", "replace a 0 0 {}", "ms a {}", "ms a {} MR"])
def test_the_largest_value_and_what_a_larger_leaves(saekin, memcached, line):
    requests = "".join(
        f"set a 0 0 0||{line.format(size)}|{'v' * size}|mg a s|" for size in (MIB - 60, MIB - 59)
    )
    assert saekin.connect_text().batch(requests) == memcached.connect_text().batch(requests)


@pytest.mark.parametrize("flags", ["", "I", "MA", "I MR", "I ME"])
def test_a_cas_of_zero(saekin, memcached, flags):
    requests = f"ms a 1 C0 {flags}|1|set a 0 0 1|2|ms a 1 C0 {flags}|3|mg a v|"
    assert saekin.connect_text().batch(requests) == memcached.connect_text().batch(requests)


def test_statistics_count_alike(saekin, memcached):
    requests = "set k 0 0 2|11|add k 0 0 1|2|ms k 1 C99|3|cas k 0 0 1 99|3|"
    for key in ("missing", "k"):
        requests += f"incr {key} 1|decr {key} 1|ma {key}|ma {key} MD|append {key} 0 0 1|1|"
        requests += f"get {key} {key}|gat 0 {key}|touch {key} 0|mg {key}|mg {key} T0|me {key}|"
        requests += f"md {key} C99|md {key} I|ms {key} 1 MR|1|delete {key}|md {key}|"
        requests += f"cas {key} 0 0 1 99|1|"
    requests += f"set k 0 0 {MIB}|{'v' * MIB}|mg new N30|ma count N30|flush_all|"
    names = "cmd_get cmd_set cmd_touch cmd_flush cmd_meta cas_badval store_too_large total_items"
    names = names.split()
    for command in ("get", "touch", "incr", "decr", "delete", "cas"):
        names += [f"{command}_hits", f"{command}_misses"]

    def counts_after_requests(client):
        client.batch(requests)
        stats = client.stats()
        return {name: stats[name] for name in names}

    assert counts_after_requests(saekin.connect_text()) == counts_after_requests(
        memcached.connect_text()
    )
