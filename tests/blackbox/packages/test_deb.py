"""Tests the package that `./dev deb` has built. It is unpacked, and not installed."""

import re
import sys

import pytest
from processes import BUILD, Server, free_port, run
from shop_example import SHOP_OUTPUT
from tool import Terminal

UNIT = "lib/systemd/system/saekin.service"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("root")
    [package] = BUILD.glob("saekin_*.deb")
    assert run("dpkg-deb", "--raw-extract", package, folder).returncode == 0
    return folder


def test_it_depends_on_its_libraries(root):
    assert re.search(r"(?m)^Depends: .*libsimdjson", (root / "DEBIAN/control").read_text())


def test_the_config_works_with_every_line_turned_on(root, tmp_path):
    (tmp_path / "users.txt").write_text("app:secret")
    (tmp_path / "rules.toml").symlink_to(root / "usr/share/doc/saekin/docs/examples/accounts.toml")
    config = re.sub(r"(?m)^#(?=\S)", "", (root / "etc/saekin/saekin.conf").read_text())
    (tmp_path / "conf").write_text(config.replace("/etc/saekin/", "").replace("/var/lib/", ""))
    command = [root / "usr/bin/saekin", "--config", tmp_path / "conf", "-p", free_port()]
    server = Server([*command, "--metrics-port", free_port()], tmp_path / "log", cwd=tmp_path)
    try:
        server.await_start(lambda: run(*command, "--health").returncode == 0)
    finally:
        assert server.stop() == 0


def test_the_shop_example_runs_from_the_package(root, tmp_path):
    examples, port = root / "usr/share/doc/saekin/docs/examples", free_port()
    command = [root / "usr/bin/saekin", "-p", port, "--rules", examples / "shop.toml"]
    server = Server(command, tmp_path / "log", cwd=tmp_path)
    try:
        server.await_start(lambda: run(*command, "--health").returncode == 0)
        shop = run(sys.executable, examples / "shop.py", f"127.0.0.1:{port}", cwd=tmp_path)
        assert (shop.stdout, shop.stderr) == (SHOP_OUTPUT, "")
    finally:
        assert server.stop() == 0


def test_lintian_finds_no_error_and_no_warning():
    result = run("lintian", "--fail-on", "error,warning", *BUILD.glob("saekin_*.deb"))
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize(
    "program, help_flag, words",
    [
        ("saekin", "--help", "SIGUSR1"),
        ("saekin-bench", "--help", "sign-up"),
        ("saekin-cli", "--help-all", "saekin-cli rules apply"),
    ],
)
def test_a_man_page_has_every_flag(root, program, help_flag, words):
    path = root / f"usr/share/man/man1/{program}.1.gz"
    page = run("man", "--warnings", "--no-hyphenation", "--local-file", path)
    flags = set(re.findall(r"--[a-z-]+", run(root / "usr/bin" / program, help_flag).stdout))
    assert page.stderr == "" and words in page.stdout
    assert set() < flags <= set(re.findall(r"--[a-z-]+", page.stdout))


@pytest.mark.parametrize("shell", ["bash --norc", "zsh --no-rcs"])
def test_a_shell_completes_commands_and_flags(root, shell, tmp_path):
    setup = {
        "bash": f"for each in {root}/usr/share/bash-completion/completions/*; do . $each; done",
        "zsh": f"fpath+=({root}/usr/share/zsh/vendor-completions); autoload compinit; compinit -u",
    }
    variables = {"PATH": f"{root}/usr/bin:/usr/bin:/bin", "HOME": str(tmp_path), "PS1": "ready> "}
    variables |= {"EDITOR": "", "VISUAL": ""}  # Zsh would otherwise use the keys of vi.
    with Terminal(shell.split(), **variables) as terminal:
        terminal.type(setup[shell.split()[0]] + "; echo $((6 * 7))\n")
        terminal.read_until("42\r\n")
        for keys, line in [
            ("saekin --data-d\t", "saekin --data-dir"),
            ("saekin-bench sign\t--by\t", "saekin-bench sign-up --by-rules"),
            ("saekin-cli rul\tapp\t--dro\t", "saekin-cli rules apply --drop-rules"),
        ]:
            terminal.read_until("ready> ")
            terminal.await_line_editor()
            # Ctrl-A goes to the start of the line, so that the line is printed and not run.
            terminal.type(f"{keys}\x01printf '%s_' \n")
            terminal.read_until(line.replace(" ", "_"))


def test_systemd_rates_the_unit_as_little_exposed(root):
    result = run("systemd-analyze", "security", "--offline=true", "--threshold=20", root / UNIT)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
