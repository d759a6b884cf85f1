"""`locate --gas`, on a lone sensor's walk through a plume and on real releases."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from coop_direction import api
from coop_direction.cli.main import main
from coop_direction.errors import InputError

REAL = Path(__file__).parents[3] / "shared/data/gas"
LEAK = (7.0, 4.0)


def walk():
    """Rows of time, x, y and level. The plume blows along -x, and the sensor takes 20 s to fall."""
    times, random = np.arange(0, 2400, 0.5), np.random.default_rng(0)
    x, y = 5 + 5 * np.sin(times / 131), 4 + 3 * np.sin(times / 11)
    width = 0.15 + 0.2 * np.abs(x - LEAK[0])
    gas = (x < LEAK[0]) * np.exp(-(((y - LEAK[1]) / width) ** 2) / 2) / width
    levels = [0.0]
    for value in (gas * random.exponential(size=len(x)))[1:]:
        levels.append(levels[-1] + (value - levels[-1]) / (6 if value > levels[-1] else 40))
    return np.column_stack([times, x, y, 40 + np.array(levels) + random.normal(0, 0.005, len(x))])


def located(tmp_path, capsys, rows, *options, header="time,x,y,value"):
    np.savetxt(tmp_path / "gas.csv", rows, "%.9g", ",", header=header, comments="")
    code = main(
        ["locate", str(tmp_path / "gas.csv"), "--gas", "--json", "--out", str(tmp_path), *options]
    )
    said = capsys.readouterr()
    return json.loads(said.out) if code == 0 else said.err


def test_levels_and_resistances_give_the_leak_whatever_the_order_of_rows(tmp_path, capsys):
    rows = walk()
    answer = located(tmp_path, capsys, rows)
    assert answer["found"]
    assert math.dist((answer["x"], answer["y"]), LEAK) < min(answer["radius"], 0.5)
    assert Path(answer["map"]).stat().st_size > 10_000
    rows[:, 3] = 5e4 * np.exp(40 - rows[:, 3])
    ohms = located(tmp_path, capsys, np.random.default_rng(0).permutation(rows), "--descend")
    assert [ohms[key] for key in "xy"] == pytest.approx([answer[key] for key in "xy"], abs=0.01)


def test_the_map_is_of_the_rises():
    times, x, y, levels = walk().T
    location = api.locate(np.column_stack([x, y]), levels, times=times, gas=True)
    (downwind, upwind), _ = location.heights([(6.3, 4), (9.5, 4)])
    assert downwind > 0.01 > 100 * upwind >= 0


def test_what_cannot_show_gas_is_refused_with_its_cause(tmp_path, capsys):
    rows = walk()
    assert "needs a time" in located(tmp_path, capsys, rows[:, 1:], header="x,y,value")
    assert "six readings" in located(tmp_path, capsys, rows[:6])
    assert "no sign of gas" in located(tmp_path, capsys, rows * (1, 1, 1, 0))
    assert "from one place" in located(tmp_path, capsys, rows * (1, 0, 0, 1))
    assert "must be above 0" in located(tmp_path, capsys, rows * (1, 1, 1, -1), "--descend")
    two = np.vstack([rows, rows + np.array([0.1, 0, 5, 0])])
    assert "its own id" in located(tmp_path, capsys, two)
    with pytest.raises(InputError, match="a scalar value"):
        api.locate(rows[:, 1:3], rows[:, 1:3], times=rows[:, 0], gas=True)


@pytest.mark.skipif(not REAL.exists(), reason="the real gas releases are absent")
@pytest.mark.parametrize(("name", "source"), [("Exp01", (2.7, 0.5)), ("Exp10", (2.7, 3.15))])
def test_the_radius_holds_a_real_release_even_if_it_rose_most_elsewhere(name, source):
    """Sensor `C_ijk` stands at 1 + 2i, 1 + 2j."""
    table = np.loadtxt(REAL / f"{name}.csv", delimiter=",", usecols=range(28))
    ids = np.repeat(np.arange(27), len(table))
    places, times = 1.0 + 2 * np.column_stack([ids // 9, ids // 3 % 3]), np.tile(table[:, 0], 27)
    finding = api.locate(places, table[:, 1:].T.ravel(), ids=ids, times=times, gas=True).finding
    assert math.dist(finding[:2], source) < min(finding.radius, 2)
