"""Runs the checkout of `saekin-bench checkout` on Redis and on PostgreSQL.

Each gets 512 checkouts at a time on one connection. That is as many as the other servers have in
flight, and it spares PostgreSQL the cost of switching between processes and waiting for locks.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from shutil import chown
from tempfile import TemporaryDirectory

import psycopg
import redis

from .servers import POSTGRESQL, REDIS, Rig, free_port

CUSTOMERS = 200_000
ORDERS = 1_000_000
PRODUCTS = 1000
FIRST_CUSTOMER = 1001
IN_FLIGHT = 512
CART = '{"product":17,"count":2}'
UNITS = 10**9


@dataclass(frozen=True)
class Order:
    """An order of bench/load/workloads/shop_data.cpp."""

    id: int
    customer: int
    product: int
    count: int
    amount: int
    placed: int

    @staticmethod
    def with_id(id: int) -> Order:
        prime, number = 2_654_435_761, id - 1
        if number >= ORDERS:
            customer = (number - ORDERS) * prime % CUSTOMERS
        else:
            customer = number if number < CUSTOMERS else number % (CUSTOMERS // 5)
        product, count = id * prime // PRODUCTS % PRODUCTS, 1 + id % 3
        amount = count * (1000 + 50 * product)
        return Order(id, FIRST_CUSTOMER + customer, product, count, amount, 1_798_243_200 + id)

    def record(self) -> str:
        return (
            f'{{"customer":{self.customer},"amount":{self.amount},"placed":{self.placed},'
            f'"status":"paid","product":{self.product},"count":{self.count}}}'
        )


@cache
def _stored_orders() -> list[Order]:
    return [Order.with_id(id) for id in range(1, ORDERS + 1)]


@cache
def _stored_totals() -> Counter[int]:
    totals: Counter[int] = Counter()
    for order in _stored_orders():
        totals[order.customer] += order.amount
    return totals


def _profile(customer: int) -> str:
    return json.dumps({"name": f"고객{customer}", "email": f"customer{customer}@example.com"})


def _checkouts(first: int, count: int) -> Iterator[list[Order]]:
    ids = range(ORDERS + 1 + first, ORDERS + 1 + first + count)
    for start in range(0, count, IN_FLIGHT):
        yield [Order.with_id(id) for id in ids[start:][:IN_FLIGHT]]


def _check_totals(name: str, orders: list[Order], totals: Iterable[int]) -> None:
    if list(totals) != [_stored_totals()[order.customer] + order.amount for order in orders]:
        raise RuntimeError(f"{name} answered a checkout with a wrong total")


class RedisShop:
    def __init__(self, rig: Rig, running: ExitStack) -> None:
        folder = running.enter_context(TemporaryDirectory(dir=rig.build))
        flags = "--appendonly yes --appendfsync everysec --auto-aof-rewrite-percentage 0 --dir"
        self.server = running.enter_context(rig.serve(REDIS, 0, *flags.split(), folder))
        self.client = running.enter_context(redis.Redis(port=self.server.port, host="127.0.0.1"))
        self.script = self.client.script_load(Path(__file__).with_name("checkout.lua").read_text())
        lines = "".join(" ".join(map(_quoted, words)) + "\r\n" for words in self._fill())
        fill = ["redis-cli", "-p", str(self.server.port), "--pipe"]
        subprocess.run(fill, input=lines.encode(), check=True, capture_output=True)

    @staticmethod
    def _fill() -> Iterator[tuple[object, ...]]:
        for product in range(PRODUCTS):
            yield "SET", f"stock::{product}", UNITS
        for customer, total in _stored_totals().items():
            yield "MSET", customer, _profile(customer), f"cart::{customer}", CART
            yield "SET", f"{customer}::주문::값", total
            yield "ZADD", "spenders", total, customer
        for order in _stored_orders():
            yield "SET", f"order::{order.id}", order.record()
            yield "ZADD", f"{order.customer}::주문", order.placed, order.id

    def check_out(self, first: int, count: int) -> None:
        for orders in _checkouts(first, count):
            pipeline = self.client.pipeline(transaction=False)
            for order in orders:
                id, customer = order.id, order.customer
                keys = [f"batch::{id}", f"stock::{order.product}", f"order::{id}", str(customer)]
                keys += [f"cart::{customer}", f"{customer}::주문", f"{customer}::주문::값"]
                fields = map(str, [id, order.count, order.amount, order.placed, order.record()])
                pipeline.evalsha(self.script, len(keys), *keys, *fields)
            _check_totals(REDIS, orders, pipeline.execute())


def _quoted(word: object) -> str:
    return f"'{word}'"


class PostgresShop:
    def __init__(self, rig: Rig, running: ExitStack) -> None:
        programs = Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip())
        # PostgreSQL refuses to run as root, and another user may not be able to reach the build.
        user = "postgres" if os.geteuid() == 0 else None
        folder = running.enter_context(TemporaryDirectory(dir="/var/tmp"))
        if user:
            chown(folder, user)
        create = [str(programs / "initdb"), "-D", folder, "-U", "shop", "-E", "UTF8", "--no-locale"]
        subprocess.run(create, user=user, cwd=folder, check=True, capture_output=True)

        port = free_port()
        command = [str(programs / "postgres"), "-D", folder, "-h", "127.0.0.1", "-p", str(port)]
        command += ["-k", folder, "--synchronous_commit=off", "--shared_buffers=2GB"]
        command += ["--max_wal_size=8GB", "--checkpoint_timeout=1h"]
        self.server = running.enter_context(
            rig.run(POSTGRESQL, port, command, user=user, stop_signal=signal.SIGQUIT)
        )
        is_ready = [str(programs / "pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
        self.server.await_until(lambda: subprocess.run(is_ready).returncode == 0)
        address = f"host=127.0.0.1 port={port} user=shop dbname=postgres"
        self.client = running.enter_context(psycopg.connect(address, autocommit=True))
        self._fill()

    def _fill(self) -> None:
        self.client.execute(Path(__file__).with_name("checkout.sql").read_bytes())
        totals = _stored_totals()
        self._copy("customers", ((customer, _profile(customer)) for customer in totals))
        self._copy("totals", totals.items())
        self._copy("carts", ((customer, CART) for customer in totals))
        self._copy("stock", ((product, UNITS) for product in range(PRODUCTS)))
        orders = _stored_orders()
        self._copy("orders", ((o.id, o.customer, o.placed, o.record()) for o in orders))
        # The empty table of results is left out, or its plans would assume that it stays empty.
        self.client.execute("VACUUM ANALYZE customers, totals, carts, stock, orders")

    def _copy(self, table: str, rows: Iterable[tuple[object, ...]]) -> None:
        with self.client.cursor().copy(f"COPY {table} FROM STDIN".encode()) as copy:
            for row in rows:
                copy.write_row(row)

    def check_out(self, first: int, count: int) -> None:
        call = "CALL checkout(%s, %s, %s, %s, %s, %s, %s)"
        for orders in _checkouts(first, count):
            replies = []
            # Without BEGIN and COMMIT, the whole pipeline would be one transaction.
            with self.client.pipeline():
                for o in orders:
                    fields = o.id, o.customer, o.product, o.count, o.amount, o.placed, o.record()
                    self.client.execute("BEGIN", prepare=True)
                    replies.append(self.client.execute(call, fields, prepare=True))
                    self.client.execute("COMMIT", prepare=True)
            _check_totals(POSTGRESQL, orders, (reply.fetchall()[0][0] for reply in replies))
