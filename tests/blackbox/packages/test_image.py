"""Tests the image that `./dev docker` has built, and the compose files."""

import json
import os
import sys
import uuid
from contextlib import suppress

import pylibmc
import pytest
from processes import ROOT, RULES, SHOP_RULES, free_port, run, wait_for
from shop_example import SHOP_OUTPUT

ENGINE = os.environ.get("SAEKIN_TEST_ENGINE", "docker")
PROFILE = b'{"email":"lily@example.com"}'


def engine(*arguments):
    result = run(ENGINE, *arguments)
    assert result.returncode == 0, result.stderr
    return (result.stdout + result.stderr * (arguments[0] == "logs")).strip()


def inspect(name):
    return json.loads(engine("inspect", name))[0]


def is_healthy(name):
    _, *check = inspect(name)["Config"]["Healthcheck"]["Test"]
    return run(ENGINE, "exec", name, *check).returncode == 0


def client_of(address, password="secret"):
    return pylibmc.Client([address], binary=True, username="app", password=password)


def connect(name):
    wait_for(lambda: is_healthy(name))
    return client_of(engine("port", name, "11300/tcp"))


@pytest.fixture
def container():
    name = f"saekin-test-{uuid.uuid4().hex}"
    flags = f"--name {name} --read-only --cap-drop ALL --security-opt no-new-privileges"
    flags += " --memory 500m --cpus 1 -p 127.0.0.1::11300"
    flags += " -e SAEKIN_USER=app -e SAEKIN_PASSWORD=secret"
    command = "saekin memcached -p 11300 --data-dir /data --rules /rules.toml"
    try:
        engine("run", "-d", *flags.split(), "-v", f"{RULES}:/rules.toml:ro", *command.split())
        yield name
    finally:
        run(ENGINE, "rm", "--force", "--volumes", name)


def test_it_is_not_root_and_fits_its_limits(container):
    wait_for(lambda: is_healthy(container))
    assert engine("exec", container, "id", "-u") == "11211"
    log = engine("logs", container)
    assert "memory 350 MiB" in log and "threads 1" in log


@pytest.mark.parametrize("ending, status", [("stop", 0), ("kill", 137)])
def test_accounts_outlast_a_restart(container, ending, status):
    client = connect(container)
    assert client.add(f"user::{client.incr('seq::user')}", PROFILE)
    engine(ending, container)
    wait_for(lambda: not inspect(container)["State"]["Running"])
    assert inspect(container)["State"]["ExitCode"] == status

    engine("start", container)
    client = connect(container)
    assert client.get("user-by-email::LILY@example.com") == PROFILE
    assert not client.add(f"user::{client.incr('seq::user')}", PROFILE)


def test_a_shell_command_and_a_probe_by_nc_work_as_in_memcacheds_image():
    name = f"saekin-test-{uuid.uuid4().hex}"
    probe = "exec", name, "sh", "-c", "echo stats | nc 127.0.0.1 11211"
    try:
        engine("run", "-d", "--name", name, "saekin", "sh", "-euc", "m=32; exec memcached -m $m")
        wait_for(lambda: is_healthy(name))
        assert f"limit_maxbytes {32 * 2**20}" in engine(*probe)
    finally:
        run(ENGINE, "rm", "--force", "--volumes", name)


def test_the_shop_example_runs():
    name = f"saekin-test-{uuid.uuid4().hex}"
    flags = f"--name {name} -p 127.0.0.1::11211 -v {SHOP_RULES}:/shop.toml:ro"
    try:
        engine("run", "-d", *flags.split(), "saekin", "--rules", "/shop.toml")
        wait_for(lambda: is_healthy(name))
        address = engine("port", name, "11211/tcp")
        shop = run(sys.executable, SHOP_RULES.with_name("shop.py"), address)
        assert (shop.stdout, shop.stderr) == (SHOP_OUTPUT, "")
    finally:
        run(ENGINE, "rm", "--force", "--volumes", name)


def test_the_image_has_the_command_line_tool(container):
    wait_for(lambda: is_healthy(container))
    assert "curr_items" in engine("exec", container, "saekin-cli", "-p", "11300", "stats")


def test_a_frozen_server_is_unhealthy(container):
    wait_for(lambda: is_healthy(container))
    engine("kill", "--signal", "STOP", container)
    assert not is_healthy(container)
    engine("kill", "--signal", "CONT", container)
    wait_for(lambda: is_healthy(container))


class Compose:
    def __init__(self, file):
        self.file, self.project = ROOT / "docker" / file, f"saekin-test-{uuid.uuid4().hex}"
        self.port = free_port()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.run("down", "-v")

    def run(self, *arguments):
        program = ["docker", "compose"] if ENGINE == "docker" else ["podman-compose"]
        env = os.environ | {"SAEKIN_PASSWORD": "secret", "SAEKIN_HOST_PORT": str(self.port)}
        result = run(*program, "-p", self.project, "-f", self.file, *arguments, env=env)
        assert result.returncode == 0, result.stderr

    def connect(self):
        def answering_client():
            with suppress(pylibmc.Error):
                client = client_of(f"127.0.0.1:{self.port}")
                client.set("ready", b"")
                return [client]

        return wait_for(answering_client)[0]


def test_compose_gives_a_durable_server_with_rules_and_a_password():
    with Compose("compose.yaml") as compose:
        compose.run("up", "-d")
        assert compose.connect().add("user::1", PROFILE)
        with pytest.raises(pylibmc.Error):
            client_of(f"127.0.0.1:{compose.port}", password="wrong").set("key", b"")
        compose.run("down")
        compose.run("up", "-d")
        assert compose.connect().get("email::lily@example.com") == b"1"


def test_compose_gives_a_cluster_that_survives_the_loss_of_any_node():
    with Compose("compose.cluster.yaml") as compose:
        compose.run("up", "-d")
        for node in "abc":
            assert compose.connect().add(f"cart::{node}", b"{}")
            compose.run("stop", "-t", "0", node)
            assert compose.connect().get(f"cart::{node}") == b"{}"
            compose.run("start", node)
