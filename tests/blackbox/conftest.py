import os
import pwd

import pytest
from certificates import Authority
from processes import BUILD, Server, free_port, is_listening
from replication.cluster import Cluster


@pytest.fixture
def start(tmp_path):
    """Provides a function that starts Saekin with the given flags.

    The server must exit with status 0. Another status may mean that a sanitizer found an error.
    """
    servers = []

    def start_server(*flags, until="limits:", **options):
        command = [BUILD / "saekin", "-p", 0, "-t", 2, "-m", 64, *flags]
        server = Server(command, tmp_path / f"saekin-{len(servers)}.log", **options)
        servers.append(server)
        server.await_start(lambda: until in server.log())
        server.read_port()
        return server

    yield start_server
    failures = [server.log() for server in servers if server.stop() and not server.has_ended]
    assert not failures, "\n".join(failures)


@pytest.fixture
def saekin(start):
    return start()


@pytest.fixture
def client(saekin):
    return saekin.connect()


@pytest.fixture
def text(saekin):
    return saekin.connect_text()


@pytest.fixture
def cluster(tmp_path):
    """Provides three nodes and an etcd, none of which is running yet."""
    made = Cluster(tmp_path)
    yield made
    made.close()


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture
def start_memcached(tmp_path):
    servers = []

    def start_server(*flags):
        port = free_port()
        user = pwd.getpwuid(os.geteuid()).pw_name
        command = ["memcached", "-l", "127.0.0.1", "-p", port, "-t", 1, "-u", user, *flags]
        server = Server(command, tmp_path / f"memcached-{len(servers)}.log")
        server.port = port
        servers.append(server)
        server.await_start(lambda: is_listening(port))
        return server

    yield start_server
    for server in servers:
        server.stop()


@pytest.fixture
def memcached(start_memcached):
    return start_memcached("-m", 256)
