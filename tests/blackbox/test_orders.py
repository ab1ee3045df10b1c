"""Tests batches, views and totals on the real server, in every dialect and across kills."""

import base64
import json
import os
import random
import socket
import struct
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from couchbase_wire import open_bucket
from processes import BUILD, MIB, SEED, SHOP_RULES, run
from wire import Op, Status, frame, store

KILLS = int(os.environ.get("SAEKIN_TEST_KILLS", 30))
CUSTOMERS = range(1001, 1006)
PRICE = 100


def batch_of(*steps):
    return json.dumps({"steps": steps}, ensure_ascii=False).encode()


def checkout(order_id, customer, count=1):
    order = {"customer": customer, "amount": count * PRICE, "placed": order_id, "status": "paid"}
    return batch_of(
        {"decr": "stock::녹차", "by": count},
        {"add": f"order::{order_id}", "value": order},
        {"incr": "stock::checkouts", "initial": 0},
        {"get": f"{customer}::주문::값"},
    )


def open_shop(client, stock):
    for customer in CUSTOMERS:
        assert client.set(b"%d" % customer, b"{}") == Status.OK
    assert client.set("stock::녹차".encode(), b"%d" % stock) == Status.OK


def test_every_dialect_runs_batches_and_reads_views(start):
    server = start("--rules", SHOP_RULES)
    binary, text, bucket = server.connect(), server.connect_text(), open_bucket(server)
    open_shop(binary, stock=4)

    def by_text(request, value):
        return text.call(request.format(len(value)) + f"|{value.decode()}|")

    def replies(first_id):
        return [
            binary.set(b"batch::%d" % first_id, checkout(first_id, 1001)),
            bucket.call(store(b"batch::b%d" % first_id, checkout(first_id + 1, 1001))).status,
            by_text(f"add batch::t{first_id} 0 0 {{}}", checkout(first_id + 2, 1001)),
            by_text(f"ms batch::m{first_id} {{}}", checkout(first_id + 3, 1001)),
        ]

    assert replies(1) == replies(1) == [Status.OK, Status.OK, "STORED|", "HD|"]
    refused = replies(5)
    assert refused[0] == Status.NOT_STORED and refused[1] != Status.OK
    assert refused[2:] == ["NOT_STORED|", "NS|"]
    assert json.loads(bucket.get(b"batch::m1"))["results"][3]["value"] == 4 * PRICE
    assert json.loads(binary.get(b"batch::t5"))["why"] == "stock::녹차 is 0, and cannot go below 0"

    key, page = "1001::주문?desc&from=3", '{"ids":["4","3"],"next":null}'
    assert binary.get(key.encode()) == bucket.get(key.encode()) == page.encode()
    assert text.batch(f"get {key}|") == f"VALUE {key} 0 {len(page)}|{page}|END|"
    assert text.batch(f"mg {base64.b64encode(key.encode()).decode()} b v|").endswith(f"|{page}|")

    assert by_text("set batch::x 0 0 {}", b"{}").startswith("CLIENT_ERROR")
    assert binary.set(b"batch::x", bytes(2 * MIB)) == Status.TOO_LARGE
    assert json.loads(binary.get(b"batch::x"))["error"] == "too large"
    outcomes = ["ok", "retried", "conflict", "invalid", "too_large", "full"]
    assert [binary.stat(f"batches_{outcome}") for outcome in outcomes] == [4, 4, 4, 1, 1, 0]


def test_a_refused_delete_is_not_answered_as_a_miss(start, tmp_path):
    rules = tmp_path / "rules.toml"
    rules.write_text(SHOP_RULES.read_text().replace('"cascade"', '"refuse"'))
    server = start("--rules", rules)
    binary, text = server.connect(), server.connect_text()
    open_shop(binary, stock=1)
    assert binary.set(b"batch::t", checkout(1, 1001)) == Status.OK
    assert binary.call(frame(Op.DELETE, b"1001")).status == Status.NOT_STORED
    assert text.batch("delete 1001|md 1001|delete 1002|") == "NOT_STORED|NS|DELETED|"


def test_a_child_with_a_long_suffix_is_refused_among_many_children(start):
    client = start("--rules", SHOP_RULES).connect()
    for first in range(1, 12_000, 1000):
        ids = range(first, first + 1000)
        client.batch(store(b"%d%s" % (id, end), b"{}") for id in ids for end in (b"", b"::memo"))
    assert client.stats(b"rules")["entries:keys::"] == "12000"
    assert client.set(b"1::" + b"x" * 247, b"") == Status.TOO_LARGE


def test_check_data_applies_the_rules_that_it_is_given(start, tmp_path):
    lax, data = tmp_path / "lax.toml", tmp_path / "data"
    lax.write_text('keep = ["order::"]')
    server = start("--rules", lax, "--data-dir", data)
    assert server.connect().set(b"order::1", b'{"customer":1001}') == Status.OK
    check = [BUILD / "saekin", "--check-data", data]
    assert run(*check).returncode == run(*check, "--rules", lax).returncode == 0
    for flag in "--rules", "--check-rules":
        result = run(*check, flag, SHOP_RULES)
        assert result.returncode == 1 and '"order::1": rule "order/customer"' in result.stderr


class Buyer:
    """Checks out until the server dies, and then sends the same batch again to the next one.

    Now and then the buyer itself dies, at any byte of its request or before the reply.
    """

    def __init__(self, number):
        self.random = random.Random(f"{SEED} {number}")
        self.order_ids = iter(range(number * 10**6, (number + 1) * 10**6))
        self.pending = None
        self.bought = {}
        self.deaths = 0

    def die_while_sending(self, port, request):
        with socket.create_connection(("127.0.0.1", port)) as doomed:
            doomed.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            sent_bytes = self.random.choice([len(request), self.random.randrange(len(request))])
            doomed.sendall(request[:sent_bytes])
        self.deaths += 1

    def buy(self, server, client, count=10**6):
        for _ in range(count):
            if self.pending is None:
                choices = self.random.choice(CUSTOMERS), self.random.randint(1, 3)
                self.pending = next(self.order_ids), *choices
            order_id, *purchase = self.pending
            request = store(b"batch::%d" % order_id, checkout(*self.pending), lifetime=3600)
            try:
                if self.random.random() < 0.4:
                    self.die_while_sending(server.port, request)
                reply = client.call(request)
            except OSError:
                reply = None
            if reply is None:
                return
            assert reply.status in (Status.OK, Status.NOT_STORED)
            if reply.status == Status.OK:
                self.bought[str(order_id)] = tuple(purchase)
            self.pending = None


def orders_of(client, customer):
    orders, key = {}, f"{customer}::주문?records&limit=1000"
    while key is not None:
        page = json.loads(client.get(key.encode()))
        orders |= {each["id"]: each["value"]["amount"] // PRICE for each in page["records"]}
        key = page["next"]
    return orders


def test_no_kill_tears_a_checkout_oversells_or_repeats_a_retry(start, tmp_path):
    flags = ["--rules", SHOP_RULES, "--data-dir", tmp_path / "data", "-m", 256]
    server, buyers, stocked = start(*flags), [Buyer(number) for number in range(4)], 0
    open_shop(server.connect(), stock=0)
    pauses = random.Random(SEED)
    for _ in range(KILLS):
        # In some rounds the buyers sell out, and in the others they are killed while they buy.
        supply = pauses.choice([20, 600])
        restock = batch_of({"incr": "stock::녹차", "by": supply})
        assert server.connect().set(b"batch::restock%d" % stocked, restock) == Status.OK
        stocked += supply
        with ThreadPoolExecutor(len(buyers)) as pool:
            buying = [pool.submit(buyer.buy, server, server.connect()) for buyer in buyers]
            time.sleep(pauses.uniform(0.005, 0.04))
            server.kill()
        for each in buying:
            each.result()
        server = start(*flags)

    client = server.connect()
    bought, spent = {}, Counter()
    for buyer in buyers:
        buyer.buy(server, client, count=1)
        bought |= buyer.bought
    assert sum(buyer.deaths for buyer in buyers) + KILLS >= 200
    for customer, count in bought.values():
        spent[customer] += count * PRICE
    stored = {
        order_id: (customer, count)
        for customer in CUSTOMERS
        for order_id, count in orders_of(client, customer).items()
    }
    assert stored == bought and len(bought) == int(client.get(b"stock::checkouts")) > KILLS
    assert int(client.get("stock::녹차".encode())) == stocked - spent.total() // PRICE
    ranking = json.loads(client.get(b"spenders"))["totals"]
    assert {int(each["group"]): each["total"] for each in ranking} == spent

    assert client.call(frame(Op.DELETE, b"1001")).status == Status.OK
    assert (orders_of(client, 1001), client.get("1001::주문::값".encode())) == ({}, b"0")
