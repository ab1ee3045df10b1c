"""Tests values that are long enough to go from the store to the socket without a copy."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from processes import MIB
from wire import Op, Status, frame, store

SIZES = [65_535, 65_536, 100_000, 1_000_000]


def value_of(seed, size):
    return random.Random(seed).randbytes(size)


@pytest.fixture(params=["memory", "always"])
def saekin(request, start, tmp_path):
    if request.param == "memory":
        return start()
    return start("--data-dir", tmp_path / "data", "--fsync", "always")


def test_a_get_returns_the_value_of_its_own_moment(client):
    requests, expected = [], []
    for size in SIZES:
        first, second = value_of(1, size), value_of(2, size)
        get = frame(Op.GET, b"k")
        requests += [store(b"k", first), get, get, store(b"k", second), get, frame(Op.DELETE, b"k")]
        expected += [b"", first, first, b"", second, b""]
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(client.send, b"".join(requests))
        assert [client.receive().value == value for value in expected] == [True] * len(expected)
        sending.result()


@pytest.mark.parametrize("size", SIZES[:3])
def test_text_replies_surround_the_value(text, size):
    value = value_of(1, size).hex()[:size]
    assert text.call(f"set k 5 0 {size}|{value}|") == "STORED|"
    replies = text.batch("get k|delete x|mg k v f|get k x k|delete k|")
    found = f"VALUE k 5 {size}|{value}|"
    assert replies == f"{found}END|NOT_FOUND|VA {size} f5|{value}|{found}{found}END|DELETED|"


def test_a_slow_reader_gets_the_old_value_and_holds_no_memory_of_the_store(start):
    server = start("-I", "12m", "--buffer-limit", 64, "-m", 32)
    reader, writer, old = server.connect(), server.connect(), value_of(1, 11 * MIB)
    assert writer.set(b"k", old) == Status.OK
    reader.send(frame(Op.GET, b"k"))
    reader.stream.peek(1)
    for key in b"k", b"other", b"third":
        assert writer.set(key, value_of(2, len(old))) == Status.OK
    assert reader.receive().value == old


def test_readers_never_see_a_mix_of_two_values(saekin):
    values = [value_of(seed, 300_000 + 50_000 * (seed % 2)) for seed in range(4)]
    assert saekin.connect().set(b"k", values[0]) == Status.OK

    def write():
        client = saekin.connect()
        for turn in range(200):
            assert client.set(b"k", values[turn // 2 % 4]) == Status.OK

    def read():
        client = saekin.connect()
        for _ in range(400):
            assert client.get(b"k") in values

    with ThreadPoolExecutor() as pool:
        for work in [pool.submit(each) for each in (write, read, read, write)]:
            work.result()
