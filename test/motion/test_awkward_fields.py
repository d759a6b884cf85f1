"""Fields in odd units, faint or steep, through the real agents and with no `gain`."""

import numpy as np
import pytest

from coop_direction.sim.loop import Loop
from coop_direction.world.roster import Roster
from coop_direction.world.scenario_file import load_scenario


def run(at, width, strength, noise, **scenario):
    field = {"sources": [{"at": at, "width": width, "strength": strength}]}
    scenario = {"robots": 2, "sensors": [0, 1], "field": field, "noise": noise, **scenario}
    loop, path = Loop(Roster(load_scenario(None, scenario))), []
    outcome = loop.run(on_tick=lambda _: path.append(loop.world.poses[:, :2]))
    return outcome, np.array(path)


def test_a_steep_field_and_a_faint_one_give_the_same_paths_and_end_at_rest():
    scenario = {"duration": 24, "measure_prob": 0.5, "robot": {"max_speed": 0.6}}
    (outcome, path), *scaled = [run([4, 2], 5, k, k / 50, **scenario) for k in (1, 1e-6, 1e6)]
    assert outcome.arrived
    assert outcome.states == ("settled", "settled")
    assert (path[-20:] == path[-1]).all()
    for other, other_path in scaled:
        assert other.states == outcome.states
        assert other_path == pytest.approx(path, abs=1e-3)


def test_a_swarm_far_out_in_the_tail_that_may_not_search_says_that_there_is_no_signal():
    outcome, path = run([40, 0], 8, 20, 0.5, duration=15, robot={"search": False})
    assert outcome.states == ("no_signal", "no_signal")
    assert (path == path[0]).all()


def test_slow_craft_in_a_sea_wide_field_travel_at_full_speed():
    craft = {"max_speed": 0.4, "max_acceleration": 0.01, "safety_distance": 100, "latency": 5}
    _, path = run([0, 2e4], 1.5e4, 3, 4e-5, radius=4000, rate=0.1, duration=1200, robot=craft)
    assert (path[-1] - path[-51])[:, 1] / 500 == pytest.approx([0.4, 0.4], rel=0.05)


def test_a_swarm_whose_only_sensor_sticks_comes_to_a_stop():
    fault = {"sensor": 0, "kind": "stuck", "start": 4}
    outcome, path = run([9, 4], 10, 20, 0.3, sensors=[0], faults=[fault], duration=25)
    assert outcome.states == ("no_signal", "no_signal")
    assert np.linalg.norm(path[-1] - path[0], axis=1).min() > 0.5
    assert (path[-30:] == path[-1]).all()
