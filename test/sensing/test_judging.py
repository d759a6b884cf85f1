"""Sound sensors in awkward fields are not named, and faulty ones on the same way are."""

import math

import numpy as np
import pytest
from rule_swarm import RuleSwarm

from coop_direction.learning.parameters import LearningParameters
from coop_direction.sensing import records
from coop_direction.sensing.records import Verdict
from coop_direction.sensing.sensors import Readings, Sensors


def verdict_after(excursions):
    """A lone sensor, whose readings go to and fro by 0.1, with these added along x."""
    sensors = Sensors(LearningParameters(), 1, weighs=False)
    nobody = records.empty_row(2)[None, None], np.full((1, 1), np.inf)
    for tick, excursion in enumerate(excursions):
        reading = Readings(np.array([[2 + excursion, 0.1 * (tick % 2)]]), np.zeros((1, 3)))
        rows, _ = sensors.read(np.zeros(1, int), reading, tick, lambda _: nobody)
    return rows[0, records.VERDICT]


def test_steps_of_about_the_spike_limit_are_no_spikes():
    stairs = [0.0] * 100 + [0.42] + [0.36] * 40 + [0.78] + [0.72] * 40
    assert verdict_after(stairs) == Verdict.HEALTHY


def test_readings_as_far_out_that_come_back_are_spikes():
    spikes = [0.0] * 100 + [0.42] + [0.0] * 40 + [0.42] + [0.0] * 40
    assert verdict_after(spikes) == Verdict.SPIKES


def turned(angles, speed):
    """Four sensors travel along x, and the last one's readings turn by stages. Then all stand."""
    swarm = RuleSwarm(4, range(4), noise=0.03, update="fusion")
    for tick, degrees in enumerate(np.repeat([0, *angles], 40)):
        x = speed * tick / 10
        swarm.places = [(x + 1, 1.0, 0.0), (x + 1, -1.0, 0.0), (x - 1, 1.0, 0.0), (x, 0.0, 0.0)]
        swarm.truths[3] = (math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))
        swarm.step()
    return swarm.run(13)


def test_a_sensor_that_has_driven_into_a_bend_is_left_out_but_not_named():
    swarm = turned([30, 60, 90], speed=0.2)
    assert not swarm.named()
    assert swarm.errors().max() < 0.05


@pytest.mark.parametrize(
    ("angles", "speed"), [([0, 90], 0.2), ([30, 60, 90], 0.0)], ids=["abruptly", "standing still"]
)
def test_a_sensor_that_turns_as_no_bend_would_turn_it_is_named(angles, speed):
    assert turned(angles, speed).named() == {"/r3"}
