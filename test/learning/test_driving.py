"""A swarm that drives over hills and ridges. test/bench/driving_error.py has the figures."""

import math
from itertools import islice

import numpy as np
import pytest
from rule_swarm import RuleSwarm

from coop_direction.sensing import records
from coop_direction.sensing.pooling import pool

both = pytest.mark.parametrize("update", ["decaying", "fusion"])
PLACES = np.array([(0.0, -2.0), (1.5, -1.5), (-1.0, 0.5)])


def seekers(update, robots=3, sensors=range(3), **keys):
    swarm = RuleSwarm(robots, sensors, update=update, radius=2.5, **keys)
    swarm.seeking = 1
    return swarm


def drive(swarm, gradient, way, places=PLACES):
    """Carry the swarm along these offsets. Yields the sensors' mean gradient after each tick."""
    for offset in way:
        swarm.places = [(*place, 0.0) for place in (places + offset).tolist()]
        swarm.truths = {robot: gradient(*swarm.places[robot][:2]) for robot in swarm.truths}
        swarm.step()
        yield np.mean(list(swarm.truths.values()), axis=0)


def ridge(x, y):
    """It rises gently along the x axis, and its flanks are steep."""
    return 0.2, -math.tanh(y / 0.1)


@both
@pytest.mark.parametrize("start", [-1.5, 0.0], ids=["crossing it", "starting astride"])
def test_a_sensor_across_a_ridge_counts_like_the_others(update, start):
    swarm = seekers(update, noise=0.05)
    way = [(0.03 * tick, min(start + 0.05 * tick, 0.0)) for tick in range(160)]
    for tick, truth in enumerate(drive(swarm, ridge, way)):
        assert not swarm.named()
        if tick >= 60:
            assert swarm.errors(truth).max() < 0.1  # The mean of the other two is 0.67 away.
            assert not any(belief.disputed for belief in swarm.beliefs)


def test_the_smooth_turn_across_a_wide_crest_does_not_pass_for_filtered_noise():
    for seed in range(4):
        swarm = seekers("fusion", noise=0.05, seed=seed)
        way = [(0.03 * tick, min(0.05 * tick - 1.5, 0.0)) for tick in range(70)]
        *_, truth = drive(swarm, lambda x, y: (0.2, -math.tanh(y / 0.3)), way)
        assert swarm.errors(truth).max() < 0.1


def test_in_a_field_an_unsure_sensor_counts_as_much_as_the_others():
    table = np.tile(records.empty_row(2), (3, 1))
    table[:, records.GRADUAL], table[:, records.DEVIATION] = 1, (0.01, 0.01, 0.3)
    records.means(table)[:, 1] = 1.0, 0.9, -1.0
    assert pool(table, np.zeros(3), seeking=1).mean == pytest.approx([0, 0.3])


@both
def test_a_reversed_sensor_at_the_front_is_named_once_the_others_have_passed_its_ridge(update):
    swarm = seekers(update, noise=0.2)
    read = swarm.read
    swarm.read = lambda robot: read(robot) * (-1 if robot == 2 else 1)
    for _ in drive(swarm, lambda x, y: (0.0, 1.0), [(0.0, 0.04 * tick) for tick in range(220)]):
        pass
    assert swarm.named() == {"/r2"}
    assert swarm.errors((0, 1)).max() < 0.1


@pytest.mark.parametrize(("across", "disputed"), [(1.0, False), (0.0, True), (-1.0, True)])
def test_two_opposed_sensors_are_astride_a_ridge_only_if_they_converge(across, disputed):
    table = np.tile(records.empty_row(2), (2, 1))
    table[:, records.DEVIATION], table[1, records.PLACE] = 0.05, (3, across, 0)
    records.means(table)[:] = (0.2, 1), (0.2, -1)
    assert pool(table, np.zeros(2), seeking=1).disputed == disputed


@pytest.mark.parametrize(("inward", "disputed"), [(1, False), (-1, True)])
def test_sensors_strung_out_along_a_steepening_ridge_are_disputed_only_if_they_diverge(
    inward, disputed
):
    table = np.tile(records.empty_row(2), (4, 1))
    table[:, records.DEVIATION] = 0.02
    table[:, records.PLACE] = (0, 0.3, 0), (0.5, -0.3, 0), (5, 0.3, 0), (5.5, -0.3, 0)
    records.means(table)[:] = (0.1, -inward), (0.1, inward), (0.5, -inward), (0.5, 1.1 * inward)
    assert pool(table, np.zeros(4), seeking=1).disputed == disputed


@both
def test_on_a_hill_the_estimate_is_the_slope_where_the_sensors_are_now(update):
    """The mean of the readings that the sensors keep is that of about a metre back: 0.1 more."""
    lags = []
    for seed in range(3):
        swarm = seekers(update, noise=0.2, seed=seed)
        way = [(0.05 * tick, 0.0) for tick in range(200)]
        truths = drive(swarm, lambda x, y: (2 - 0.1 * x, -0.1 * y), way)
        lags += [swarm.beliefs[1].estimate[0] - truth[0] for truth in islice(truths, 80, None)]
    assert abs(np.mean(lags)) < 0.04


def test_between_reviews_a_sensors_own_readings_do_not_drag_its_robots_estimate():
    swarm = seekers("decaying", robots=12, sensors=(0, 1, 2), noise=0.05)
    swarm.links = [(max(robot - 3, 0), robot) for robot in range(1, 12)]
    way = [(0.05 * tick, 0.0) for tick in range(150)]
    places = np.tile(PLACES, (4, 1))
    truths = drive(swarm, lambda x, y: (2 - 0.1 * x, ridge(x, y)[1]), way, places)
    errors = [swarm.errors(truth)[2] for truth in truths][50:]
    assert np.mean(errors) < 0.07
