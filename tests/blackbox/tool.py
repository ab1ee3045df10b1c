"""Runs saekin-cli, in a pipe or on a terminal."""

import os
import pty
import select
import signal
import subprocess
import termios
from dataclasses import dataclass
from pathlib import Path

from processes import BUILD, wait_for
from wire import TIMEOUT_SECONDS

NOT_FOUND, MISTAKE, REFUSED, NO_CONNECTION, INCONSISTENT = range(1, 6)


def command_for(server, *words):
    words = [BUILD / "saekin-cli", "-p", server.port, *words]
    return [word if isinstance(word, bytes) else str(word) for word in words]


@dataclass(frozen=True)
class Output:
    raw: bytes
    errors: str

    @property
    def text(self):
        return self.raw.decode()


def cli(server, *words, code=0, stdin=b"", **variables):
    """Runs the tool, and checks its exit code."""
    result = subprocess.run(
        command_for(server, *words),
        input=stdin,
        capture_output=True,
        timeout=TIMEOUT_SECONDS,
        env=os.environ | variables,
    )
    assert result.returncode == code, result
    return Output(result.stdout, result.stderr.decode())


def exported(server, *words):
    return sorted(cli(server, "export", *words).raw.splitlines())


class Terminal:
    """A program on a pseudo-terminal of its own."""

    def __init__(self, command, **variables):
        self.unread = b""
        self.pid, self.descriptor = pty.fork()
        if self.pid == 0:
            # A test that runs in the background has inherited a SIGINT that is ignored.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.execvpe(command[0], command, os.environ | {"TERM": "xterm"} | variables)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.pid:
            os.kill(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)
        os.close(self.descriptor)

    def type(self, keys):
        os.write(self.descriptor, keys.encode())

    def await_line_editor(self):
        """Waits until the line editor waits for a key, so that it gets control keys too."""

        def is_waiting():
            is_raw = not termios.tcgetattr(self.descriptor)[3] & termios.ICANON
            return is_raw and ") S " in Path(f"/proc/{self.pid}/stat").read_text()

        wait_for(is_waiting)

    def answer_prompt(self, keys):
        self.read_until("saekin> ")
        self.await_line_editor()
        self.type(keys)

    def read_until(self, words):
        """Returns what is shown up to the end of the words."""
        while words.encode() not in self.unread:
            assert self._read(), self.unread
        before, found, self.unread = self.unread.partition(words.encode())
        return (before + found).decode().replace("\r\n", "\n")

    def finish(self):
        """Returns the exit code, and the rest of what is shown."""
        while self._read():
            pass
        _, status = os.waitpid(self.pid, 0)
        self.pid = None
        return os.waitstatus_to_exitcode(status), self.unread.decode().replace("\r\n", "\n")

    def _read(self):
        assert select.select([self.descriptor], [], [], TIMEOUT_SECONDS)[0], self.unread
        try:
            chunk = os.read(self.descriptor, 65536)
        except OSError:  # The program has closed the terminal.
            return False
        self.unread += chunk
        return bool(chunk)


def on_terminal(server, *words):
    with Terminal(command_for(server, *words)) as terminal:
        return terminal.finish()[1]
