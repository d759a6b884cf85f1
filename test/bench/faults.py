"""Run the fault simulation over many seeds, or replay one: faults.py FIRST [LAST]."""

import argparse
import sys

from joblib import Parallel, delayed
from storm import Storm, weather


def attempt(seed):
    storm = Storm(seed)
    return weather(storm), storm.log


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int, nargs="?")
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    seeds = range(arguments.first, (arguments.last or arguments.first) + 1)
    results = Parallel(arguments.workers)(delayed(attempt)(seed) for seed in seeds)
    for seed, (failures, log) in zip(seeds, results, strict=True):
        if len(seeds) == 1:
            print(*log, *failures, sep="\n")
        elif failures:
            print(f"seed {seed}: {failures[0]} ({len(failures)} failures)")
    failed = sum(bool(failures) for failures, _ in results)
    print(f"{len(seeds) - failed} passed, {failed} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
