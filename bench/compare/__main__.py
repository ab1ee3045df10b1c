from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from . import charts, disk, documents, experiments, rules, workloads
from .results import Results
from .servers import Rig

EXPERIMENTS = {
    "speed": experiments.speed,
    "workloads": workloads.shapes,
    "two-threads": workloads.two_threads,
    "memcaslap": workloads.memcaslap,
    "growth": experiments.growth,
    "misses": experiments.misses,
    "threads": experiments.threads,
    "accounts": rules.accounts,
    "lists": rules.lists,
    "plain-keys": rules.plain_keys,
    "entries": rules.entries,
    "journal": disk.journal,
    "snapshot": disk.snapshot,
    "start": disk.start,
    "edits": documents.edits,
}
# These take minutes a round over millions of samples, or do not vary.
SINGLE_ROUND = {"growth", "misses", "entries", "start"}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description="Compares Saekin with memcached on this machine."
    )
    parser.add_argument("--rounds", type=int, default=5, help="of most measures (default: 5)")
    parser.add_argument("--seconds", type=float, default=3, help="of each load (default: 3)")
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    parser.add_argument(
        "--trace", nargs="+", action="extend", type=Path, default=[], help="files to replay"
    )
    parser.add_argument("--build", type=Path, default=Path("build/release"), help="its folder")
    arguments = parser.parse_args()
    if arguments.rounds < 1 or arguments.seconds <= 0:
        parser.error("--rounds and --seconds must be above zero")
    for trace in arguments.trace:
        if not trace.is_file():
            parser.error(f"there is no trace {trace}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        sys.exit("the comparison needs two cores: one for the server and one for the load")
    rig = Rig(arguments.build, server_cores=str(cores[-1]), load_cores=str(cores[0]))

    results = Results()
    for name in arguments.only:
        rounds = 1 if name in SINGLE_ROUND else arguments.rounds
        for number in range(rounds):
            print(f"{name}, round {number + 1} of {rounds}", file=sys.stderr)
            this = experiments.Round(rig, results, number, arguments.seconds, arguments.trace)
            EXPERIMENTS[name](this)

    raw_path = arguments.build / "bench-rounds.json"
    raw = {measure.title: figures for measure, figures in results.rounds.items()}
    raw_path.write_text(json.dumps(raw, indent=2, ensure_ascii=False), encoding="utf-8")
    print(f"\n{results.table()}\n\nEvery round's figures are in {raw_path}.")
    if "speed" in arguments.only:
        print("The charts are", *charts.draw(results, arguments.build))
    if "misses" in arguments.only and not arguments.trace:
        print("Misses were not measured: give the traces with --trace FILE...")


if __name__ == "__main__":
    try:
        main()
    except (RuntimeError, subprocess.CalledProcessError) as error:
        sys.exit(f"./dev bench: {error}")
