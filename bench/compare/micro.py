"""Runs the microbenchmarks, which use no network. Each experiment runs one round."""

from __future__ import annotations

import json
import subprocess
from typing import Any

from .experiments import Round
from .results import Goal, Measure
from .servers import SAEKIN


def threads(this: Round) -> None:
    baseline = "one thread"
    loads = [("90% get", "^batched/get_90_percent/", 1.8), ("sign-ups", "^sign_ups/", 1.7)]
    for load, pattern, ratio_min in loads:
        title = f"store alone, {load}: operations/s on 2 threads, against 1"
        measure = Measure(title, goal=Goal(ratio_min), baseline=baseline, is_rate=True)
        for run in _run(this, pattern, this.seconds / 2):
            name = SAEKIN if run["threads"] == 2 else baseline
            this.results.add(measure, name, run["items_per_second"])


def every_benchmark(this: Round) -> None:
    for run in _run(this, ".", this.seconds / 6):
        title = f"{run['name'].replace('/real_time', '')}: {run['time_unit']}"
        this.results.add(Measure(title, 1, baseline=None), SAEKIN, run["real_time"])


def _run(this: Round, pattern: str, seconds_each: float) -> list[dict[str, Any]]:
    command = [
        str(this.rig.measured_build / "microbenchmarks"),
        f"--benchmark_filter={pattern}",
        f"--benchmark_min_time={seconds_each}",
        "--benchmark_format=json",
    ]
    return list(json.loads(subprocess.check_output(command))["benchmarks"])
