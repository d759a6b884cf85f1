"""Runs of a benchmark by seed, which a log lets go on after a break."""

import json
from collections.abc import Callable
from pathlib import Path


def results_of(run: Callable[[int], dict], first: int, last: int | None, log: Path | None) -> list:
    """Each result has its `seed`. The log has one line of JSON for each."""
    lines = log.read_text().splitlines() if log and log.exists() else []
    results = {result["seed"]: result for result in map(json.loads, lines)}
    seeds = range(first, (last or first) + 1)
    for seed in (seed for seed in seeds if seed not in results):
        results[seed] = run(seed)
        if log:
            with log.open("a") as file:
                file.write(json.dumps(results[seed]) + "\n")
    return [results[seed] for seed in seeds]
