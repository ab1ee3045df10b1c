"""Tests Couchbase's own SDKs for Node, Python, Java and Go.

Each SDK has a program with three modes. It prints "connected" first.

- `features` waits for its input to end. It then tries each feature, and prints "passed NAME".
- `transfer` moves money between two accounts in transactions until its input ends. After each
  commit it prints "sum" and the sum of the two balances.
- `abandon` stages a user whose email is the SDK's name, prints "staged", and waits to be killed.
"""

import json
import os
import random
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from couchbase_wire import Documents
from processes import ROOT, SEED, free_port, run, wait_for

HERE = Path(__file__).parent
BUILT = ROOT / "build/sdks"
EXAMPLES = ROOT / "docs/examples/couchbase"
JAVA = ["java", "-ea", "-XX:TieredStopAtLevel=1", "-cp", f"{BUILT}/java:{BUILT}/jars/*"]
PYTHON = BUILT / "python/bin/python"
PROGRAMS = {
    "Node": ["node", HERE / "program.js"],
    "Python": [PYTHON, HERE / "program.py"],
    "Java": [*JAVA, "Program"],
    "Go": [BUILT / "go-program"],
}
FIRST_PROGRAMS = {
    "Node": ["node", EXAMPLES / "start.js"],
    "Python": [PYTHON, EXAMPLES / "start.py"],
    "Java": [*JAVA, "Start"],
    "Go": [BUILT / "go-start"],
}
FLAGS = ["--rules", HERE / "rules.toml", "--collections", "shop.things"]
WITH_USER = os.environ | {"SAEKIN_USER": "app", "SAEKIN_PASSWORD": "secret"}
SDK_ENVIRONMENT = os.environ | {"NODE_PATH": str(ROOT / "build/clients/node_modules")}
SUM = 200

each_sdk = pytest.mark.parametrize("sdk", PROGRAMS)


class Program:
    def __init__(self, sdk, mode, ports, folder, authority=None):
        scheme = "couchbases" if authority else "couchbase"
        variables = {"ADDRESS": f"{scheme}://" + ",".join(f"127.0.0.1:{port}" for port in ports)}
        if authority:
            variables["CA_FILE"] = str(authority.own.certificate)
        self.output = folder / f"{sdk}-{time.monotonic_ns()}.out"
        with self.output.open("w") as output:
            self.process = subprocess.Popen(
                [*PROGRAMS[sdk], mode], stdin=subprocess.PIPE, stdout=output, stderr=output,
                env=SDK_ENVIRONMENT | variables,
            )

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()

    def printed(self, word):
        return re.findall(rf"^{word} ?(.*)\n", self.output.read_text(), re.M)

    def await_printed(self, word, count=1):
        """Waits long enough for an SDK to clean up after a client that has died."""
        deadline = time.monotonic() + 120
        while len(self.printed(word)) < count:
            assert self.process.poll() is None, self.output.read_text()
            assert time.monotonic() < deadline, self.output.read_text()[-2000:]
            time.sleep(0.02)

    def finish(self):
        self.process.stdin.close()
        assert self.process.wait(120) == 0, self.output.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()


def promised_features(sdk):
    """Returns the tests that the manual's table names, in the rows that say yes for this SDK."""
    manual = (ROOT / "docs/couchbase.md").read_text()
    rows = [line.split("|") for line in manual.splitlines() if line.startswith("|")]
    [heading] = [row for row in rows if " Test " in row]
    return [
        row[heading.index(" Test ")].strip(" `")
        for row in rows
        if len(row) == len(heading) and row[heading.index(f" {sdk} ")] == " yes "
    ]


def assert_has_every_feature(sdk, program):
    program.finish()
    assert program.printed("passed") == promised_features(sdk) != []


def fill_the_table(server):
    """Makes a scan take several turns before it has its first key."""
    client = server.connect_text()
    client.send(b"".join(b"set %d 0 0 1 noreply\r\nx\r\n" % key for key in range(30_000)))
    assert client.call("mn|") == "MN|"


@each_sdk
def test_a_first_program(start, sdk):
    server = start("--collections", "shop.users", env=WITH_USER)
    result = run(*FIRST_PROGRAMS[sdk], f"couchbase://127.0.0.1:{server.port}", env=SDK_ENVIRONMENT)
    assert (result.returncode, result.stdout) == (0, "minji@example.com\n"), result.stderr


@pytest.mark.parametrize("sdk", ["Node", "Python", "Go"])
def test_a_server_without_users_accepts_any_login(start, sdk):
    server = start("--collections", "shop.users")
    result = run(*FIRST_PROGRAMS[sdk], f"couchbase://127.0.0.1:{server.port}", env=SDK_ENVIRONMENT)
    assert (result.returncode, result.stdout) == (0, "minji@example.com\n"), result.stderr


@each_sdk
def test_features(start, tmp_path, sdk):
    server = start(*FLAGS, "--data-dir", tmp_path / "data", env=WITH_USER)
    with Program(sdk, "features", [server.port], tmp_path) as program:
        assert_has_every_feature(sdk, program)


@each_sdk
def test_features_with_tls_and_a_large_table(start, tmp_path, authority, sdk):
    flags = [*FLAGS, "--data-dir", tmp_path / "data"]
    filled = start(*flags)
    fill_the_table(filled)
    filled.stop()
    server = start(*flags, *authority.issue("server").server_flags())
    with Program(sdk, "features", [server.port], tmp_path, authority) as program:
        assert_has_every_feature(sdk, program)


def start_cluster(cluster):
    cluster.flags = FLAGS
    for node in cluster.nodes:
        node.environment = WITH_USER
    cluster.start()
    return [node.port for node in reversed(cluster.nodes)]


@each_sdk
def test_features_across_a_failover(cluster, tmp_path, sdk):
    with Program(sdk, "features", start_cluster(cluster), tmp_path) as program:
        program.await_printed("connected")
        cluster.leader().kill()
        cluster.leader()
        time.sleep(6)  # The SDKs poll for the map every 2.5 seconds, and may try the dead node.
        assert_has_every_feature(sdk, program)


def start_every_sdk(mode, ports, folder, running):
    programs = [running.enter_context(Program(sdk, mode, ports, folder)) for sdk in PROGRAMS]
    for program in programs:
        program.await_printed("connected")
    return programs


def test_an_email_is_held_until_the_transaction_of_a_dead_client_expires(start, tmp_path):
    server = start(*FLAGS, env=WITH_USER)
    users = Documents(server.connect(), "shop.users", login=(b"app", b"secret"))

    def can_take_email(sdk):
        return users.set(b"other", json.dumps({"email": sdk}).encode()).status == 0

    with ExitStack() as running:
        for program in start_every_sdk("abandon", [server.port], tmp_path, running):
            program.await_printed("staged")
        time.sleep(2)  # The server has then looked at each transaction, and they last 15 seconds.
        assert not any(map(can_take_email, PROGRAMS))
    for sdk in PROGRAMS:
        wait_for(lambda: can_take_email(sdk))
        assert users.xattr(sdk.encode(), b"txn") is None


def transfer_through(sdk, ports, folder, connect, fail_server):
    """Runs two clients against each other, while they and the server are killed."""
    def accounts():
        return Documents(connect(), "shop.things", login=(b"app", b"secret"))

    for key in (b"from", b"to"):
        assert accounts().set(key, b'{"balance":%d}' % (SUM // 2)).status == 0
    chance = random.Random(SEED)
    with ExitStack() as running:
        programs = []

        def start_program():
            programs.append(running.enter_context(Program(sdk, "transfer", ports, folder)))
            programs[-1].await_printed("connected")

        def await_transfers():
            def count():
                return sum(len(program.printed("sum")) for program in programs)

            wanted, deadline = count() + 10, time.monotonic() + 120
            while count() < wanted:
                assert time.monotonic() < deadline, programs[-1].output.read_text()[-2000:]
                time.sleep(chance.uniform(0, 0.1))

        start_program()
        for _ in range(2):
            start_program()
            await_transfers()
            fail_server()
            await_transfers()
            programs[-2].kill()
        await_transfers()
        programs[-1].finish()

    sums = [int(each) for program in programs for each in program.printed("sum")]
    source, target = (json.loads(accounts().get(key).value)["balance"] for key in (b"from", b"to"))
    assert set(sums) == {source + target} == {SUM} and target - SUM // 2 >= len(sums)


def test_transfers_keep_the_sum_under_contention_and_kills(start, tmp_path):
    def transfer(sdk, flags, servers):
        def restart():
            servers[-1].kill()
            servers.append(start(*flags, env=WITH_USER))

        transfer_through(sdk, [servers[0].port], tmp_path, lambda: servers[-1].connect(), restart)

    # Most of the time is spent waiting for the SDKs' cleanup, so they all run at once.
    with ThreadPoolExecutor(len(PROGRAMS)) as pool:
        runs = []
        for sdk in PROGRAMS:
            flags = [*FLAGS, "-p", free_port(), "--data-dir", tmp_path / sdk]
            runs.append(pool.submit(transfer, sdk, flags, [start(*flags, env=WITH_USER)]))
        for each in runs:
            each.result()


def test_all_the_sdks_share_two_accounts_across_failovers(cluster, tmp_path):
    ports = start_cluster(cluster)

    def accounts():
        return Documents(cluster.leader().connect(), "shop.things", login=(b"app", b"secret"))

    for key in (b"from", b"to"):
        assert accounts().set(key, b'{"balance":%d}' % (SUM // 2)).status == 0
    with ExitStack() as running:
        programs = start_every_sdk("transfer", ports, tmp_path, running)
        for _ in range(2):
            leader = cluster.await_whole()
            leader.kill()
            cluster.leader()
            leader.start()
        for program in programs[:-1]:
            program.finish()
        # Two more commits show that no transaction is left unfinished.
        programs[-1].await_printed("sum", len(programs[-1].printed("sum")) + 2)
        programs[-1].finish()

    sums = [int(each) for program in programs for each in program.printed("sum")]
    source, target = (json.loads(accounts().get(key).value)["balance"] for key in (b"from", b"to"))
    assert set(sums) == {source + target} == {SUM} and target - SUM // 2 >= len(sums)
