"""How near `locate` comes to real sources, and how long 100,000 samples take it.

    python test/bench/locate.py [DATA] [--only accuracy|gas|speed]

DATA holds ble/, cut from the Position-Annotated BLE RSSI Dataset of Daniş, Naskali, Cemgil and
Ersoy (2022; philotuxo/Position-Annotated-BLE-RSSI-Dataset, CC0). Each file has what one receiver
heard of a beacon at 81 places of an office. A radio path is the same both ways, so the receiver
stands for a source.

It also holds gas/: four releases of Orebro3DSEN (Burgués, Hernandez, Lilienthal and Marco, 2018;
jburgues/Orebro3DSEN, GPL-3). Each has two hours of 27 sensors, on a grid of 3 by 3 by 3 in a room.
"""

import argparse
import csv
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from coop_direction import api

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
ROWS, RUNS = 100_000, 5
RELEASES = {"Exp01": (2.7, 0.5), "Exp04": (0.1, 4.5), "Exp07": (2.7, 0.1), "Exp10": (2.7, 3.15)}


def report_accuracy(folder):
    if not folder.is_dir():
        print(f"Bluetooth: skipped, since {folder} is absent")
        return
    scores = []
    for receiver in csv.DictReader((folder / "receivers.csv").read_text().splitlines()):
        location = api.locate(folder / f"{receiver['name']}.csv")
        x, y, radius = location.finding
        miss = math.dist((x, y), (float(receiver["x"]), float(receiver["y"])))
        claim = "" if location.found else ", no claim"
        scores.append((miss, radius, miss <= radius, location.found))
        print(f"{receiver['name']}: {miss:.2f} m off, radius {radius:.2f} m{claim}")
    misses, radii, held, found = np.transpose(scores)
    print(
        f"Bluetooth: median miss {np.median(misses):.2f} m, radius {np.median(radii):.2f} m, "
        f"{held.sum():.0f} of {len(scores)} held, {found.sum():.0f} claimed"
    )


def report_gas(folder):
    """The whole command, on a table with a row for each reading."""
    if not folder.is_dir():
        print(f"Gas: skipped, since {folder} is absent")
        return
    misses, held = [], 0
    for name, source in RELEASES.items():
        wide = np.loadtxt(folder / f"{name}.csv", delimiter=",", usecols=range(28))
        ids = np.repeat(np.arange(27), len(wide))
        x, y = 1 + 2 * (ids // 9), 1 + 2 * (ids // 3 % 3)
        rows = np.column_stack([ids, np.tile(wide[:, 0], 27), x, y, wide[:, 1:].T.ravel()])
        with tempfile.TemporaryDirectory() as work:
            np.savetxt(f"{work}/gas.csv", rows, "%g", ",", header="id,time,x,y,value", comments="")
            command = [sys.executable, "-m", "coop_direction", "locate", "gas.csv", "--gas"]
            answer = json.loads(subprocess.check_output([*command, "--json"], cwd=work))
        misses.append(math.dist((answer["x"], answer["y"]), source))
        held += misses[-1] <= answer["radius"]
        claim = "" if answer["found"] else ", no claim"
        print(f"{name}: {misses[-1]:.2f} m off, radius {answer['radius']:.2f} m{claim}")
    print(f"Gas: median miss {np.median(misses):.2f} m, {held} of {len(misses)} held")


def tables():
    """Ten sensors on curved paths over a hill, as a header and rows."""
    random, times = np.random.default_rng(0), np.arange(ROWS) // 10 / 10
    sensors = np.arange(ROWS) % 10
    x, y = 10 * np.sin(times / 37 + sensors), 10 * np.sin(times / 23 + 2 * sensors)
    hill = 20 * np.exp(-((x - 3) ** 2 + (y + 2) ** 2) / 50)
    value = hill + random.normal(size=ROWS)
    slope = -hill * np.array([x - 3, y + 2]) / 25 + random.normal(size=(2, ROWS))
    ids = [f'"r{sensor}"' for sensor in sensors]
    dates = [(datetime(2024, 5, 1) + timedelta(seconds=t)).isoformat() for t in times]
    x, y = x.round(6), y.round(6)
    yield "x,y,value", (x, y, value.round(3))
    yield "id,time,x,y,value", (ids, times, x, y, value + sensors)
    yield "id,time,x,y,gradient_x,gradient_y", (ids, times, x, y, *slope)
    yield "id,datetime,lon,lat,value", (ids, dates, 15 + x / 55e3, 60 + y / 111e3, value.round(3))


def report_speed():
    """The whole command, from starting Python to the written map."""
    with tempfile.TemporaryDirectory() as folder:
        for header, columns in tables():
            rows = (",".join(map(str, row)) for row in zip(*columns, strict=True))
            Path(folder, "samples.csv").write_text("\n".join([header, *rows, ""]))
            command = [sys.executable, "-m", "coop_direction", "locate", "samples.csv"]
            seconds, before = [], os.times()
            for _ in range(RUNS):
                start = time.perf_counter()
                subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
                seconds.append(time.perf_counter() - start)
            cpu = (sum(os.times()[2:4]) - sum(before[2:4])) / RUNS
            print(
                f"{ROWS:,} rows of {header}: median {np.median(seconds):.2f} s, "
                f"least {min(seconds):.2f} s, CPU {cpu:.2f} s",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", nargs="?", type=Path, default=DATA)
    parser.add_argument("--only", choices=("accuracy", "gas", "speed"))
    arguments = parser.parse_args()
    if arguments.only in (None, "accuracy"):
        report_accuracy(arguments.data / "ble")
    if arguments.only in (None, "gas"):
        report_gas(arguments.data / "gas")
    if arguments.only in (None, "speed"):
        report_speed()
