"""Measures `saekin-cli import`. The experiment runs one round."""

from __future__ import annotations

import json
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from .experiments import ROOMY_MIB, Round
from .results import Goal, Measure
from .rules import RULES, USERS
from .servers import SAEKIN, Server, pinned

SIGN_UPS = "sign-ups"
# The example has two indexes.
THIRD_INDEX = """
[[record.index]]
lookup = "resident::"
fields = ["/address/city", "/email"]
unique = true
"""


def records(this: Round) -> None:
    title = "a million JSON records, three indexes: imported/s, against sign-ups/s"
    rate = Measure(title, goal=Goal(ratio_min=0.7), baseline=SIGN_UPS, is_rate=True)
    memory = Measure("that import: peak MiB of saekin-cli", 1, Goal(excess_max=64), baseline=None)
    with TemporaryDirectory() as name:
        folder = Path(name)
        rules = folder / "rules.toml"
        rules.write_text(RULES.read_text(encoding="utf-8") + THIRD_INDEX, encoding="utf-8")
        _write_profiles(folder / "users.jsonl")
        for way in this.alternate(SAEKIN, SIGN_UPS):
            with this.rig.serve(SAEKIN, ROOMY_MIB, "--rules", rules) as server:
                if way == SIGN_UPS:
                    report = server.load_whole("sign-up", "--by-rules", "-n", USERS)
                    this.results.add(rate, way, report["operations_per_second"])
                else:
                    seconds, peak_mib = _import(server, folder)
                    this.results.add(rate, way, USERS / seconds)
                    this.results.add(memory, way, peak_mib)


def _write_profiles(path: Path) -> None:
    """Writes the profiles that saekin-bench's sign-ups store, with their ids."""
    with path.open("w", encoding="utf-8") as file:
        for number in range(1001, 1001 + USERS):
            address = {"city": f"도시{number % 1000}"}
            profile = {"id": number, "email": f"user{number}@example.com", "address": address}
            profile["about"] = "." * 100
            print(json.dumps(profile, ensure_ascii=False, separators=(",", ":")), file=file)


def _import(server: Server, folder: Path) -> tuple[float, float]:
    """Returns the seconds from the tool's start to its end, and its peak memory."""
    peak = folder / "peak"
    command = ["/usr/bin/time", "--format=%M", f"--output={peak}"]
    command += [str(server.rig.build / "saekin-cli"), "--port", str(server.port)]
    command += ["import", str(folder / "users.jsonl"), "--key", "user::%id%"]
    start = time.monotonic()
    subprocess.run(pinned(server.rig.load_cores, command), check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - start, int(peak.read_text()) / 1024
