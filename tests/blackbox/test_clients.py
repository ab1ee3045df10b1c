"""Programs that were written for memcached."""

import sys

from processes import ROOT, run


def test_memccapable_passes_every_binary_test(saekin):
    result = run("memccapable", "-b", "-h", "127.0.0.1", "-p", saekin.port)
    assert result.returncode == 0 and result.stdout.count("[pass]") == 27, result.stdout


def test_memcslap_sets_and_gets(saekin, client):
    flags = f"--binary --servers=127.0.0.1:{saekin.port} --concurrency=2 --execute-number=500"
    result = run("memcslap", "--test=get", *flags.split())
    assert result.returncode == 0, result.stderr
    assert (client.stat("get_hits"), client.stat("get_misses")) == (1000, 0)


def test_memcstat_reads_the_version(saekin):
    result = run("memcstat", "--binary", f"--servers=127.0.0.1:{saekin.port}", "--server-version")
    assert "1.6.45" in result.stdout + result.stderr


def test_the_accounts_example_runs_and_runs_again(saekin):
    def run_example():
        result = run(sys.executable, ROOT / "docs/examples/accounts.py", f"127.0.0.1:{saekin.port}")
        assert result.returncode == 0, result.stderr
        return result.stdout

    expected = """\
signed up 김민지 as user 1001
a second sign-up with MINJI@example.com is refused
login with minji@example.com finds 김민지
changed the email to minji@example.org
login with minji@example.org finds 김민지
login with minji@example.com finds 김민지
1001::주문 lists ['keyboard', '녹차']
1001::주문::값 totals 97000
deleted the account; login finds None
"""
    assert run_example() == expected
    assert run_example() == expected.replace("1001", "1003")
