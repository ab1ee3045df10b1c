"""Measures the lookups that rules maintain. Each experiment runs one round."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from .experiments import ITEMS, ROOMY_MIB, Round, mix_flags
from .results import Goal, Measure
from .servers import MEMCACHED, SAEKIN, Server

RULES = Path(__file__).resolve().parents[2] / "docs/examples/accounts.toml"
USERS = 1_000_000
SHORT_LIST = 1_000
LONG_LIST = 1_000_000
# The seeds make the later sets come in another order than the one in which the records were stored.
RECORD_SETS = {"new": "--seed 1", "same email and city": "--seed 2", "new city": "--seed 2 --moved"}
# In each round, two servers are measured alternately this many times, so that both see similar
# noise.
TURNS = 4


def accounts(this: Round) -> None:
    sign_ups = Measure("16 x 32: sign-ups/CPU s", goal=Goal(ratio_min=2.0), is_rate=True)
    logins = Measure("1 x 1: logins/s", goal=Goal(ratio_min=1.7), is_rate=True)
    with ExitStack() as running:
        servers = {
            server: ["--by-rules"] if server.name == SAEKIN else []
            for server in _serve_both(this, running)
        }
        for server, way in servers.items():
            rate = server.operations_per_cpu_second("sign-up", "-n", USERS, *way)
            this.results.add(sign_ups, server.name, rate)
        login = f"login --no-fill --keys {USERS} -c 1 -d 1 --seconds {this.seconds / TURNS}".split()
        for turn in range(TURNS):
            for server, way in servers.items():
                report = server.load_whole(*login, *way, "--seed", this.number * TURNS + turn)
                this.results.add(logins, server.name, report["operations_per_second"])


def records(this: Round) -> None:
    """Sends both servers the same sets. Only Saekin keeps a unique index and a list index."""
    with ExitStack() as running:
        servers = _serve_both(this, running)
        for kind, options in RECORD_SETS.items():
            title = f"16 x 32, records with two indexes, {kind}: sets/CPU s"
            load = f"records --keys {USERS} {options}".split()
            measure = Measure(title, goal=Goal(ratio_min=2.0), is_rate=True)
            for server in servers:
                this.results.add(measure, server.name, server.operations_per_cpu_second(*load))


def lists(this: Round) -> None:
    baseline = "1,000 members"
    sizes = {SAEKIN: LONG_LIST, baseline: SHORT_LIST}
    loads = {"churn -c 16 -d 32": "a leave and a join", "page -c 1 -d 1": "a page"}
    with ExitStack() as running:
        servers = {name: _serve_with_rules(this, running) for name in this.alternate(*sizes)}
        for name, server in servers.items():
            server.load_whole("page", "--keys", sizes[name], "-n", 1)
        for load, what in loads.items():
            title = f"{what}: CPU µs with 1M members, against 1,000"
            measure = Measure(title, 2, Goal(ratio_max=3.0), baseline)
            for name, server in servers.items():
                flags = f"{load} --no-fill --keys {sizes[name]} --seconds {this.seconds / 2}"
                microseconds = 1e6 / server.operations_per_cpu_second(*flags.split())
                this.results.add(measure, name, microseconds)


def plain_keys(this: Round) -> None:
    baseline = "no rules"
    title = "16 x 32, plain keys: operations/CPU s with rules, against none"
    measure = Measure(title, goal=Goal(ratio_min=0.95), baseline=baseline, is_rate=True)
    with ExitStack() as running:
        servers = {
            SAEKIN: _serve_with_rules(this, running, RULES.with_name("shop.toml")),
            baseline: running.enter_context(this.rig.serve(SAEKIN, ROOMY_MIB)),
        }
        for server in servers.values():
            server.load_whole("fill", "--keys", ITEMS)
        flags = mix_flags(this, connections=16, depth=32, seconds=this.seconds / TURNS)
        for name in this.alternate(*servers) * TURNS:
            this.results.add(measure, name, servers[name].operations_per_cpu_second(*flags))


def entries(this: Round) -> None:
    without_indexes, email, city = RULES.read_text(encoding="utf-8").split("[[record.index]]")
    record_bytes = _bytes_per_user(this, without_indexes)
    this.results.add(Measure("a record: resident bytes", baseline=None), SAEKIN, record_bytes)
    for kind, index, bytes_max in ("an email", email, 60), ("a city", city, 24):
        user_bytes = _bytes_per_user(this, f"{without_indexes}[[record.index]]{index}")
        measure = Measure(f"{kind} entry: resident bytes", 0, Goal(excess_max=bytes_max), None)
        this.results.add(measure, SAEKIN, user_bytes - record_bytes)


def _serve_both(this: Round, running: ExitStack) -> list[Server]:
    """Starts Saekin with the rules, and memcached."""
    flags: dict[str, list[object]] = {SAEKIN: ["--rules", RULES], MEMCACHED: []}
    return [
        running.enter_context(this.rig.serve(name, ROOMY_MIB, *flags[name]))
        for name in this.alternate(SAEKIN, MEMCACHED)
    ]


def _serve_with_rules(this: Round, running: ExitStack, rules: Path = RULES) -> Server:
    return running.enter_context(this.rig.serve(SAEKIN, ROOMY_MIB, "--rules", rules))


def _bytes_per_user(this: Round, rules: str) -> float:
    with TemporaryDirectory() as folder, ExitStack() as running:
        path = Path(folder) / "rules.toml"
        path.write_text(rules, encoding="utf-8")
        server = _serve_with_rules(this, running, path)
        empty_bytes = server.resident_bytes()
        server.load_whole("sign-up", "--by-rules", "-n", USERS)
        growth = server.resident_bytes() - empty_bytes
    return growth / USERS
