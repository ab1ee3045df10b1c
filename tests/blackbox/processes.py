"""Starts and controls the real programs for the black-box tests."""

import os
import re
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from wire import TIMEOUT_SECONDS, Client, TextClient

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SAEKIN_TEST_BUILD", ROOT / "build/release"))
RULES = ROOT / "docs/examples/accounts.toml"
SHOP_RULES = ROOT / "docs/examples/shop.toml"
SEED = int(os.environ.get("SAEKIN_TEST_SEED", 1))
MIB = 1024 * 1024


def run(*command, **options):
    arguments = [str(word) for word in command]
    return subprocess.run(arguments, capture_output=True, text=True, timeout=300, **options)


def assert_refuses_to_start(flags, words, **options):
    result = run(BUILD / "saekin", *flags, **options)
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1 and words in result.stderr, result.stderr


def wait_for(condition):
    """Calls `condition` until it returns a true value, and returns that value."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def has_ipv6():
    try:
        with socket.socket(socket.AF_INET6) as probe:
            probe.bind(("::1", 0))
    except OSError:
        return False
    return True


def is_listening(port, host="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


class Server:
    """A server process on loopback, and the clients connected to it."""

    def __init__(self, command, log_path, **options):
        self.log_path = log_path
        self.port = None
        self.clients = []
        self.has_ended = False  # This becomes true when the test ends the server on purpose.
        with log_path.open("wb") as log:
            self.process = subprocess.Popen([str(word) for word in command], stderr=log, **options)

    def log(self):
        return self.log_path.read_text()

    def await_start(self, started):
        def check():
            assert self.process.poll() is None, self.log()
            return started()

        wait_for(check)

    def read_port(self):
        if listening := re.search(r"listening on \S+:(\d+)", self.log()):
            self.port = int(listening[1])

    def connect(self, address=None, tls=None, kind=Client):
        self.clients.append(kind(address or ("127.0.0.1", self.port), tls))
        return self.clients[-1]

    def connect_text(self, **options):
        return self.connect(kind=TextClient, **options)

    def hang_up(self, words):
        """Sends SIGHUP, and waits until `words` appears in the log one more time."""
        before = self.log().count(words)
        self.process.send_signal(signal.SIGHUP)
        wait_for(lambda: self.log().count(words) > before)

    def take_snapshot(self):
        before = self.log().count("took a snapshot")
        self.process.send_signal(signal.SIGUSR1)
        wait_for(lambda: self.log().count("took a snapshot") > before)

    def status_bytes(self, field):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{field}:\s+(\d+) kB", status)[1]) * 1024

    @contextmanager
    def frozen(self):
        """Pauses the server.

        When it resumes, it sees all requests sent during the pause at once.
        """
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def kill(self):
        self.process.kill()
        assert self.await_exit() == -signal.SIGKILL and "Sanitizer" not in self.log(), self.log()

    def await_exit(self):
        self.has_ended = True
        return self.process.wait(TIMEOUT_SECONDS)

    def stop(self):
        for client in self.clients:
            client.close()
        self.process.terminate()
        try:
            return self.process.wait(TIMEOUT_SECONDS)
        finally:
            self.process.kill()
