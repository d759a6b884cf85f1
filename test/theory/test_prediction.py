"""The predicted time to an error, against the simulator and against closed forms."""

import math

import numpy as np
import pytest

from coop_direction.sim.trials import simulate
from coop_direction.theory.analysis import analyze
from coop_direction.theory.prediction import Swarm, forecast
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario

LONE = Swarm(np.zeros((1, 1)), np.ones(1), np.array([2.0]), np.array([3.0]))
LINE = {"graph": "line", "robots": 5, "measure_prob": 1, "noise": 1, "target": (1,)}


@pytest.mark.parametrize(
    ("case", "error"),
    [
        ({}, 0.15),
        ({"loss": 0.3, "link_noise": 0.3}, 0.2),
        ({**LINE, "initial": (0, 5)}, 0.3),
        ({"stepsize": "power:0.25"}, 0.2),
        ({**LINE, "stepsize": "power:0.6"}, 0.65),
        ({"update": "fusion"}, 0.1),
        ({"update": "fusion", "sensor_noise": (0.2, 0.5, 1.5)}, 0.2),
        ({**LINE, "robots": 30, "update": "fusion"}, 0.25),
    ],
    ids=str,
)
def test_the_error_is_reached_between_half_and_twice_the_predicted_time(case, error):
    def roster(ticks):
        return Roster(Scenario(**case, still=True, trials=60, duration=ticks / 10))

    ticks = analyze(roster(1), error)["predicted_ticks"]
    early, late = (simulate(roster(time))["rms_error"] for time in (ticks // 2, 2 * ticks))
    assert early > error > late


def test_fusion_on_a_lone_sensor_is_the_sample_mean():
    errors = forecast(LONE, fusion=True, power=None)
    assert errors.error_at(25) == pytest.approx(2 / 5)
    assert errors.ticks_to(0.01) == pytest.approx(40_000, rel=0.01)


def test_a_constant_stepsize_ends_on_its_floor():
    errors = forecast(LONE, fusion=False, power=0.0)
    assert errors.error_at(1) == pytest.approx(math.hypot(3 * 0.75, 2 * 0.25))
    assert errors.error_at(1e9) == pytest.approx(2 * 0.25 / math.sqrt(1 - 0.75**2))
    assert errors.ticks_to(0.5) == math.inf


def test_a_stepsize_with_a_finite_sum_stops_short():
    exact = Swarm(LONE.weighted, LONE.reading_rates, np.zeros(1), LONE.target)
    left = 3 * math.sin(math.pi / 2) / (math.pi / 2)  # Euler's product of 1 − 1/(4t²)
    assert forecast(exact, False, 2.0).error_at(1e9) == pytest.approx(left, rel=1e-3)
