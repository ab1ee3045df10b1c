"""Makes hosts in network namespaces, and cuts the ways between them with nftables.

The caller must be root in a network namespace of its own, as `./dev faults` arranges.
"""

import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from processes import run, wait_for
from replication.cluster import Host


def must_run(command, prefix=(), **options):
    result = run(*prefix, *command.split(), **options)
    assert result.returncode == 0, f"{command}: {result.stderr}"
    return result.stdout


@contextmanager
def three_hosts():
    assert must_run("ip -oneline link").count("\n") == 1, "run these tests with ./dev faults"
    for command in "set lo up", "add hub type bridge", "set hub up":
        must_run(f"ip link {command}")
    must_run("ip address add 10.0.0.254/24 dev hub")
    with ExitStack() as stack:
        stack.callback(must_run, "ip link delete hub")
        yield [_add_host(stack, number) for number in (1, 2, 3)]


def _add_host(stack, number):
    holder = stack.enter_context(subprocess.Popen(["unshare", "--net", "sleep", "infinity"]))
    stack.callback(holder.kill)
    namespace = Path(f"/proc/{holder.pid}/ns/net")
    wait_for(lambda: namespace.readlink() != Path("/proc/self/ns/net").readlink())
    host = Host(f"10.0.0.{number}", ("nsenter", f"--net={namespace}"))

    must_run(f"ip link add port{number} type veth peer name eth0 netns {holder.pid}")
    stack.callback(must_run, f"ip link delete port{number}")
    must_run(f"ip link set port{number} master hub up")
    for command in f"address add {host.address}/24 dev eth0", "link set eth0 up", "link set lo up":
        must_run(f"ip {command}", host.prefix)
    return host


@contextmanager
def dropping(host, *matches):
    """Drops the packets that arrive at the host and meet one of the nftables expressions."""
    rules = "".join(f"{match} drop\n" for match in matches)
    chain = f"chain input {{\ntype filter hook input priority 0\n{rules}}}"
    table = f"table inet faults {{\n{chain}\n}}\n"
    must_run("nft -f -", host.prefix, input=table)
    try:
        yield
    finally:
        must_run("nft delete table inet faults", host.prefix)
