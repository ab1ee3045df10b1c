"""Loads a cluster through all its nodes while it fails, and checks afterwards what was promised."""

import json
import math
import random
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from processes import SEED, wait_for
from replication.history import Call, find_fault_in_list, find_fault_in_sequence
from wire import Client, Op, Status, TextClient, frame, store
from wire import count as increment

CLIENTS = 4
STOCK = 10**9
BUYERS = [1, 2, 3]
CALLS_PER_LIST = 300


class NoAnswer(Exception):
    pass


class Shopper:
    """One client. It goes to any other node when its own does not answer."""

    def __init__(self, load, number):
        self.load, self.number = load, number
        self.dice = random.Random(f"{SEED} {number}")
        self.client = None
        self.lists, self.ids, self.accounts, self.orders = defaultdict(list), [], {}, {}
        self.pending_order = None
        self.elements = (f"{number}.{each}" for each in count())

    def call(self, request):
        try:
            if self.client is None:
                node = self.dice.choice(self.load.cluster.nodes)
                self.client = Client((node.host.address, node.port), timeout=self.load.patience)
            if reply := self.client.call(request):
                self.load.answers += 1
                return reply
        except OSError:
            pass
        if self.client is not None:
            self.client.close()
            self.client = None
        self.load.failures += 1
        raise NoAnswer

    def run(self):
        actions = [self.append, self.swap, self.read, self.sign_up, self.check_out]
        while not self.load.stopping.is_set() or self.pending_order:
            try:
                (self.check_out if self.pending_order else self.dice.choice(actions))()
            except NoAnswer:
                time.sleep(0.02)
            time.sleep(self.load.pause)
        if self.client is not None:
            self.client.close()

    def choose_list(self):
        return f"stock::list{next(self.load.list_calls) // CALLS_PER_LIST}".encode()

    def write(self, key, element, request, seen=None):
        began = time.monotonic()
        self.lists[key].append(Call(began, math.inf, element, seen))
        status = self.call(request).status
        assert status in (Status.OK, Status.EXISTS, Status.NOT_STORED), status
        self.lists[key][-1] = Call(began, time.monotonic(), element, seen, status != Status.OK)

    def append(self):
        key, element = self.choose_list(), next(self.elements)
        self.write(key, element, frame(Op.APPEND, key, f" {element}".encode()))

    def read(self, key=None):
        key, began = key or self.choose_list(), time.monotonic()
        reply = self.call(frame(Op.GET, key))
        assert reply.status in (Status.OK, Status.NOT_FOUND), reply
        seen = tuple(reply.value.decode().split()) if reply.status == Status.OK else ()
        self.lists[key].append(Call(began, time.monotonic(), seen=seen))
        return seen, reply.cas

    def swap(self):
        key, element = self.choose_list(), next(self.elements)
        seen, cas = self.read(key)
        value = " ".join([*seen, element]).encode()
        self.write(key, element, store(key, value, Op.SET if seen else Op.ADD, cas=cas), seen)

    def take_id(self):
        began = time.monotonic()
        number = self.call(increment(b"seq::customer")).number
        self.ids.append((Call(began, time.monotonic()), number))
        return number

    def sign_up(self):
        customer, email = self.take_id(), f"{next(self.load.sign_ups) // 2}@example.com"
        status = self.call(store(b"%d" % customer, json.dumps({"email": email}).encode(), Op.ADD))
        assert status.status in (Status.OK, Status.NOT_STORED), status
        if status.status == Status.OK:
            self.accounts[customer] = email

    def check_out(self):
        """Sends the same batch until it gets an answer."""
        self.pending_order = self.pending_order or (self.take_id(), self.dice.choice(BUYERS))
        order_id, buyer = self.pending_order
        order = {"customer": buyer, "amount": 1, "placed": order_id, "status": "paid"}
        steps = [{"decr": "stock::tea"}, {"add": f"order::{order_id}", "value": order}]
        batch = json.dumps({"steps": steps}).encode()
        assert self.call(store(b"batch::%d" % order_id, batch, lifetime=3600)).status == Status.OK
        self.orders[order_id], self.pending_order = buyer, None


class Load:
    """Runs the shoppers for as long as its `with` block, and then checks the cluster."""

    def __init__(self, cluster, pause=0.002):
        self.cluster, self.pause, self.patience = cluster, pause, 3 * cluster.timeout
        self.stopping = threading.Event()
        self.list_calls, self.sign_ups = count(), count()
        self.answers = self.failures = 0
        self.shoppers = [Shopper(self, number) for number in range(CLIENTS)]

    def __enter__(self):
        client = self.cluster.leader().connect()
        for key, value in [(b"stock::tea", b"%d" % STOCK), *((b"%d" % id, b"{}") for id in BUYERS)]:
            assert client.set(key, value) == Status.OK
        self.pool = ThreadPoolExecutor(CLIENTS)
        self.running = [self.pool.submit(shopper.run) for shopper in self.shoppers]
        self.await_answers()
        return self

    def __exit__(self, error_type, *_):
        self.stopping.set()
        if error_type is not None:
            for shopper in self.shoppers:
                shopper.check_out = shopper.pending_order = None
        self.pool.shutdown()
        if error_type is None:
            for each in self.running:
                each.result()
            self.check(self.cluster.await_whole().connect())

    def await_answers(self, how_many=50):
        wanted = self.answers + how_many
        wait_for(lambda: self.answers >= wanted or any(each.done() for each in self.running))
        for each in self.running:
            if each.done():
                each.result()

    def check(self, client):
        for key in {key for shopper in self.shoppers for key in shopper.lists}:
            calls = [call for shopper in self.shoppers for call in shopper.lists[key]]
            final = tuple((client.get(key) or b"").decode().split())
            assert find_fault_in_list(calls, final) is None
        assert find_fault_in_sequence([id for each in self.shoppers for id in each.ids]) is None

        for shopper in self.shoppers:
            for customer, email in shopper.accounts.items():
                assert client.get(f"email::{email}".encode()) == b"%d" % customer
        orders = {id: buyer for each in self.shoppers for id, buyer in each.orders.items()}
        assert orders and int(client.get(b"stock::tea")) == STOCK - len(orders)
        assert all(client.get(b"order::%d" % id) for id in orders)
        spent = Counter(orders.values())
        for node in self.cluster.nodes:
            replica = node.connect_to_replica_port()
            wait_for(lambda: spent == Counter({id: total_of(replica, id) for id in BUYERS}))
        await_equal_items(self.cluster)
        print(f"{self.answers} answers, {len(orders)} orders, {self.failures} calls unanswered")


def total_of(client, customer):
    return int(client.get(f"{customer}::주문::값".encode()))


def items_of(node):
    """Returns each item's key, CAS and size. A node's own wall clock is in its expiries."""
    lines = node.connect_to_replica_port(TextClient).batch("lru_crawler metadump all|").split()
    fields = [word for word in lines if word.startswith(("key=", "cas=", "size="))]
    return set(zip(fields[::3], fields[1::3], fields[2::3]))


def await_equal_items(cluster):
    def are_equal():
        first, *others = map(items_of, cluster.nodes)
        return first and all(first == items for items in others)

    wait_for(are_equal)
