"""Tests the limits on resident memory. Sanitizer builds use too much memory for these tests."""

import resource
import socket
from contextlib import ExitStack, suppress

from processes import MIB, wait_for
from wire import Op, Status, frame, store

KIB = 1024


def allow_descriptors(wanted):
    """Raises the limit on open files, and returns how many can be used, up to `wanted`."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    return min(wanted, hard - 100)


def test_small_server_stays_small(start):
    server = start("-m", 4096)
    server.connect().batch(store(b"%d" % n, b"v" * 100, Op.SETQ) for n in range(1000))
    assert server.status_bytes("VmRSS") < 16 * MIB


def test_bound_holds_while_value_sizes_shift(start):
    limit = 64 * MIB
    server = start("-m", limit // MIB)
    client = server.connect()
    assert client.batch(store(b"old%d" % n, b"v" * 300, Op.SETQ) for n in range(150_000)) == []
    read_hot = [frame(Op.GETQ, b"old%d" % n) for n in range(0, 150_000, 100)]

    for phase, size in enumerate([900_000, 300, 60_000, 900_000, 5000, 300]):
        for chunk in range(24):
            keys = [b"%d.%d.%d" % (phase, chunk, n) for n in range(4 * MIB // size)]
            assert client.batch(store(key, b"v" * size, Op.SETQ) for key in keys) == []
            assert client.get(keys[0]) == client.get(keys[-1]) == b"v" * size
            assert len(client.batch(read_hot)) == len(read_hot)
    assert server.status_bytes("VmHWM") < 1.1 * limit + 32 * MIB


def test_bound_holds_with_many_threads(start):
    limit, value = 64 * MIB, b"v" * 900_000
    server = start("-m", limit // MIB, "-t", 64)
    for number in range(128):
        client = server.connect()
        client.set(b"%d" % number, value)
        assert client.get(b"%d" % number) == value
    assert server.status_bytes("VmHWM") < 1.1 * limit + 32 * MIB


def test_bound_holds_after_a_load_of_very_long_values(start, tmp_path):
    limit, flags = 64 * MIB, ["-m", 64, "-I", "16m", "-t", 4, "--data-dir", tmp_path / "data"]
    server = start(*flags)
    client = server.connect()
    for number in range(12):
        assert client.set(b"%d" % number, bytes((8 + number * 5 % 8) * 1_000_000)) == Status.OK
    assert server.stop() == 0
    assert start(*flags).status_bytes("VmRSS") < 1.1 * limit + 32 * MIB


def test_idle_connections_are_cheap(start):
    wanted = allow_descriptors(10_000)
    server = start("-c", wanted + 1)
    watcher = server.connect()
    watcher.set(b"key", b"v" * 20_000)
    before = server.status_bytes("VmRSS")
    for _ in range(wanted):
        assert len(server.connect().get(b"key")) == 20_000
    assert watcher.stat("curr_connections") == wanted + 1
    assert server.status_bytes("VmRSS") - before < wanted * 4 * KIB


def test_client_that_never_reads_costs_one_item_and_loses_nothing(start):
    server = start("-t", 1)
    watcher, hoarder = server.connect(), server.connect()
    value = b"v" * 1_000_000
    watcher.set(b"key", value)
    before = server.status_bytes("VmRSS")
    hoarder.send(b"".join(frame(Op.GET, b"key", opaque=n) for n in range(1000)))
    wait_for(lambda: watcher.stat("buffer_bytes") > 100_000)
    assert server.status_bytes("VmRSS") - before < len(value) + MIB // 2
    for opaque in range(1000):
        reply = hoarder.receive()
        assert reply.opaque == opaque and reply.value == value


def test_stalled_uploads_share_the_budget(saekin, client):
    upload = store(b"key", bytes(MIB - 100))[:-1]
    readings = [0]

    def uploads_have_stalled():
        readings.append(client.stat("bytes_read"))
        return readings[-1] - readings[-2] < 100

    with ExitStack() as sockets:
        for _ in range(allow_descriptors(1000)):
            uploader = sockets.enter_context(socket.create_connection(("127.0.0.1", saekin.port)))
            with suppress(ConnectionError):
                uploader.sendall(upload)
        wait_for(lambda: client.stat("stalled_connections_closed") > 800)
        # Wait, or the uploads could make progress after the next request starts. That request would
        # then be the longest stalled, and the server would close its connection.
        wait_for(uploads_have_stalled)
        assert client.set(b"key", bytes(MIB - 100)) == Status.OK
    assert saekin.status_bytes("VmHWM") < 128 * MIB


def test_claimed_and_oversized_lengths_are_not_allocated(saekin, client):
    for _ in range(200):
        saekin.connect().send(store(b"key", b"v", body_bytes=1_000_000))
    wait_for(lambda: client.stat("bytes_read") > 200 * 36)
    assert client.stat("buffer_bytes") < 200 * KIB

    client.send(store(b"key", b"", body_bytes=11 + 300 * MIB))
    for _ in range(300):
        client.send(bytes(MIB))
    assert client.receive().status == Status.TOO_LARGE
    assert client.set(b"key", b"value") == Status.OK
    assert saekin.status_bytes("VmHWM") < 16 * MIB


def test_a_limit_on_address_space_leaves_room_to_start(start):
    def limit_address_space():
        resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))

    assert start(preexec_fn=limit_address_space).connect().set(b"key", b"value") == Status.OK
