"""Collects the results of each round, and formats their medians as a table."""

from __future__ import annotations

import statistics
import sys
from dataclasses import dataclass, field

from .servers import CANNED, MEMCACHED, SAEKIN


@dataclass(frozen=True)
class Goal:
    """A limit on the ratio of Saekin's result to the baseline's, or on their difference."""

    ratio_min: float | None = None
    ratio_max: float | None = None
    excess_max: float | None = None

    def describe(self) -> str:
        if self.ratio_min is not None:
            return f"≥ {self.ratio_min}x"
        if self.ratio_max is not None:
            return f"≤ {self.ratio_max}x"
        return f"≤ +{self.excess_max}"

    def is_met(self, ratio: float, excess: float) -> bool:
        if self.ratio_min is not None:
            return ratio >= self.ratio_min
        if self.ratio_max is not None:
            return ratio <= self.ratio_max
        return self.excess_max is not None and excess <= self.excess_max


@dataclass(frozen=True)
class Measure:
    title: str
    decimals: int = 0
    goal: Goal | None = None
    # Saekin's figure is divided by the figure with this name. None means that there is no ratio.
    baseline: str | None = MEMCACHED
    # A rate is better when it is higher. Any other figure is better when it is lower.
    is_rate: bool = False


@dataclass
class Results:
    rounds: dict[Measure, dict[str, list[float]]] = field(default_factory=dict)
    # This maps each server to its latencies in each round, in microseconds by percentile.
    latencies: dict[str, list[dict[str, float]]] = field(default_factory=dict)

    def add(self, measure: Measure, server: str, figure: float) -> None:
        self.rounds.setdefault(measure, {}).setdefault(server, []).append(figure)
        print(f"  {server}: {measure.title}: {figure:,.{measure.decimals}f}", file=sys.stderr)

    def table(self) -> str:
        header = ["Measure", SAEKIN, f"{MEMCACHED}, or as named", "Ratio", "Goal", "Canned replies"]
        return markdown_table(header, [_row(*each) for each in self.rounds.items()])


def markdown_table(header: list[str], rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    rule = ["-" * width for width in widths]
    lines = (" | ".join(map(str.ljust, row, widths)) for row in [header, rule, *rows])
    return "\n".join(f"| {line} |" for line in lines)


def _row(measure: Measure, figures: dict[str, list[float]]) -> list[str]:
    medians = {server: statistics.median(rounds) for server, rounds in figures.items()}

    def shown(server: str) -> str:
        return f"{medians[server]:,.{measure.decimals}f}" if server in medians else ""

    if measure.baseline is None:
        return [measure.title, shown(SAEKIN), "", "", _verdict(measure, 1, medians[SAEKIN]), ""]
    baseline = medians[measure.baseline]
    ratio = medians[SAEKIN] / baseline
    verdict = _verdict(measure, ratio, excess=medians[SAEKIN] - baseline)
    limit = f"{shown(CANNED)} ({medians[CANNED] / baseline:.2f}x)" if CANNED in medians else ""
    return [measure.title, shown(SAEKIN), shown(measure.baseline), f"{ratio:.2f}x", verdict, limit]


def _verdict(measure: Measure, ratio: float, excess: float) -> str:
    if measure.goal is None:
        return ""
    return f"{measure.goal.describe()} {'met' if measure.goal.is_met(ratio, excess) else 'MISSED'}"
