"""Tests saekin-cli's commands for single keys, its prompt, and how it connects."""

import json
import re
import shlex
from types import SimpleNamespace

import pytest
from processes import ROOT, RULES, SHOP_RULES, free_port
from tool import (
    MISTAKE,
    NO_CONNECTION,
    NOT_FOUND,
    REFUSED,
    Terminal,
    cli,
    command_for,
    on_terminal,
)
from wire import Op, frame, store


def test_a_value_passes_through_a_pipe_exactly(saekin, client, text):
    value = bytes(range(256)) * 2000
    cli(saekin, "set", "a key", "--flags", "010", "--ttl", 40 * 86400, stdin=value)
    assert cli(saekin, "get", "a key").raw == value
    assert client.call(frame(Op.GET, b"a key")).extras == (10).to_bytes(4, "big")
    assert 39 * 86400 < int(text.call("mg YSBrZXk= b t|").split()[1][1:].strip("|")) < 41 * 86400
    for value in "", "-5", "[1,2]", "stats", '{ "a" : 1.50 }':
        cli(saekin, "set", "get", value)
        assert cli(saekin, "get", "get").text == value


def test_exit_codes_tell_the_outcomes_apart(saekin):
    for command in "get", "delete", "incr":
        assert "no such key" in cli(saekin, command, "k", code=NOT_FOUND).errors
    assert cli(saekin, "incr", "k", "--initial", 7).text == "7\n"
    assert cli(saekin, "incr", "k", 5).text == "12\n"
    assert "exists" in cli(saekin, "set", "k", "x", "--add", code=REFUSED).errors
    assert "(-I)" in cli(saekin, "set", "big", stdin=b"x" * 2**21, code=REFUSED).errors
    cli(saekin, "set", "k", "x")
    assert "not a number" in cli(saekin, "incr", "k", code=REFUSED).errors
    cli(saekin, "delete", "k")
    for words in ["gte", "k"], ["get"], ["get", "k" * 251], ["incr", "k", "-1"], ["rules"]:
        assert len(cli(saekin, *words, code=MISTAKE).errors.splitlines()) == 1
    nobody = SimpleNamespace(port=free_port())
    assert "cannot connect" in cli(nobody, "stats", code=NO_CONNECTION).errors
    with saekin.frozen():
        assert "not answered" in cli(saekin, "stats", "--timeout", 1, code=NO_CONNECTION).errors


def test_a_value_that_looks_like_a_flag_is_not_dropped(saekin, client):
    for value in ["-high", "-V", "++"]:
        assert "put --" in cli(saekin, "set", "k", value, code=MISTAKE).errors
        cli(saekin, "set", "k", "--", value)
        assert client.get(b"k") == value.encode()
    cli(saekin, "rules", "apply", "", code=MISTAKE)


def test_a_terminal_gets_readable_json_and_no_control_characters(saekin, client):
    client.set(b"json", b'{"b":[1.50,{}],"a":"x, \\"y\\":\xc2\x9b"}')
    client.set(b"\x1b[2J", b"\x1b]0;title\x07\xff\n\xeb\x85\xb9")
    shown = '{\n  "b": [\n    1.50,\n    {}\n  ],\n  "a": "x, \\"y\\":\\xc2\\x9b"\n}\n'
    assert on_terminal(saekin, "get", "json") == shown
    assert on_terminal(saekin, "get", "\x1b[2J") == "\\x1b]0;title\\x07\\xff\n녹\n"
    assert on_terminal(saekin, "keys", "\x1b") == "\\x1b[2J\n"
    assert "\x1b" not in cli(saekin, "get", "\x1b[H", code=NOT_FOUND).errors


def test_keys_and_stats_are_listed(start):
    server = start("--collections", "shop.users")
    for key in "a:1", "a:\n2", "b":
        cli(server, "set", key, "v")
    cli(server, "set", "a:3", "w", "-c", "shop.users")
    assert sorted(cli(server, "keys", "a:", "--null").raw.split(b"\0")) == [b"", b"a:\n2", b"a:1"]
    assert cli(server, "keys", "-c", "shop.users").text == "a:3\n"
    assert cli(server, "get", "a:3", "-c", "shop.users").text == "w"
    assert "no collection" in cli(server, "get", "k", "-c", "shop.x", code=MISTAKE).errors
    assert "curr_items 4\n" in cli(server, "stats").text
    assert "items:shop.users 1\n" in cli(server, "stats", "collections").text


def test_get_follows_the_pages_of_a_list(start):
    server = start("--rules", SHOP_RULES)
    ids = [str(number) for number in range(1000, 3500)]
    server.connect().batch([store(id.encode(), b'{"city":"x","name":"n"}') for id in ids])
    for key in "city::x", "customers-by-name":
        assert json.loads(cli(server, "get", key).raw) == {"ids": ids, "next": None}
    assert json.loads(on_terminal(server, "get", "city::x"))["ids"] == ids
    assert json.loads(cli(server, "get", "customers-by-name?limit=2").raw)["ids"] == ids[:2]
    assert "unknown option" in cli(server, "get", "customers-by-name?x", code=MISTAKE).errors

    page = cli(server, "get", "city::x", "--one-page").raw
    assert len(json.loads(page)["ids"]) == 1000
    cli(server, "set", "cached", stdin=page)
    assert cli(server, "get", "cached").raw == page


def test_a_batch_runs_once_or_says_why_not(start, saekin):
    server = start("--rules", SHOP_RULES)
    cli(server, "set", "stock::tea", 3)
    steps = '{"steps":[{"decr":"stock::tea","by":2}]}'
    for _ in range(2):
        result = cli(server, "batch", "--token", "t", stdin=steps.encode())
        assert json.loads(result.raw) == {"ok": True, "results": [{"value": 1}]}
    assert "below 0" in json.loads(cli(server, "batch", steps, code=REFUSED).raw)["why"]
    assert cli(server, "batch", steps + " ", "--token", "t", code=REFUSED).raw == b""
    assert "batches =" in cli(saekin, "batch", steps, code=REFUSED).errors
    assert "has not run" in cli(saekin, "batch", steps, "--prefix", "b:", code=REFUSED).errors


def test_the_prompt_completes_remembers_and_survives_mistakes(saekin, client, tmp_path):
    with Terminal(command_for(saekin), HOME=str(tmp_path), LC_ALL="C") as terminal:
        for keys, words in [
            ('set 녹차 {"a": "b c"} --fl\t7\n', "stored"),
            ("get 'no such'\n", "no such: there is no such key"),
            ('get "open\n', "not closed"),
            ("help get\n", "--one-page"),
            ("rul\tsh\t\n", "{}"),
            (" set secret 1\n", "stored"),
            ("top\n", "hit ratio"),
        ]:
            terminal.answer_prompt(keys)
            terminal.read_until(words)
        terminal.type("\x03")
        terminal.answer_prompt("delete 녹차")
        terminal.read_until("녹차")
        terminal.await_line_editor()
        terminal.type("\x03")
        terminal.answer_prompt("get 녹차\n")
        terminal.read_until('  "a": "b c"\r\n}')
        terminal.answer_prompt("\x04")
        assert terminal.finish()[0] == 0
    assert client.call(frame(Op.GET, "녹차".encode())).extras == (7).to_bytes(4, "big")
    history = tmp_path / ".saekin_history"
    assert history.stat().st_mode & 0o077 == 0 and b"secret" not in history.read_bytes()

    with Terminal(command_for(saekin), HOME=str(tmp_path)) as terminal:
        terminal.answer_prompt("\x1b[A\n")
        terminal.read_until('"b c"')
        terminal.answer_prompt("quit\n")
        assert terminal.finish()[0] == 0


def test_a_script_goes_on_after_a_miss_and_stops_at_a_failure(saekin, client):
    script = b'# A comment\r\nset a "x\\ty"\r\n\r\nget b\nget a\n'
    assert cli(saekin, stdin=script, code=NOT_FOUND).text == "x\ty\n"
    cli(saekin, stdin=b"incr a\nset b 1\n", code=REFUSED)
    cli(saekin, stdin=b"set b\nset b 1\n", code=MISTAKE)
    assert client.get(b"b") is None


def test_a_password_comes_from_a_file_a_variable_or_the_terminal(start, saekin, tmp_path):
    (tmp_path / "users").write_text("app:open sesame\nreader:r")
    (tmp_path / "rights").write_text('[[user]]\nname = "reader"\nread_only = true')
    (tmp_path / "password").write_bytes(b"open sesame\r\n")
    server = start("-Y", tmp_path / "users", "--rights", tmp_path / "rights")
    cli(server, "-u", "app", "--password-file", tmp_path / "password", "set", "k", "v")
    assert cli(server, "keys", SAEKIN_USER="app", SAEKIN_PASSWORD="open sesame").text == "k\n"
    with Terminal(command_for(server, "-u", "app", "get", "k")) as terminal:
        terminal.read_until("Password of app")
        terminal.type("open sesame\n")
        assert terminal.finish() == (0, f" at 127.0.0.1 port {server.port}: \nv\n")

    for words in ["get", "k"], ["stats"]:
        assert "wants a login" in cli(server, *words, code=NO_CONNECTION).errors
        wrong = cli(server, *words, "-u", "app", SAEKIN_PASSWORD="x", code=NO_CONNECTION)
        assert "rejects" in wrong.errors
    reader = {"SAEKIN_USER": "reader", "SAEKIN_PASSWORD": "r"}
    for words in ["set", "k", "w"], ["keys"], ["rules", "apply", RULES]:
        assert "permission denied" in cli(server, *words, code=REFUSED, **reader).errors
    screen = cli(server, "top", "--count", 1, **reader).text
    assert "hit ratio" in screen and "does not show" in screen
    # A server without users must not store the login as an item.
    assert cli(saekin, "keys", **reader).text == ""
    cli(saekin, "get", "k", code=NOT_FOUND, **reader)


def test_tls_verifies_the_server(start, authority):
    server_identity, own = authority.issue("server"), authority.issue("tool")
    trusted = authority.own.certificate
    flags = server_identity.server_flags("ssl_verify_mode=2", f"ssl_ca_cert={trusted}")
    server = start("-l", "127.0.0.1", *flags)
    tls = "--tls-ca", trusted, "--tls-cert", own.certificate, "--tls-key", own.key
    value = b"x" * 900_000
    cli(server, *tls, "set", "k", stdin=value)
    assert cli(server, *tls, "-H", "localhost", "get", "k").raw == value
    # This is the same address under a name that the certificate does not have.
    assert "mismatch" in cli(server, *tls, "-H", "127.1", "stats", code=NO_CONNECTION).errors
    assert "handshake failed" in cli(server, *tls[2:], "stats", code=NO_CONNECTION).errors
    cli(server, *tls[:2], "stats", code=NO_CONNECTION)
    cli(server, "stats", code=NO_CONNECTION)


def test_a_unix_socket_and_a_real_memcached_work(start, memcached, tmp_path):
    start("-s", tmp_path / "socket")
    assert "saekin_version" in cli(memcached, "-s", tmp_path / "socket", "stats").text
    cli(memcached, "set", "k", "v")
    assert cli(memcached, "get", "k").text == "v"
    assert "does not have this command" in cli(memcached, "export", code=REFUSED).errors


@pytest.mark.parametrize("rules, number", [(None, 0), (RULES, 1)])
def test_the_readmes_examples_do_as_they_say(start, rules, number):
    server = start(*(["--rules", rules] if rules else []))
    example = re.findall(r"```console\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[number]
    steps = re.findall(r"^\$ (?:saekin-cli|\./dev cli) (.*)\n([^$]*)", example, re.M)
    assert len(steps) == example.count("$ ") > 1
    for line, shown in steps:
        assert on_terminal(server, *shlex.split(line, comments=True)) == shown
