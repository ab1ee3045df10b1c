"""Reads the command line of `./dev bench`, and runs the chosen experiments."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from . import builds, charts, cluster, disk, documents, experiments, imports, micro, operating
from . import redis_peers, rules, shop, workloads
from .experiments import Round
from .results import Results
from .servers import Rig

EXPERIMENTS = {
    "speed": experiments.speed,
    "workloads": workloads.shapes,
    "sizes": workloads.sizes,
    "two-threads": workloads.two_threads,
    "memcaslap": workloads.memcaslap,
    "growth": experiments.growth,
    "misses": experiments.misses,
    "threads": micro.threads,
    "accounts": rules.accounts,
    "records": rules.records,
    "lists": rules.lists,
    "plain-keys": rules.plain_keys,
    "entries": rules.entries,
    "import": imports.records,
    "rule-change": operating.rule_change,
    "rights": operating.rights,
    "checkouts": shop.checkouts,
    "durable-checkouts": shop.durable_checkouts,
    "shop-reads": shop.reads,
    "shop-scaling": shop.scaling,
    "view-entry": shop.view_entry,
    "journal": disk.journal,
    "redis": redis_peers.redis,
    "valkey": redis_peers.valkey,
    "snapshot": disk.snapshot,
    "start": disk.start,
    "leader": cluster.leader_speed,
    "failover": cluster.failover,
    "edits": documents.edits,
    "dialect": documents.dialect,
    "micro": micro.every_benchmark,
}
# These experiments run once, because a round takes minutes or because the result does not vary.
SINGLE_ROUND = {"growth", "misses", "entries", "start", "shop-scaling", "view-entry"}
NO_VALKEY = "there is no valkey-server. Put it on the PATH, or put micromamba there to install it."


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Compares Saekin with memcached, or with another build, on this machine.",
    )
    parser.add_argument("--rounds", type=int, default=5, help="rounds to run (default: 5)")
    parser.add_argument("--seconds", type=float, default=3, help="length of a load (default: 3)")
    parser.add_argument(
        "--only",
        nargs="+",
        choices=EXPERIMENTS,
        help="experiments to run (default: all, but micro only with --against)",
    )
    parser.add_argument(
        "--trace", nargs="+", action="extend", type=Path, default=[], help="files to replay"
    )
    parser.add_argument(
        "--build", type=Path, default=Path("build/release"), help="folder of the build to measure"
    )
    parser.add_argument(
        "--against",
        type=Path,
        metavar="BUILD",
        help="compare with the Saekin in this build folder instead of memcached, and save nothing",
    )
    arguments = parser.parse_args()
    lacks_valkey = not arguments.against and not shutil.which("valkey-server")
    if lacks_valkey and "valkey" in (arguments.only or []):
        parser.error(NO_VALKEY)
    if not arguments.only:
        arguments.only = [name for name in EXPERIMENTS if arguments.against or name != "micro"]
        if lacks_valkey:
            print(f"Valkey will not be measured: {NO_VALKEY}")
            arguments.only.remove("valkey")
    if arguments.against:
        needs_micro = {"threads", "micro"}.intersection(arguments.only)
        for program in ["saekin", "microbenchmarks"] if needs_micro else ["saekin"]:
            if not (arguments.against / program).is_file():
                parser.error(f"there is no {program} in {arguments.against}")
    if arguments.rounds < 1 or arguments.seconds <= 0:
        parser.error("--rounds and --seconds must be above zero")
    for trace in arguments.trace:
        if not trace.is_file():
            parser.error(f"there is no trace {trace}")
    return arguments


def chosen_rounds(arguments: argparse.Namespace) -> Iterator[tuple[str, int]]:
    """Yields the experiment's name and the round's number for each round, and reports progress."""
    for name in arguments.only:
        rounds = 1 if name in SINGLE_ROUND else arguments.rounds
        for number in range(rounds):
            print(f"{name}, round {number + 1} of {rounds}", file=sys.stderr)
            yield name, number


def compare_servers(arguments: argparse.Namespace, rig: Rig) -> None:
    results = Results()
    for name, number in chosen_rounds(arguments):
        EXPERIMENTS[name](Round(rig, results, number, arguments.seconds, arguments.trace))

    raw_path = arguments.build / "bench-rounds.json"
    raw = {measure.title: figures for measure, figures in results.rounds.items()}
    raw_path.write_text(json.dumps(raw, indent=2, ensure_ascii=False), encoding="utf-8")
    print(f"\n{results.table()}\n\nEvery round's figures are in {raw_path}.")
    if "speed" in arguments.only:
        print("The charts are", *charts.draw(results, arguments.build))


def compare_builds(arguments: argparse.Namespace, rig: Rig) -> None:
    before, after = builds.Figures(), builds.Figures()
    sides = [(arguments.against, before), (arguments.build, after)]
    for name, number in chosen_rounds(arguments):
        # The builds take turns to go first, so that a gradual change in the machine's speed affects
        # both equally.
        for build, figures in reversed(sides) if number % 2 else sides:
            print(f" {build}", file=sys.stderr)
            side = replace(rig, measured_build=build)
            this = Round(
                side, Results(), number, arguments.seconds, arguments.trace, saekin_only=True
            )
            EXPERIMENTS[name](this)
            figures.add_round(this.results)
    print(f"\n{builds.report(before, after)}")


def main() -> None:
    arguments = parse_arguments()
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        sys.exit("the comparison needs two cores: one for the server and one for the load")
    build = arguments.build
    rig = Rig(build, measured_build=build, server_cores=str(cores[-1]), load_cores=str(cores[0]))

    if arguments.against:
        compare_builds(arguments, rig)
    else:
        compare_servers(arguments, rig)
    if "misses" in arguments.only and not arguments.trace:
        print("Misses were not measured: give the traces with --trace FILE...")


if __name__ == "__main__":
    try:
        main()
    except (RuntimeError, subprocess.CalledProcessError) as error:
        sys.exit(f"./dev bench: {error}")
