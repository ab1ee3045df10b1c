"""Measures what Couchbase's SDKs use. Each experiment runs one round."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import product

from .experiments import ITEMS, ROOMY_MIB, Round, mix_flags
from .results import Goal, Measure
from .servers import MEMCACHED, SAEKIN

DOCUMENTS = 10_000
TURNS = 4


def edits(this: Round) -> None:
    title = "1 x 1, a field of 10 KB: CPU µs, mutateIn against get and CAS"
    measure = Measure(title, 1, Goal(ratio_max=0.8))
    loads = {
        SAEKIN: f"edit -c 1 -d 1 --keys {DOCUMENTS} --bucket default".split(),
        MEMCACHED: f"edit -c 1 -d 1 --keys {DOCUMENTS}".split(),
    }
    with ExitStack() as running:
        names = filter(this.includes, loads)
        servers = {name: running.enter_context(this.rig.serve(name, ROOMY_MIB)) for name in names}
        for name, server in servers.items():
            server.load_whole(*loads[name], "-n", 1)
        timed = ["--no-fill", "--seconds", str(this.seconds / TURNS)]
        for name in this.alternate(*servers) * TURNS:
            rate = servers[name].operations_per_cpu_second(*loads[name], *timed)
            this.results.add(measure, name, 1e6 / rate)


def dialect(this: Round) -> None:
    binary = ["--json-values"]
    default = [*binary, "--bucket", "default", "--collection", "_default._default"]
    named = [*default[:-1], "shop.users"]
    _side_by_side(this, "Couchbase's dialect", default, "the binary one", binary, Goal(0.9))
    _side_by_side(this, "a named collection", named, "the default one", default, Goal(0.95))


def _side_by_side(
    this: Round, what: str, flags: list[str], baseline: str, baseline_flags: list[str], goal: Goal
) -> None:
    """Loads two servers at once on one core. They share its noise, so a few percent show."""
    loads = {SAEKIN: flags, baseline: baseline_flags}
    with ExitStack() as running, ThreadPoolExecutor() as pool:
        servers = {}
        for name in this.alternate(*loads):
            server = this.rig.serve(SAEKIN, ROOMY_MIB, "--collections", "shop.users")
            servers[name] = running.enter_context(server)
            servers[name].load_whole("fill", "--keys", ITEMS, *loads[name])

        for (mix, get_percent), _ in product([("all get", 100), ("all set", 0)], range(TURNS)):
            title = f"16 x 32, {mix}: operations/CPU s in {what}, against {baseline}"
            measure = Measure(title, goal=goal, baseline=baseline, is_rate=True)
            timed = mix_flags(this, 16, 32, get_percent, this.seconds / 2)
            rates = {
                name: pool.submit(server.operations_per_cpu_second, *timed, *loads[name])
                for name, server in servers.items()
            }
            for name, rate in rates.items():
                this.results.add(measure, name, rate.result())
