import csv

import numpy as np
import pytest

from coop_direction.errors import InputError
from coop_direction.world.scenario_file import load_scenario
from coop_direction.world.truth import Truth
from coop_direction.world.wind_file import read_wind


def wind_of(tmp_path, text):
    (tmp_path / "wind.csv").write_text(text)
    return read_wind(tmp_path / "wind.csv")


def test_a_step_has_the_mean_wind_and_the_record_turns_round_at_its_ends(tmp_path):
    wind = wind_of(tmp_path, "time,u,v,w\n101,8,1,9\n100.5,,,\n100,0,1,9\n")
    speeds = [3, 1, 1, 3, 5, 7, 7, 5]
    assert [wind.during(step) for step in range(-2, 6)] == pytest.approx([u + 1j for u in speeds])


def test_a_flutter_faster_than_a_step_is_averaged_away(tmp_path):
    rows = "".join(f"{n / 8},{2 + (-1) ** n},0\n" for n in range(17))
    wind = wind_of(tmp_path, f"t,u,v\n{rows}")
    assert [wind.during(step) for step in range(8)] == pytest.approx([2] * 8)


def test_a_heading_may_give_the_unit(tmp_path):
    wind = wind_of(tmp_path, "Time;U (cm/s);V [km/h]\n0;50;3,6\n1;50;3,6\n")
    assert wind.during(0) == pytest.approx(0.5 + 1j)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,speed,direction\n0,1,90\n1,1,90\n", r"\bu\b"),
        ("time,u,v\n0,1,0\n", "two or more times"),
        ("time,u,v\n0,1,0\n0,2,0\n", "two or more times"),
        ("time,u,v\n0,1,0\n1,-9999,0\n", "line 3: u '-9999' is over 100 m/s"),
        ("time,u,v\n0,1,0\n1,1,0\n,1,0\n", "line 4: the time is missing"),
        ("time,u,v\n0,1,0\n1,1,0\n9000000,1,0\n", "line 4: the times span 104 days"),
        ("time,u (Bft),v\n0,1,0\n1,1,0\n", "unknown unit"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        wind_of(tmp_path, text)


def test_a_long_gap_is_named(tmp_path, caplog):
    wind_of(tmp_path, "time,u,v\n0,1,0\n1,1,0\n2,1,0\n60,1,0\n")
    assert "line 5: the wind is interpolated over the 58 s" in caplog.text


def test_a_scenarios_file_lies_beside_it_and_carries_the_gas(tmp_path):
    (tmp_path / "leak.yaml").write_text("field: {wind_file: wind.csv, sources: [{at: [0, 0]}]}")
    scenario = load_scenario(tmp_path / "leak.yaml")
    with pytest.raises(InputError, match=r"wind_file: .*wind\.csv: No such file"):
        Truth(scenario)
    wind_of(tmp_path, "time,u,v\n0,0,1\n9,0,1\n")
    assert Truth(scenario).field.cloud(0).places.mean() == pytest.approx(60j, abs=0.5)
    with pytest.raises(InputError, match="either wind or wind_file"):
        load_scenario(None, {"field": {"wind": [1, 0], "wind_file": "wind.csv"}})


def test_a_sonic_anemometers_record_keeps_its_mean(shared_data):
    path = shared_data / "wind" / "sonic_20hz.csv"
    if not path.exists():
        pytest.skip("needs data: wind")
    with path.open() as file:
        winds = [complex(float(row["u"]), float(row["v"])) for row in csv.DictReader(file)]
    wind = read_wind(path)
    for minute in (0, 24):
        steps = [wind.during(step) for step in range(240 * minute, 240 * (minute + 1))]
        assert np.mean(steps) == pytest.approx(np.mean(winds[1200 * minute :][:1200]), abs=1e-3)
