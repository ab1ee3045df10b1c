"""Tests saekin-cli's commands for operators: top, rules, backup and cluster."""

import json
import re
import subprocess

from processes import RULES
from tool import MISTAKE, REFUSED, cli, command_for, exported
from wire import Op, frame, store

PHONE_INDEX = '\n[[record.index]]\nlookup = "phone::"\nfield = "/phone"\nunique = true\n'


def test_top_shows_rates_rules_and_keys(start):
    server = start("--rules", RULES, "--slow-request", 1)
    client = server.connect()
    client.set(b"user::1", b'{"email":"a@x"}')
    client.set(b"hot\x1b key", b"x" * 2000)
    reads = [frame(Op.GET, b"hot\x1b key")] * 99 + [frame(Op.GET, b"missing")]
    command = command_for(server, "top", "--count", 3)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as running:
        while running.poll() is None:
            client.batch(reads)
        screen = running.stdout.read()
    assert running.returncode == 0 and screen.count("per second") == 3
    assert re.search(r"hit ratio 9\d\.\d%\nper second: gets [1-9]", screen)
    assert re.search(r"Memory by rule\n(.+\n)*.* 1 entries  user::\n", screen)
    assert re.search(r"Hot keys\n +\d+/s  hot\\x1b key\n", screen)
    assert re.search(r"Slow requests\n +[\d.]+ ms  \d\d:\d\d:\d\d  \w+", screen)


def test_rules_are_checked_applied_and_shown(start, tmp_path):
    own, new = tmp_path / "own.toml", tmp_path / "new.toml"
    own.write_text(RULES.read_text())
    new.write_text(RULES.read_text() + PHONE_INDEX)
    server = start("--rules", own)
    assert "not been changed" in cli(server, "rules", "status").text
    server.connect().batch([store(b"user::%d" % number, b'{"phone":"5"}') for number in (1, 2)])
    assert re.search(r"user::[12]", cli(server, "rules", "apply", new, code=REFUSED).text)
    assert "refused: " in cli(server, "rules", "status").text

    cli(server, "delete", "user::2")
    assert "dry run: no violations" in cli(server, "rules", "apply", new, "--dry-run").text
    assert "phone::" not in cli(server, "rules", "show").text
    assert re.match(r"\+ .*phone::.*\napplied", cli(server, "rules", "apply", new).text)
    assert cli(server, "get", "phone::5").text == "1"
    assert len(json.loads(cli(server, "rules", "show").raw)["records"][0]["indexes"]) == 3
    assert "unchanged" in cli(server, "rules", "apply", new).text

    assert "--drop-rules" in cli(server, "rules", "apply", code=REFUSED).text
    assert re.match(r"- .*phone::.*\napplied", cli(server, "rules", "apply", "--drop-rules").text)
    assert "uniq" in cli(server, "rules", "apply", "-", stdin=b"uniq = 1", code=REFUSED).errors


def test_a_backup_starts_a_server_with_the_same_items(start, saekin, tmp_path):
    server = start("--rules", RULES, "--data-dir", tmp_path / "data")
    server.connect().batch([store(b"user::%d" % n, b'{"email":"%d"}' % n) for n in range(500)])
    backup = tmp_path / "backup"
    assert "verified" in cli(server, "backup", backup).text
    files = {path.name: path.read_bytes() for path in backup.iterdir()}
    assert "not an empty folder" in cli(server, "backup", backup, code=MISTAKE).errors
    assert files == {path.name: path.read_bytes() for path in backup.iterdir()}
    assert exported(start("--rules", RULES, "--data-dir", backup)) == exported(server)

    cli(saekin, "backup", tmp_path / "none", code=REFUSED)
    with min((tmp_path / "data").glob("*.snapshot")).open("r+b") as snapshot:
        snapshot.seek(-5, 2)
        snapshot.write(b"wrong")
    assert "damaged" in cli(server, "backup", tmp_path / "none", code=REFUSED).errors
    assert not (tmp_path / "none").exists()


def test_the_clusters_commands_and_its_members(cluster):
    leader = cluster.start()
    follower = cluster.others(leader)[0]
    flags = "--cluster", "shop", "--etcd", cluster.etcd.urls[0]
    screen = cli(follower, "top", "--count", 1).text
    assert re.search(rf"{leader.name}  leader +in sync", screen) and screen.count("follower") == 2
    cli(follower, "cluster", "min-copies", 1, *flags)
    cli(follower, "cluster", "switchover", follower.name, *flags)
    assert cluster.leader() is follower
    status = cli(follower, "cluster", "status", *flags).text
    assert f"leader {follower.name}" in status and "1 needed" in status
    cli(follower, "cluster", "switchover", "nobody", *flags, code=REFUSED)
    assert "--cluster" in cli(follower, "cluster", "status", code=MISTAKE).errors
