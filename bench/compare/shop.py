"""Measures checkouts, pages of orders and totals in a shop. Each experiment runs one round."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from .disk import await_snapshot, new_folder
from .experiments import ROOMY_MIB, Round
from .results import Goal, Measure
from .servers import MEMCACHED, POSTGRESQL, REDIS, SAEKIN, Server
from .shop_peers import CUSTOMERS, ORDERS, PostgresShop, RedisShop

RULES = Path(__file__).resolve().parents[2] / "docs/examples/shop.toml"
# In each round, the servers are measured alternately this many times, so that they see similar
# noise.
TURNS = 4


@dataclass(frozen=True)
class Shop:
    """A server that saekin-bench has filled with a shop."""

    server: Server
    customers: int

    def flags(self) -> list[object]:
        return ["--keys", self.customers, *["--by-rules"] * (self.server.name == SAEKIN)]

    def check_out(self, first: int, count: int) -> None:
        self.server.load_whole("checkout", *self.flags(), "--no-fill", "--skip", first, "-n", count)

    def microseconds(self, seconds: float, *load: object) -> float:
        flags = [*load, *self.flags(), "--no-fill", "--seconds", seconds]
        return 1e6 / self.server.operations_per_cpu_second(*flags)


def checkouts(this: Round) -> None:
    measure = Measure("16 x 32: checkouts/CPU s", goal=Goal(ratio_min=1.5), is_rate=True)
    with ExitStack() as running:
        shops = {name: _open(this, running, name) for name in this.alternate(SAEKIN, MEMCACHED)}
        for turn in range(TURNS):
            for name, shop in shops.items():
                rate = _checkouts_per_cpu_second(shop.server, shop.check_out, turn, CUSTOMERS)
                this.results.add(measure, name, rate)


def durable_checkouts(this: Round) -> None:
    title = "16 x 32, --data-dir: checkouts/CPU s, against"
    measures = {
        peer: Measure(f"{title} {peer}", goal=Goal(ratio_min), baseline=peer, is_rate=True)
        for peer, ratio_min in [(REDIS, 3.0), (POSTGRESQL, 15.0)]
    }
    with ExitStack() as running:
        ours = _open(this, running, SAEKIN, "--data-dir", new_folder(this, running))
        await_snapshot(ours.server)
        peers: dict[str, tuple[RedisShop | PostgresShop, int]] = {}
        if this.includes(REDIS):
            peers[REDIS] = RedisShop(this.rig, running), CUSTOMERS
            peers[POSTGRESQL] = PostgresShop(this.rig, running), CUSTOMERS // 10  # It is slow.
        for turn in range(TURNS):
            rate = _checkouts_per_cpu_second(ours.server, ours.check_out, turn, CUSTOMERS)
            for measure in measures.values():
                this.results.add(measure, SAEKIN, rate)
            for name, (shop, count) in peers.items():
                rate = _checkouts_per_cpu_second(shop.server, shop.check_out, turn, count)
                this.results.add(measures[name], name, rate)


def reads(this: Round) -> None:
    seconds, plain = this.seconds / TURNS, "a plain get"
    total = Measure(f"16 x 32, a total: CPU µs, against {plain}", 3, Goal(ratio_max=2.0), plain)
    with ExitStack() as running:
        shops = {name: _open(this, running, name) for name in this.alternate(SAEKIN, MEMCACHED)}
        ours = shops[SAEKIN]
        ours.server.load_whole("fill", "--keys", CUSTOMERS)
        for _ in range(TURNS):
            for protocol in "binary", "text":
                title = f"16 x 32, 20 orders: CPU µs, against a {protocol} multiget"
                for name, shop in shops.items():
                    cost = shop.microseconds(seconds, "orders", "--protocol", protocol)
                    this.results.add(Measure(title, 2, Goal(ratio_max=0.5)), name, cost)
            this.results.add(total, SAEKIN, ours.microseconds(seconds, "total"))
            this.results.add(total, plain, ours.microseconds(seconds, "mix", "--get", 100))


def scaling(this: Round) -> None:
    baseline = "1M orders"
    with ExitStack() as running:
        shops = {
            SAEKIN: _open(this, running, SAEKIN, customers=10 * CUSTOMERS),
            baseline: _open(this, running, SAEKIN),
        }
        for load, what in {"orders": "20 orders", "total": "a total"}.items():
            title = f"16 x 32, {what}: CPU µs with 10M orders, against 1M"
            measure = Measure(title, 3, Goal(ratio_max=2.0), baseline)
            for name in this.alternate(*shops) * TURNS:
                this.results.add(measure, name, shops[name].microseconds(this.seconds / 2, load))


def view_entry(this: Round) -> None:
    rules = RULES.read_text(encoding="utf-8")
    without_view = re.sub(r'\[\[record.view]]\nlookup = "\{}::주문".*?\n\n', "", rules, flags=re.S)
    growth = _resident_bytes(this, rules) - _resident_bytes(this, without_view)
    goal = Goal(excess_max=48)
    measure = Measure("an order's entry in a view: resident bytes", goal=goal, baseline=None)
    this.results.add(measure, SAEKIN, growth / ORDERS)


def _open(
    this: Round,
    running: ExitStack,
    name: str,
    *flags: object,
    customers: int = CUSTOMERS,
    rules: Path = RULES,
) -> Shop:
    flags += ("--rules", rules) if name == SAEKIN else ()
    shop = Shop(running.enter_context(this.rig.serve(name, 2 * ROOMY_MIB, *flags)), customers)
    shop.server.load_whole("total", *shop.flags(), "-n", 1)
    return shop


def _checkouts_per_cpu_second(
    server: Server, check_out: Callable[[int, int], None], turn: int, count_in_all: int
) -> float:
    count = count_in_all // TURNS
    cpu_seconds_before = server.cpu_seconds()
    check_out(turn * count, count)
    return count / (server.cpu_seconds() - cpu_seconds_before)


def _resident_bytes(this: Round, rules: str) -> int:
    with TemporaryDirectory() as folder, ExitStack() as running:
        path = Path(folder) / "rules.toml"
        path.write_text(rules, encoding="utf-8")
        resident_bytes = _open(this, running, SAEKIN, rules=path).server.resident_bytes()
    return resident_bytes
