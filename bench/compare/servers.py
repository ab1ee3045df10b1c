"""Starts the servers under comparison on one core, and loads them from another."""

from __future__ import annotations

import json
import os
import pwd
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

SAEKIN = "Saekin"
MEMCACHED = "memcached"
CANNED = "canned"
REDIS = "Redis"
VALKEY = "Valkey"
POSTGRESQL = "PostgreSQL"
OTHER_SERVERS = {MEMCACHED, CANNED, REDIS, VALKEY, POSTGRESQL}

START_SECONDS_MAX = 60


@dataclass(frozen=True)
class Rig:
    """Says which programs to run, and on which cores."""

    # This build supplies the load generator and the canned server, and holds the data folders.
    build: Path
    # This build supplies the Saekin server and the microbenchmarks that are measured.
    measured_build: Path
    server_cores: str
    load_cores: str

    def on_both_cores(self) -> Rig:
        both = f"{self.load_cores},{self.server_cores}"
        return replace(self, server_cores=both, load_cores=both)

    def command(self, name: str, port: int, memory_mib: int) -> list[str]:
        if name == CANNED:
            return [str(self.build / "canned-server"), str(port)]
        if name in (REDIS, VALKEY):
            program = f"{name.lower()}-server"
            return [program, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        program = "memcached" if name == MEMCACHED else str(self.measured_build / "saekin")
        user = pwd.getpwuid(os.geteuid()).pw_name
        flags = f"-l 127.0.0.1 -p {port} -t 1 -m {memory_mib} -u {user}"
        return [program, *flags.split()]

    def serve(self, name: str, memory_mib: int, *flags: object) -> AbstractContextManager[Server]:
        port = free_port()
        return self.run(name, port, [*self.command(name, port, memory_mib), *map(str, flags)])

    @contextmanager
    def run(
        self,
        name: str,
        port: int,
        command: list[str],
        user: str | None = None,
        stop_signal: int = signal.SIGKILL,
    ) -> Iterator[Server]:
        command, quiet = pinned(self.server_cores, command), subprocess.DEVNULL
        with subprocess.Popen(command, stdout=quiet, stderr=quiet, user=user) as process:
            try:
                server = Server(self, name, process, port)
                server.await_until(lambda: _is_listening(port))
                yield server
            finally:
                process.send_signal(stop_signal)


@dataclass(frozen=True)
class Server:
    rig: Rig
    name: str
    process: subprocess.Popen[bytes]
    port: int

    @property
    def pid(self) -> int:
        return self.process.pid

    def await_until(self, has_started: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS_MAX
        while not has_started():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{self.process.args!r} did not start")
            time.sleep(0.02)

    def load(self, *arguments: object) -> dict[str, Any]:
        """Runs saekin-bench against this server, and returns its report."""
        command = [str(self.rig.build / "saekin-bench"), *map(str, arguments)]
        command += ["--port", str(self.port), "--json", "--quiet"]
        if self.name == CANNED:
            command.append("--no-value-check")
        cpu_seconds_before = self.cpu_seconds()
        output = subprocess.check_output(pinned(self.rig.load_cores, command))
        report: dict[str, Any] = json.loads(output)
        report["server_cpu_seconds"] = self.cpu_seconds() - cpu_seconds_before
        return report

    def load_whole(self, *arguments: object) -> dict[str, Any]:
        """Runs a load and returns its report. Fails if any request misses or is refused."""
        report = self.load(*arguments)
        if report["misses"] or report["refused"]:
            raise RuntimeError(f"{self.name} did not hold every item: {report}")
        return report

    def operations_per_cpu_second(self, *arguments: object) -> float:
        report = self.load_whole(*arguments)
        return float(report["operations"] / report["server_cpu_seconds"])

    def stat(self, name: str) -> int:
        with socket.create_connection(("127.0.0.1", self.port)) as connection:
            connection.sendall(b"stats\r\nquit\r\n")
            words = connection.makefile().read().split()
        return int(words[words.index(name) + 1])

    def cpu_seconds(self) -> float:
        """Returns the user and system time of the server's threads and child processes."""
        return _cpu_seconds_of(self.pid)

    def resident_bytes(self) -> int:
        pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE")


def pinned(cores: str, command: list[str]) -> list[str]:
    return ["taskset", "--cpu-list", cores, *command]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _cpu_seconds_of(pid: int) -> float:
    seconds = 0.0
    for thread in Path(f"/proc/{pid}/task").iterdir():
        seconds += int((thread / "schedstat").read_text().split()[0]) / 1e9
        seconds += sum(map(_cpu_seconds_of, map(int, (thread / "children").read_text().split())))
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    ticks_of_ended_children = int(fields[13]) + int(fields[14])
    return seconds + ticks_of_ended_children / os.sysconf("SC_CLK_TCK")
