"""A small shop. Start a server with `--rules shop.toml`, then run: shop.py HOST:PORT"""

import json
import sys
import time
import uuid
from typing import Any

import pylibmc


class Shop:
    def __init__(self, address: str) -> None:
        self.server = pylibmc.Client([address], binary=True)

    def read(self, key: str) -> Any:
        value = self.server.get(key)
        return None if value is None else json.loads(value)

    def run(self, *steps: dict[str, Any]) -> Any:
        """Runs the steps as one. After a lost connection, sending the same two requests is safe."""
        key = f"batch::{uuid.uuid4()}"
        self.server.set(key, json.dumps({"steps": steps}).encode())
        return self.read(key)

    def sign_up(self, **customer: Any) -> int:
        number: int = self.server.incr("seq::customer")
        result = self.run({"add": str(number), "value": customer})
        if not result["ok"]:
            raise ValueError(result["why"])
        return number

    def check_out(self, customer: int, product: str, count: int, price: int) -> str:
        order = {
            "customer": customer,
            "amount": count * price,
            "placed": time.time(),
            "status": "paid",
        }
        result = self.run(
            {"decr": f"stock::{product}", "by": count},
            {"add": f"order::{self.server.incr('seq::order')}", "value": order},
            {"delete": f"cart::{customer}"},
            {"get": f"{customer}::주문::값"},
        )
        if not result["ok"]:
            return f"refused: {result['why']}"
        return f"has spent {result['results'][3]['value']}"

    def whom_to_mail(self, spent_at_least: int) -> list[str]:
        emails = []
        key = f"spenders?desc&from={spent_at_least}"
        while key is not None:
            page = self.read(key)
            emails += [self.read(entry["group"])["email"] for entry in page["totals"]]
            key = page["next"]
        return emails


def main() -> None:
    shop = Shop(sys.argv[1])
    if shop.server.get("seq::customer") is not None:
        sys.exit("This shop has customers already. The example needs a new server.")
    shop.server.set("stock::녹차", b"20")
    phones = [{"number": "010-1234-5678"}]
    minji = shop.sign_up(name="김민지", email="minji@example.com", phones=phones, city="서울")
    lily = shop.sign_up(name="Lily", email="lily@example.com", city="서울")
    print("by phone:", shop.read("phone::01012345678"))
    print("in 서울:", *shop.read("city::서울")["ids"])

    for customer, count in (minji, 10), (lily, 1), (minji, 4), (lily, 6):
        print(customer, shop.check_out(customer, "녹차", count, price=4500))
    newest = shop.read(f"{minji}::주문?desc&limit=20&records")["records"]
    print("newest first:", *(order["value"]["amount"] for order in newest))
    print("mail to:", *shop.whom_to_mail(50_000))


if __name__ == "__main__":
    main()
