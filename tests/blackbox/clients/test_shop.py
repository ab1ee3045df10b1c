"""Runs the shop of docs/examples with real Python, PHP and Node clients."""

import os
import re
import sys

from processes import ROOT, SHOP_RULES, run
from shop_example import SHOP_OUTPUT

EXAMPLES = ROOT / "docs/examples"
SOLD_OUT = "refused: stock::녹차 is 0, and cannot go below 0\n"


def output_of(*command):
    environment = os.environ | {"NODE_PATH": str(ROOT / "build/clients/node_modules")}
    result = run(*command, env=environment)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_the_shop_runs_in_three_languages(start):
    server = start("--rules", SHOP_RULES)
    address = f"127.0.0.1:{server.port}"
    assert output_of(sys.executable, EXAMPLES / "shop.py", address) == SHOP_OUTPUT
    assert "needs a new server" in run(sys.executable, EXAMPLES / "shop.py", address).stderr

    server.connect().set("stock::녹차".encode(), b"2")
    programs = [["php", EXAMPLES / "checkout.php"], ["node", EXAMPLES / "checkout.js"]] * 2
    outputs = [output_of(*program, "127.0.0.1", server.port, 1002) for program in programs]
    assert outputs == ["has spent 9000\n", "has spent 13500\n", SOLD_OUT, SOLD_OUT]


def test_the_checkout_in_the_readme_runs(start):
    server = start("--rules", SHOP_RULES)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    [code] = [block for block in blocks if "batch::" in block]
    code = code.replace('"127.0.0.1"', f'"127.0.0.1:{server.port}"')
    assert output_of(sys.executable, "-c", code) == "9000\n"
