import json

import numpy as np
import pytest

from coop_direction.cli.main import main
from coop_direction.errors import InputError
from coop_direction.network.wire import unpack
from coop_direction.sensing.slope.messages import decode_head
from coop_direction.sim.loop import Loop
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario
from coop_direction.world.scenario_file import load_scenario
from coop_direction.world.world import World

GAS = {"kind": "turbulent", "wind": (0, 0)}


def lags(**keys):
    """Each sensor's time constants, from a second on a step up, and a second on one down."""
    plain = {"sensing": "scalar", "noise": 0, "measure_prob": 1, "target": (1, 0), "robots": 20}
    world = World(Roster(Scenario(**plain, **keys)))

    def shown_at(x, ticks):
        for _ in range(ticks):
            world.place(np.array([[x, y, 0.0, 0.0] for y in range(20)]))
            shown = np.array([value for _, (value,) in world.read()])
        return shown

    shown_at(0, 1)
    risen = shown_at(1, 10)
    return -1 / np.log(1 - risen), -1 / np.log(shown_at(0, 10) / risen)


def test_each_sensor_recovers_three_times_slower_than_it_rises():
    rises, falls = lags(response_time=(2, 5), recovery_time=(6, 15))
    assert 2 <= rises.min() < 3 < 4 < rises.max() <= 5
    assert falls == pytest.approx(3 * rises)


def test_a_sensor_falls_as_it_rises_unless_told_otherwise():
    rises, falls = lags(response_time=(2, 5))
    assert falls == pytest.approx(rises)
    assert (
        pytest.approx(np.tile([2, 30], (20, 1)))
        == np.array(lags(response_time=2, recovery_time=30)).T
    )


def test_an_anemometer_feels_its_robots_motion_in_the_bodys_frame_and_is_mounted_askew():
    count = 100
    world = World(Roster(Scenario(robots=count, field=GAS, anemometers=range(count))))
    poses = np.column_stack([world.roster.start, np.full(count, np.pi / 2)])
    felt = []
    for tick in range(101):  # 3 m/s to the east while facing north, so the air goes to the left.
        world.place(poses + np.array([0.3 * tick, 0, 0, 0]))
        felt.append([wind for _, wind in world.winds()])
    turns = np.mean(felt[1:], axis=0) / 3j
    assert np.abs(turns) == pytest.approx(1, abs=0.05)
    assert np.angle(turns).mean() == pytest.approx(0, abs=0.03)
    assert np.angle(turns).std() == pytest.approx(0.1, rel=0.2)


def test_a_dead_robot_feels_no_wind():
    scenario = Scenario(robots=3, field=GAS, anemometers=(0, 2), deaths=[{"robot": 0}])
    assert [index for index, _ in World(Roster(scenario)).winds()] == [2]


def test_a_robot_with_only_an_anemometer_tells_of_the_wind():

    field = {"kind": "turbulent", "wind": (0, 2)}
    loop = Loop(
        Roster(Scenario(robots=3, field=field, sensors=(0,), anemometers=(1,), duration=60))
    )
    assert set(loop.gradients.agents) == {0, 1}
    told = []
    loop.robots[1].hear_scalars = lambda _, sent: told.append(decode_head(unpack(sent)).wind)
    loop.run()
    assert np.mean([wind for wind in told if wind is not None]) == pytest.approx(2j, abs=0.8)


def test_a_turbulent_field_is_sensed_as_a_gas_unless_the_scenario_says_otherwise():
    assert Scenario(field=GAS).scalar
    assert Scenario(field=GAS).gradient_parameters().gas
    assert not Scenario(field=GAS, robot={"gas": False}).gradient_parameters().gas
    assert not Scenario(sensing="scalar").gradient_parameters().gas


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"field": GAS, "sensing": "gradient"}, "no gradient to read"),
        ({"anemometers": (0,)}, "anemometers needs a field of kind: turbulent"),
        ({"field": GAS, "anemometers": (0, 0)}, "listed twice"),
        ({"field": GAS, "anemometers": (99,)}, "anemometers: no robot has the id '99'"),
        ({"recovery_time": 3}, "recovery_time needs sensing: scalar"),
        ({"field": GAS, "recovery_time": (9, 3)}, "recovery_time must be a number, or"),
    ],
)
def test_keys_that_do_not_fit_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        Roster(Scenario(**keys))


def test_a_smaller_swarm_loses_the_anemometers_of_the_robots_that_it_lacks(tmp_path):
    (tmp_path / "s.yaml").write_text("field: {kind: turbulent}\nanemometers: [0, 5]")
    assert load_scenario(tmp_path / "s.yaml", {"robots": 3}).anemometers == ("0",)


def test_no_error_is_stated_against_a_gradient_that_does_not_exist(tmp_path, capsys):
    assert main(["simulate", "gas-leak", "--duration", "8", "--out", str(tmp_path), "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert [summary[key] for key in ("rms_error", "central_rms_error", "coverage")] == [None] * 3
    assert summary["source_distance"] > 10
    assert main(["analyze", "gas-leak", "--json"]) == 0
    assert "ignores field" in json.loads(capsys.readouterr().out)["warnings"][-1]
