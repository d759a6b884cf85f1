"""What the paper says of its simulations, set against runs of the same experiment."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coop_direction.theory.graph import Array

PAPER_ROBOTS = 40
PRINTED = "power:0.25"
METHODS = (PRINTED, "auto", "fusion")
THRESHOLD = 0.5

STATED_TICKS = {"complete": 10_000, "star": 10_000, "line": 400_000}
"""When the paper finds its 40-node graphs at roughly one level of accuracy. It names no level."""


@dataclass(frozen=True)
class Run:
    """Some trials of one method on one graph. Errors are ‖v − μ‖∞."""

    ticks: Array
    errors: Array  # (ticks, trials)
    crossings: Array  # each trial's first tick under the threshold; infinite if there was none

    @property
    def crossing(self) -> float:
        return float(np.median(self.crossings))

    def error_at(self, tick: float) -> float:
        return float(np.interp(tick, self.ticks, np.median(self.errors, axis=1)))


Runs = Mapping[tuple[str, str], Mapping[int, Run]]
"""By graph and method, then by the number of robots."""


class Claim(NamedTuple):
    paper: str
    here: str
    agrees: bool


def growth(runs: Mapping[int, Run]) -> float:
    """k where the time to the threshold goes as n^k, fitted to the larger half of the sizes."""
    sizes = sorted(runs)[(len(runs) - 1) // 2 :]
    times = np.array([runs[size].crossing for size in sizes])
    if not np.isfinite(times).all():
        return np.nan
    return float(np.polyfit(np.log(sizes), np.log(times), 1)[0])


def median_times(runs: Runs) -> dict[str, dict[str, float | None]]:
    """Ticks to the threshold at the largest size, by graph and method. None for never."""
    times: dict[str, dict[str, float | None]] = {}
    for (graph, method), sized in runs.items():
        median = sized[max(sized)].crossing
        times.setdefault(graph, {})[method] = median if median < np.inf else None
    return times


def compare(runs: Runs) -> Iterator[Claim]:
    printed = {graph: sized for (graph, method), sized in runs.items() if method == PRINTED}
    size = max(printed["line"])
    times = {graph: sized[size].crossing for graph, sized in printed.items()}
    powers = {graph: growth(sized) for graph, sized in printed.items()}
    if size == PAPER_ROBOTS:
        levels = [printed[graph][size].error_at(tick) for graph, tick in STATED_TICKS.items()]
        yield Claim(
            "complete and star at about 10,000 ticks are as accurate as the line at 400,000",
            "errors there are {:.2f}, {:.2f} and {:.2f}".format(*levels),
            max(levels) < 2 * min(levels),
        )
        yield Claim(
            "those counts, if read as the time to 0.5",
            "{complete:,.0f}, {star:,.0f} and {line:,.0f} ticks".format(**times),
            all(0.5 < times[graph] / tick < 2 for graph, tick in STATED_TICKS.items()),
        )
        ratio = times["line"] / times["star"]
        yield Claim(
            "the line takes about 40 times as long as the star",
            f"{ratio:.0f} times",
            20 < ratio < 80,
        )
    ratio = times["star"] / times["complete"]
    yield Claim(
        "star and complete perform alike",
        f"the star takes {ratio:.2f} times as long",
        0.5 < ratio < 2,
    )
    yield Claim(
        "their time grows about linearly with n",
        "as n^{complete:.1f} and n^{star:.1f}".format(**powers),
        all(0.5 < powers[graph] < 1.5 for graph in ("complete", "star")),
    )
    yield Claim(
        "the line's may grow faster than linearly", f"as n^{powers['line']:.1f}", powers["line"] > 1
    )
    ratio = times["lollipop"] / times["line"]
    yield Claim(
        "the lollipop scales considerably worse than the others",
        f"as n^{powers['lollipop']:.1f}, and it takes {ratio:.2f} times as long as the line",
        powers["lollipop"] > powers["line"] + 0.5 or ratio > 2,
    )
