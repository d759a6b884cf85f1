import math

import numpy as np
import pytest

from coop_direction.network.pose import Pose
from coop_direction.sensing.slope.agent import WISPS, GradientAgent
from coop_direction.sensing.slope.messages import Whereabouts
from coop_direction.sensing.slope.parameters import SlopeParameters
from coop_direction.sensing.slope.wisps import Wisps

RATE = 4
TIMES = np.arange(600 * RATE) / RATE
STILL, STRAIGHT = 0j * TIMES, 0.3 * TIMES + 0j


def sensed(air, rise=3.0, recovery=9.0):
    level, levels = 0.0, []
    for value in air:
        level += (value - level) / (RATE * (rise if value > level else recovery))
        levels.append(level)
    return np.array(levels)


def puffs(random):
    starts = np.cumsum(random.uniform(8, 30, 80))
    return sum(random.uniform(5, 50) * (abs(TIMES - start) < 1) for start in starts)


def alarms(values, places):
    wisps, times = Wisps(0.1), []
    for time, value, place in zip(TIMES.tolist(), values.tolist(), places.tolist(), strict=True):
        wisps.add(time, value, place)
        times += [time] * wisps.seen(time)
    return times


@pytest.mark.parametrize("places", [STILL, STRAIGHT])
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-6, -3)])
def test_wisps_are_noticed_in_any_units_and_forgotten_in_clean_air(places, unit, offset):
    random = np.random.default_rng(0)
    values = sensed(puffs(random) * (TIMES < 300)) + random.normal(0, 0.05, len(TIMES))
    times = alarms(unit * values + offset, places)
    assert times[0] < 120
    assert 400 < times[-1] < 520


def fading(random):
    waves = np.exp(1j * np.outer(STRAIGHT.real, 12 * np.cos(random.uniform(0, math.tau, 20))))
    return np.round(20 * np.log10(abs(waves @ np.exp(1j * random.uniform(0, math.tau, 20)))))


@pytest.mark.parametrize(
    "signal",
    [
        lambda random: sensed(random.normal(0, 1, len(TIMES)), 3, 3),
        lambda random: np.cumsum(random.normal(0, 1, len(TIMES))),
        lambda random: random.poisson(0.3, len(TIMES)).astype(float),
        lambda random: random.normal(0, 1, len(TIMES)) + 100 * (random.random(len(TIMES)) < 0.1),
        lambda random: sensed(puffs(random))[::-1],
        fading,
    ],
    ids=["filtered noise", "drift", "counts", "spikes", "slow rises", "fading"],
)
def test_other_rough_signals_are_no_wisps(signal):
    assert not any(alarms(signal(np.random.default_rng(seed)), STRAIGHT) for seed in range(5))


def test_a_cliff_that_is_passed_on_every_lap_is_explained_by_its_place():
    values = np.exp(-(TIMES % 30) / 8)
    assert alarms(values, STILL)
    assert not alarms(values, np.exp(1j * math.tau * TIMES / 30))


def test_hills_that_a_robot_climbs_fast_and_leaves_slowly_are_no_wisps():
    way = np.cumsum(np.where(TIMES % 25 < 5, 0.8, 0.2)) / RATE
    values = -np.cos(math.tau * way / 8)
    assert alarms(values, STILL)
    assert not alarms(values, way + 0j)


@pytest.mark.parametrize(("suspecting", "warned"), [(2, False), (3, True)])
def test_three_neighbours_that_have_each_met_a_few_wisps_stop_a_fourth(suspecting, warned):
    names = ("/r0", "/r1", "/r2", "/r3")
    agents = [GradientAgent(SlopeParameters(rate=RATE, calibrated=True), n, 7) for n in names]
    air = sensed(30 * ((TIMES % 30 > 28) & (TIMES < 90)))
    random = np.random.default_rng(0)
    for now, value in zip(TIMES[: 120 * RATE].tolist(), air.tolist(), strict=False):
        for index, agent in enumerate(agents):
            agent.sense_scalar(now, value * (index < suspecting) + random.normal(0, 0.05))
            agent.sense_whereabouts(now, Whereabouts(Pose(index, index % 2, 0.0, 0.0), 0.0, names))
            sample, reading, _ = agent.tick(now)
            if sample and index < 3:
                agents[3].hear_sample(now, agent.name, sample)
            if reading and index == 3:
                read_at = now
    assert (read_at < 100) == warned
    assert (agents[3].status(now).get("warning") == WISPS) == warned
