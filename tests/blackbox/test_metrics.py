"""Tests --metrics-port as Prometheus and its tools use it."""

import json
import re
import select
import socket
from base64 import b64encode
from contextlib import ExitStack, closing
from http.client import HTTPSConnection
from pathlib import Path
from urllib.error import URLError
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

import pytest
from processes import (
    ROOT,
    RULES,
    Server,
    assert_refuses_to_start,
    free_port,
    has_ipv6,
    run,
    wait_for,
)

ALERTS = ROOT / "packaging/alerts.yml"


def fetch(port, path, host="127.0.0.1"):
    with build_opener(ProxyHandler({})).open(f"http://{host}:{port}{path}", timeout=60) as reply:
        return reply.read().decode()


def scrape(port):
    lines = [line for line in fetch(port, "/metrics").splitlines() if line.startswith("saekin_")]
    return {series: float(value) for series, value in (line.rsplit(" ", 1) for line in lines)}


@pytest.fixture
def port(start, tmp_path):
    """Returns the metrics port of a server that has handled a few requests."""
    port = free_port()
    server = start("--metrics-port", port, "--rules", RULES, "--data-dir", tmp_path / "data")
    text = server.connect_text()
    taken = '0 0 13|{"email":"a"}|'
    for request in "set k 0 0 1|v|", "mg k|", "mg k|", "delete no|", "mg no|":
        text.call(request)
    assert text.call(f"add user::1 {taken}") == "STORED|"
    assert text.call(f"add user::2 {taken}") == "NOT_STORED|"
    return port


def test_the_numbers_are_the_servers(port):
    turns = "saekin_reply_latency_seconds_count"
    # The server records a turn after it sends the reply.
    wait_for(lambda: scrape(port)[turns] == 7)
    metrics = scrape(port)
    expected = {
        'saekin_commands_total{command="set"}': 3,
        'saekin_hits_total{command="get"}': 2,
        'saekin_misses_total{command="get"}': 1,
        'saekin_rule_conflicts_total{rule="email::"}': 1,
        'saekin_rule_entries{rule="user::"}': 1,
        'saekin_reply_latency_seconds_bucket{le="+Inf"}': 7,
        'saekin_commands_total{command="delete"}': 1,
        "saekin_items": 2,
        "saekin_connections": 1,
        "saekin_evictions_total": 0,
        "saekin_memory_limit_bytes": 64 * 2**20,
        "saekin_disk_full": 0,
    }
    assert {series: metrics[series] for series in expected} == expected
    assert metrics["saekin_journal_bytes_total"] > 0
    assert metrics["saekin_reply_latency_seconds_sum"] > 0


def test_the_manual_and_the_alerts_name_the_metrics_that_there_are(port, cluster, tmp_path):
    def names_in(text):
        return {name.removesuffix("_bucket") for name in re.findall(r"\bsaekin_(\w+)", text)}

    (tmp_path / "quota.toml").write_text('keep = [{prefix = "a", quota = "1m"}]')
    cluster.flags = ["--rules", tmp_path / "quota.toml"]
    pages = fetch(port, "/metrics") + cluster.start().get("/metrics")[1]
    served = set(re.findall(r"# TYPE saekin_(\w+)", pages))
    table = (ROOT / "docs/monitoring.md").read_text().split("| Metric |")[1].split("\n\n")[0]
    first_cells = "".join(line.split("|")[1] for line in table.splitlines()[2:])
    assert set(re.findall(r"`(\w+)`", first_cells)) == served
    assert set() < names_in(ALERTS.read_text()) <= served


def test_promtool_finds_no_fault(port):
    result = run("promtool", "check", "metrics", input=fetch(port, "/metrics"))
    assert result.returncode == 0, result.stderr


def test_each_alert_fires_for_its_fault_alone():
    result = run("promtool", "test", "rules", Path(__file__).with_name("alerts_test.yml"))
    assert result.returncode == 0, result.stdout + result.stderr


def test_prometheus_scrapes_it_whatever_the_rules_are_called(start, tmp_path):
    name, port, web_port = 'a"\\{주문}', free_port(), free_port()
    (tmp_path / "rules.toml").write_text(f"[[record]]\nprefix = '{name}'", encoding="utf-8")
    server = start("--metrics-port", port, "--rules", tmp_path / "rules.toml")
    assert server.connect_text().call(f"set {name}1 0 0 2|{{}}|") == "STORED|"

    job = {"job_name": "saekin", "static_configs": [{"targets": [f"127.0.0.1:{port}"]}]}
    config = {"global": {"scrape_interval": "1s"}, "scrape_configs": [job]}
    (tmp_path / "config.yml").write_text(json.dumps(config | {"rule_files": [str(ALERTS)]}))
    command = ["prometheus", "--config.file=config.yml", "--storage.tsdb.path=series"]
    command.append(f"--web.listen-address=127.0.0.1:{web_port}")

    def query():
        try:
            answer = fetch(web_port, "/api/v1/query?query=" + quote("saekin_rule_entries > 0"))
        except URLError:  # The server is still starting.
            return None
        return json.loads(answer)["data"]["result"]

    prometheus = Server(command, tmp_path / "prometheus.log", cwd=tmp_path)
    try:
        [series] = wait_for(query)
    finally:
        prometheus.stop()
    assert (series["metric"]["rule"], series["value"][1]) == (name, "1")


def test_silent_scrapers_only_delay_the_next(port):
    with ExitStack() as sockets:
        address = "127.0.0.1", port
        silent = [sockets.enter_context(socket.create_connection(address, 60)) for _ in range(16)]
        assert scrape(port)["saekin_items"] == 2
        assert select.select(silent, [], [], 0)[0], "the scrape did not have to wait"
        for connection in silent:
            assert b"saekin" not in connection.makefile("rb").read()


def status_of(port, request):
    with socket.create_connection(("127.0.0.1", port), 60) as connection:
        for part in request.split("|"):
            connection.sendall(part.encode())
        head, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
    return int(head.split()[1]), b"saekin_items" in body


def test_it_answers_any_form_of_a_scrape(port):
    assert status_of(port, "GET /metrics HTTP/1.0\r\n\r\n") == (200, True)
    assert status_of(port, "GET /met|rics/?a=b HTTP/1.1\r\nHost: x\r|\n\r\n") == (200, True)
    assert status_of(port, "HEAD /metrics HTTP/1.1\r\n\r\n") == (200, False)
    assert status_of(port, "GET /metrics HTTP/1.0\n\n") == (200, True)
    assert status_of(port, "GET http://localhost/metrics HTTP/1.1\r\n\r\n") == (200, True)
    assert "exposer_scrapes_total 5" in fetch(port, "/metrics")


def test_other_requests_get_an_http_error(port):
    assert status_of(port, "GET / HTTP/1.1\r\n\r\n") == (404, False)
    assert status_of(port, "POST /metrics HTTP/1.1\r\nContent-Length: 1\r\n\r\n|x") == (405, False)
    assert status_of(port, "get k\r\n\r\n") == (400, False)
    assert status_of(port, f"GET /metrics HTTP/1.1\r\nA: {'a' * 17_000}\r\n\r\n") == (431, False)


def test_it_listens_on_each_address_of_the_server(start):
    port = free_port()
    server = start("--metrics-port", port)
    for host in ["127.0.0.1", "[::1]"] if has_ipv6() else ["127.0.0.1"]:
        assert f"{host}:{port}" in server.log()
        assert "saekin_items 0" in fetch(port, "/metrics", host=host)


def test_it_can_require_tls_and_a_login(start, authority, tmp_path):
    users, port = tmp_path / "users", free_port()
    users.write_text("kim:비밀:1\n", encoding="utf-8")
    flags = ["--metrics-port", port, "--metrics-tls", "--metrics-login", "-Y", users]
    server = start(*flags, *authority.issue("metrics").server_flags())

    def status_as(login):
        connection = HTTPSConnection("127.0.0.1", port, context=authority.client_context())
        headers = {"Authorization": b"Basic " + b64encode(login.encode())} if login else {}
        with closing(connection):
            connection.request("GET", "/metrics", headers=headers)
            response = connection.getresponse()
            assert (b"saekin_" in response.read()) == (response.status == 200)
            return response.status

    assert [status_as(login) for login in ["kim:비밀:1", "kim:비밀", ":", ""]] == [200, 401, 401, 401]
    with pytest.raises(OSError):
        fetch(port, "/metrics")
    users.write_text("kim:new\n")
    server.hang_up("reloaded the certificates")
    assert [status_as(login) for login in ["kim:비밀:1", "kim:new"]] == [401, 200]


@pytest.mark.parametrize(
    "flags, words",
    [
        (["--metrics-tls"], "give --metrics-port"),
        (["--metrics-port", 9150, "--metrics-tls"], "needs a certificate"),
        (["--metrics-port", 9150, "--metrics-login"], "needs users"),
    ],
)
def test_a_protection_that_cannot_work_stops_the_start(flags, words):
    assert_refuses_to_start(["-p", 0, *flags], words)


def test_a_busy_port_stops_the_start(saekin):
    flags = ["-p", 0, "-m", 8, "--metrics-port", saekin.port]
    assert_refuses_to_start(flags, "cannot serve metrics on 127.0.0.1")
