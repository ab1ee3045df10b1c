"""Models a server that runs one batch at a time under the shop's rules."""

import json


def random_steps(dice):
    """Returns steps that race for the same few keys. The last one reads a total."""
    customer, order = dice.choice("12"), f"order::{dice.randint(1, 4)}"
    record = {"customer": int(customer), "amount": dice.randint(1, 99), "status": "paid"}
    choices = [
        {"set": customer, "value": {}},
        {"delete": customer},
        {"add": order, "value": record},
        {"set": order, "value": record},
        {"delete": order},
        {"incr": "stock::tea", "initial": 0, "max": 3},
        {"decr": "stock::tea", "initial": 0},
    ]
    return [*dice.sample(choices, dice.randint(0, 3)), {"get": f"{customer}::주문::값"}]


def step(state, steps, result):
    items = {key: json.loads(value) for key, value in state}
    expected = _run(items, steps)
    if expected is None:
        return None if result["ok"] or result["error"] != "conflict" else state
    if not result["ok"]:
        return None
    for wanted, given in zip(expected, result["results"], strict=True):
        if not wanted.items() <= given.items():
            return None
    return frozenset((key, json.dumps(value)) for key, value in items.items())


def _run(items, steps):
    """Changes `items`, and returns what each result must contain, or None for a conflict."""
    *writes, read = steps
    results = [_write(items, each) for each in writes]
    written = {each.get("set") or each.get("add") for each in writes}
    orders = {key: value for key, value in items.items() if key.startswith("order::")}
    orphans = {key for key, order in orders.items() if str(order["customer"]) not in items}
    if None in results or orphans & written:
        return None
    for key in orphans:
        del items[key], orders[key]
    customer = int(read["get"].partition("::")[0])
    total = sum(order["amount"] for order in orders.values() if order["customer"] == customer)
    return [*results, {"value": total}]


def _write(items, write):
    verb, key = next(iter(write.items()))
    if verb == "delete":
        return {"found": items.pop(key, None) is not None}
    if verb in ("incr", "decr"):
        items[key] = items.get(key, 0) + (1 if verb == "incr" else -1)
        return {"value": items[key]} if 0 <= items[key] <= write.get("max", 2**64) else None
    if verb == "add" and key in items:
        return None
    items[key] = write["value"]
    return {}
