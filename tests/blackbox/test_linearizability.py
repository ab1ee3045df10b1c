"""Records the histories of concurrent clients, and checks them against a sequential model."""

import json
import multiprocessing
import random
import time
from collections import Counter
from dataclasses import replace

import pytest
from linearizability import batches
from linearizability.checker import Operation, is_linearizable
from linearizability.model import EMPTY, SEQUENCE, Answer, Request, step
from processes import RULES, SEED, SHOP_RULES
from wire import Client, Op, Status, count, frame, store

CLIENTS = 4
BATCHES = 1000
OK, MISS = Answer(Status.OK), Answer(Status.NOT_FOUND)


def profile(email, city="x", mark=0):
    return json.dumps({"email": email, "address": {"city": city}, "mark": mark})


def plain_request(dice, known_cas):
    key, op = dice.choice("ab"), dice.choice([Op.GET, Op.GET, Op.SET, Op.ADD, Op.INCR, Op.DELETE])
    cas = known_cas.get(key, 0) if op in (Op.SET, Op.DELETE) and dice.random() < 0.6 else 0
    return Request(op, key, str(dice.getrandbits(40)) if op in (Op.SET, Op.ADD) else "", cas)


def account_request(dice, known_cas):
    number, email, city = dice.choice("123"), dice.choice("abcA"), dice.choice("xy")
    user, value = f"user::{number}", profile(email, city, dice.getrandbits(40))
    reads = [user, f"email::{email}", f"user-by-email::{email}", f"city::{city}", f"keys::{number}"]
    return dice.choice(
        [
            *(Request(Op.GET, key) for key in [*reads, f"{user}::{city}"]),
            *(Request(op, user, value) for op in (Op.SET, Op.ADD, Op.REPLACE)),
            Request(Op.SET, user, value, known_cas.get(user, 0)),
            Request(Op.SET, f"{user}::{city}", value),
            Request(Op.DELETE, user),
            Request(Op.INCR, SEQUENCE),
        ]
    )


def encode(request):
    key = request.key.encode()
    if request.op == Op.INCR:
        return count(key)
    if request.op in (Op.GET, Op.DELETE):
        return frame(request.op, key, cas=request.cas)
    return store(key, request.value.encode(), request.op, cas=request.cas)


def decode(reply):
    if reply.status != Status.OK:
        return Answer(Status(reply.status))
    value = str(reply.number) if reply.opcode == Op.INCR else reply.value.decode()
    return Answer(Status.OK, value, reply.cas)


def record_client(port, make_request, number):
    """Records one client's history. It sends batches to keep the server's threads busy at once."""
    dice, client = random.Random(SEED * CLIENTS + number), Client(("127.0.0.1", port))
    history, known_cas = [], {}
    for _ in range(BATCHES):
        requests = [make_request(dice, known_cas) for _ in range(dice.randint(1, 6))]
        batch = b"".join(map(encode, requests))
        began = time.monotonic_ns()
        client.send(batch)
        for request in requests:
            answer = decode(client.receive())
            history.append(Operation(request, answer, began, time.monotonic_ns()))
            known_cas[request.key] = answer.cas
    return history


def record(server, make_request):
    print(f"SAEKIN_TEST_SEED={SEED}")
    with multiprocessing.Pool(CLIENTS) as pool:
        clients = [(server.port, make_request, number) for number in range(CLIENTS)]
        return pool.starmap(record_client, clients, chunksize=1)


@pytest.mark.parametrize("make_request", [plain_request, account_request])
@pytest.mark.parametrize("durable", [False, True])
def test_racing_clients_see_one_order(start, tmp_path, make_request, durable):
    server = start("-t", CLIENTS, "--rules", RULES, *["--data-dir", tmp_path / "data"] * durable)
    histories = record(server, make_request)
    statuses = Counter(operation.answer.status for history in histories for operation in history)
    assert min(statuses[Status.OK], statuses[Status.NOT_FOUND], statuses[Status.EXISTS]) > 100
    began, ended = zip(*((history[0].began, history[-1].ended) for history in histories))
    assert sorted(began)[1] < min(ended), "the clients did not race"
    assert is_linearizable(histories, EMPTY, step)


def record_buyer(port, number):
    dice, client = random.Random(SEED * CLIENTS + number), Client(("127.0.0.1", port))
    history = []
    for turn in range(BATCHES):
        steps, token = batches.random_steps(dice), b"batch::%d-%d" % (number, turn)
        requests = store(token, json.dumps({"steps": steps}).encode()), frame(Op.GET, token)
        began = time.monotonic_ns()
        result = json.loads(client.batch(requests)[1].value)
        history.append(Operation(steps, result, began, time.monotonic_ns()))
    return history


def test_racing_batches_see_one_order(start, tmp_path):
    server = start("-t", CLIENTS, "--rules", SHOP_RULES, "--data-dir", tmp_path / "data")
    with multiprocessing.Pool(CLIENTS) as pool:
        histories = pool.starmap(record_buyer, [(server.port, n) for n in range(CLIENTS)], 1)
    outcomes = Counter(operation.answer["ok"] for history in histories for operation in history)
    assert min(outcomes[True], outcomes[False]) > 100
    assert is_linearizable(histories, EMPTY, batches.step)

    succeeded = [operation for operation in histories[0] if operation.answer["ok"]]
    succeeded[40].answer["results"][-1]["value"] += 1000
    assert not is_linearizable(histories, EMPTY, batches.step)


def test_one_stale_read_in_a_real_history_is_found(start):
    histories = record(start(), plain_request)
    history = histories[0]
    hits = [
        index
        for index, operation in enumerate(history)
        if operation.request == Request(Op.GET, "a") and operation.answer.status == Status.OK
    ]
    history[hits[40]] = replace(history[hits[40]], answer=history[hits[0]].answer)
    assert not is_linearizable(histories, EMPTY, step)


def stored(cas, value=""):
    return Answer(Status.OK, value, cas)


SIGN_UP = Request(Op.ADD, "user::1", profile("a")), stored(1)
# In each history, the second client's last operation is wrong if it starts after all the others
# have ended. It is correct if it overlaps them.
WRONG_IF_LATE = {
    "a lost write": [(Request(Op.SET, "a", "1"), stored(1)), (Request(Op.GET, "a"), MISS)],
    "a lagging lookup": [SIGN_UP, (Request(Op.GET, "email::a"), MISS)],
    "an orphaned lookup": [
        SIGN_UP,
        (Request(Op.DELETE, "user::1"), OK),
        (Request(Op.GET, "email::a"), stored(9, "1")),
    ],
}
ALWAYS_WRONG = {
    "an id issued twice": [(Request(Op.INCR, SEQUENCE), stored(cas, "1001")) for cas in (1, 2)],
    "an email taken twice": [SIGN_UP, (Request(Op.ADD, "user::2", profile("A")), stored(2))],
    "two swaps of one value": [
        (Request(Op.SET, "a", "1"), stored(1)),
        *((Request(Op.SET, "a", "2", cas=1), stored(cas)) for cas in (2, 3)),
    ],
}


@pytest.mark.parametrize("fault", WRONG_IF_LATE | ALWAYS_WRONG)
def test_the_checker_rejects(fault):
    *earlier, last = (WRONG_IF_LATE | ALWAYS_WRONG)[fault]
    first = [Operation(*exchange, began=1, ended=2) for exchange in earlier]
    assert is_linearizable([first], EMPTY, step)
    assert not is_linearizable([first, [Operation(*last, began=3, ended=4)]], EMPTY, step)
    overlapping = [first, [Operation(*last, began=0, ended=4)]]
    assert is_linearizable(overlapping, EMPTY, step) == (fault in WRONG_IF_LATE)
