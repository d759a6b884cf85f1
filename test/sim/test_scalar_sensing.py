import math

import numpy as np
import pytest

from coop_direction.errors import InputError
from coop_direction.sim.loop import Loop
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario
from coop_direction.world.world import World


def scalar(**keys):
    return Scenario(**{"sensing": "scalar", "noise": 0, "measure_prob": 1, **keys})


def values(world):
    return np.array([value for _, (value,) in world.read()])


def test_a_sensor_shows_63_percent_of_a_step_after_its_response_time():
    world = World(Roster(scalar(robots=1, target=(1, 0), response_time=2)))
    assert values(world) == [0]
    for _ in range(20):
        world.place(np.array([[5.0, 0, 0, 0]]))
        shown = values(world)
    assert shown == pytest.approx(5 * (1 - 1 / math.e))


def test_gains_and_offsets_have_the_stated_spread():
    def shown(**keys):
        field = {"sources": [{"at": (0, 0), "width": 1e6, "strength": 100}]}
        return values(World(Roster(scalar(robots=400, still=True, field=field, **keys))))

    assert shown(gain_error=0.1).std() == pytest.approx(10, rel=0.1)
    assert shown(sensor_bias=3).std() == pytest.approx(3, rel=0.1)


def test_robots_are_told_the_mean_lag_and_their_gradient_nodes_keys():
    told = scalar(response_time=(2, 5), robot={"calibrated": True}).gradient_parameters()
    assert (told.delay, told.calibrated) == (3.5, True)
    assert scalar(response_time=3, robot={"delay": 0}).gradient_parameters().delay == 0


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"sensing": "gradient", "gain_error": 0.1}, "gain_error needs sensing: scalar"),
        ({"response_time": (5, 2)}, "in that order"),
        ({"target": (1, 0, 0)}, "in the plane"),
        ({"faults": [{"sensor": 0, "kind": "clipped"}]}, "needs value"),
    ],
)
def test_keys_that_do_not_fit_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        scalar(**keys)


def test_slow_uncalibrated_sensors_find_a_source_despite_zeros_and_loss():
    scenario = scalar(
        robots=4,
        rate=4,
        duration=60,
        noise=0.03,
        sensor_bias=10,
        gain_error=0.1,
        response_time=(2, 5),
        loss=0.1,
        field={"sources": [{"at": (-3, 4), "width": 6}]},
        faults=[{"sensor": 1, "kind": "zeros"}],
    )
    loop = Loop(Roster(scenario))
    assert loop.run().source_distance < 0.8
    assert loop.gradients.agents[1].gate.dropped["scalar_outlier"] > 10


def test_a_swarm_whose_sensors_all_clip_stops_and_never_says_settled():
    scenario = scalar(
        robots=3,
        rate=4,
        duration=70,
        noise=0.02,
        field={"sources": [{"at": (10, 0)}]},
        faults=[{"sensor": sensor, "kind": "clipped", "value": 15} for sensor in range(3)],
    )
    loop, said = Loop(Roster(scenario)), set()
    while not loop.world.finished:
        loop.step()
        said.update(loop.observed().states)
    assert "settled" not in said
    assert all("clipped" in agent.status(70)["warning"] for agent in loop.gradients.agents.values())
    assert set(loop.observed().states) == {"no_signal"}
