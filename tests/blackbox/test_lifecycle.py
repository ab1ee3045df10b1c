"""Tests how the server starts, listens and stops."""

import os
import pwd
import re
import resource
import signal
import socket
import stat
from pathlib import Path

import pytest
from processes import BUILD, assert_refuses_to_start, free_port, has_ipv6, run, wait_for
from wire import TIMEOUT_SECONDS, Op, Status, frame


def addresses_of(server):
    return re.search(r"listening on (.*)", server.log())[1].split(", ")


def test_version_and_help(client):
    version = run(BUILD / "saekin", "--version").stdout
    assert version == f"saekin {client.stats()['saekin_version']}\n"
    result = run(BUILD / "saekin", "--help")
    assert result.returncode == 0 and "--memory-limit" in result.stdout


def test_bad_option_is_one_line():
    assert_refuses_to_start(["-m", "lots"], "--memory-limit: 'lots' is not a whole number")


def test_busy_port_is_one_line(saekin):
    assert_refuses_to_start(["-p", saekin.port], f"127.0.0.1:{saekin.port}: Address already in use")


def test_logs_its_loopback_addresses_and_limits(saekin):
    hosts = ["127.0.0.1", "[::1]"] if has_ipv6() else ["127.0.0.1"]
    assert addresses_of(saekin) == [f"{host}:{saekin.port}" for host in hosts]
    for limit in ("memory 64 MiB", "item size 1048576", "connections 1024", "threads 2"):
        assert limit in saekin.log()


def test_ipv6_serves_the_same_items(start):
    if not has_ipv6():
        assert_refuses_to_start(["-l", "::1", "-p", 0], "cannot listen on [::1]")
        return
    port = free_port()
    server = start("-l", f"127.0.0.1,[::1]:{port}")
    server.connect().set(b"key", b"value")
    assert server.connect(("::1", port)).get(b"key") == b"value"


def test_listen_flag_replaces_the_default_from_the_environment(start):
    environment = os.environ | {"SAEKIN_DEFAULT_LISTEN": "127.0.0.2"}
    server = start(env=environment)
    assert addresses_of(server) == [f"127.0.0.2:{server.port}"]
    server = start("-l", "127.0.0.1", "-l", "127.0.0.1", env=environment)
    assert addresses_of(server) == [f"127.0.0.1:{server.port}"]


def test_unix_socket_is_private_replaces_an_abandoned_one_and_is_removed(start, tmp_path):
    path = tmp_path / "s"
    with socket.socket(socket.AF_UNIX) as abandoned:
        abandoned.bind(str(path))
    server = start("-s", path)
    assert addresses_of(server) == [str(path)]
    assert stat.S_IMODE(path.stat().st_mode) == 0o700
    assert_refuses_to_start(["-s", path], "Address already in use")
    assert server.connect(path).set(b"key", b"value") == Status.OK
    assert server.stop() == 0
    assert not path.exists()


def test_unix_socket_does_not_replace_a_file(tmp_path):
    path = tmp_path / "s"
    path.write_text("precious")
    assert_refuses_to_start(["-s", path], "Address already in use")
    assert path.read_text() == "precious"


def test_user_flag_matters_only_to_root(start):
    is_root = os.geteuid() == 0
    # LeakSanitizer cannot inspect a process that has changed its user.
    server = start("-u", "nobody", env=os.environ | {"LSAN_OPTIONS": "detect_leaks=0"})
    expected = pwd.getpwnam("nobody").pw_uid if is_root else os.geteuid()
    assert f"Uid:\t{expected}\t{expected}" in Path(f"/proc/{server.process.pid}/status").read_text()
    if is_root:
        assert_refuses_to_start(["-u", "no-such-user", "-p", 0], "no user 'no-such-user'")


def test_descriptor_limit_is_raised_to_fit(start):
    low = (64, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    server = start("-c", 500, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, low))
    assert resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)[0] > 500


def test_verbose_explains_a_closed_connection(start):
    server = start("-v")
    text = server.connect_text()
    assert [text.call("mn|"), text.call("GET / HTTP/1.1|")] == ["MN|", ""]
    assert "it is HTTP" in server.log()


@pytest.mark.parametrize("stop_signal", [signal.SIGTERM, signal.SIGINT])
def test_stopping_finishes_the_replies_under_way(saekin, stop_signal):
    reader, idle = saekin.connect(), saekin.connect()
    idle.set(b"key", b"v" * 1_000_000)
    reader.send(frame(Op.GET, b"key") * 30)
    wait_for(lambda: idle.stat("buffer_bytes") > 0)
    reader.send(frame(Op.GET, b"key") * 10)  # These requests wait in the socket's buffer.

    saekin.process.send_signal(stop_signal)
    assert idle.receive() is None
    assert [len(reply.value) for reply in iter(reader.receive, None)] == [1_000_000] * 40
    assert saekin.process.wait(TIMEOUT_SECONDS) == 0


def test_stopping_does_not_wait_for_ever_on_a_client(saekin, client):
    client.set(b"key", b"v" * 1_000_000)
    saekin.connect().send(frame(Op.GET, b"key") * 1000)
    wait_for(lambda: client.stat("buffer_bytes") > 0)
    saekin.process.terminate()
    assert saekin.process.wait(TIMEOUT_SECONDS) == 0
