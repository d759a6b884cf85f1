"""Plans from rises that a narrow, steady plume gives. It blows along -x from the origin."""

import numpy as np
import pytest

from coop_direction.network.wire import WireError
from coop_direction.survey import messages
from coop_direction.survey.gas import plume as plumes
from coop_direction.survey.gas.wind import Wind
from coop_direction.survey.logbook import Logbook, unpack
from coop_direction.survey.messages import Measure
from coop_direction.survey.plan import Outlook, Remit, Sensors, Terms, as_pairs
from coop_direction.survey.planner import revise
from coop_direction.survey.samples import Finding, Samples

TERMS = Terms(3.0, 1.0, 0.09, lambda _, places: np.ones(len(places), bool))
WIND = -0.5 + 0j


def rises_in(left, right, count=1800, since=0.0, on=True):
    random = np.random.default_rng(round(since))
    x, y = random.uniform(left, right, count), random.uniform(-2.5, 2.5, count)
    width = 0.15 + 0.25 * np.abs(x)
    hit = on & (x < 0.1) & (random.random(count) < 0.8 * np.exp(-((y / width) ** 2) / 2))
    values = hit * random.exponential(size=count) / width
    times, sensors = since + np.arange(count) / 18, np.arange(count) % 6
    return Samples(sensors, times, np.column_stack([x, y]), values[:, None], np.ones(count))


def winds(velocities):
    count = len(velocities)
    pairs = as_pairs(np.array(velocities, complex))
    return Samples(
        np.zeros(count, int), np.arange(count, dtype=float), pairs, pairs, np.ones(count)
    )


def planned(samples, here, wind=WIND, last=None, now=None, **remit):
    now = now or samples.time[-1]
    blown = winds([wind] * int(now)) if wind is not None else None
    sensors = Sensors(now, as_pairs(np.array([here])), gas=True, wind=blown)
    return revise(last, samples, sensors, TERMS, Remit(**remit))


def claimed(samples, wind=WIND):
    return planned(samples, 0j, wind, planned(samples, 0j, wind))


@pytest.mark.parametrize("wind", [WIND, None, 0j])
def test_a_source_is_claimed_in_the_second_fit_and_not_where_the_rises_are_strongest(wind):
    samples = rises_in(-2.5, 2.5)
    assert planned(samples, 0j, wind).outlook is Outlook.SURE
    plan = claimed(samples, wind)
    assert plan.rests
    assert abs(plan.center) < min(0.4, plan.finding.radius)


def test_gas_with_no_clean_air_upwind_is_no_claim_and_the_radius_reaches_the_source():
    plan = claimed(rises_in(-5, -1))
    assert plan.finding is None
    assert plan.center.real > -1
    assert abs(plan.center) < plan.top.radius


@pytest.mark.parametrize("since", range(4))
def test_far_down_a_plume_the_way_leads_upwind(since):
    plan = planned(rises_in(-14, -11, 180, since), -12.5 + 0j)
    assert plan.outlook is Outlook.UPHILL
    assert abs(np.angle(plan.goal - plan.middle)) < np.radians(40)


def test_air_that_was_clean_only_after_the_gas_had_swung_away_is_no_proof():
    parts = rises_in(-9, -6, 900), rises_in(-6, -3, 900, since=50, on=False)
    samples = Samples(*map(np.concatenate, zip(*parts, strict=True)))
    assert planned(samples, -6 + 0j).outlook < Outlook.SURE


def test_a_finding_is_checked_once_the_gas_has_ceased_and_then_withdrawn():
    samples = rises_in(-2.5, 2.5)
    plan, seen = claimed(samples), []
    samples.time[-1], samples.value[-1] = 129, 1e-3  # a blip of noise
    for now in (130, 170, 230):
        plan = planned(samples, plan.center, last=plan, now=now)
        seen.append((plan.finding is not None, plan.rests))
    assert seen == [(True, True), (True, False), (False, False)]
    assert planned(samples, 0j, last=plan, now=233).outlook is Outlook.FLAT


def test_time_away_is_not_time_without_gas():
    samples = rises_in(-2.5, 2.5)
    away = planned(samples, 20j, last=claimed(samples), now=900, away=True)
    assert planned(samples, 0j, last=away, now=960).rests


@pytest.mark.parametrize("wind", [WIND, None])
def test_the_plume_of_a_source_that_was_left_is_no_lead(wind):
    plan = planned(rises_in(-9, 2.5), -5 + 0j, wind, kept=[Finding(0, 0, 0.5)])
    assert plan.outlook is Outlook.FLAT


def test_rises_that_come_anywhere_alike_are_no_evidence():
    samples = rises_in(-2.5, 2.5)
    samples = samples._replace(value=np.random.default_rng(0).permutation(samples.value))
    plume = plumes.fit(samples, Wind(None, 0, 1), 0j, 3.0, lambda places: np.ones(len(places)))
    assert plume.evidence < 2


def test_eddies_are_no_wind_and_a_swing_is_that_of_the_airs_way():
    assert Wind(winds(0.3 * np.exp(1j * np.arange(60))), 60, 1.0).mean == 0
    wind = Wind(winds([1] * 30 + [1j] * 30), 59, 1.0)
    swings = wind.swings(np.array([20.0, 39.0, 59.0]), np.array([1.0, 20 * abs(wind.mean), 1.0]))
    assert np.degrees(swings) == pytest.approx([-45, 0, 45], abs=0.1)
    assert Wind(winds([1] * 30), 200, 1.0).mean == 0


def test_an_anemometer_is_no_member_of_the_sensors_middle_and_feeds_no_survey():
    logbook = Logbook(3.0, 1.0)
    logbook.add(5, [(0, messages.pack_sample(9, 0, 1, 30j, 0j, 1 - 2j, Measure.WIND))])
    assert (logbook.wind, logbook.sensed_at) == ((5, 1 - 2j), -np.inf)
    logbook.add(4, [(0, messages.pack_sample(1, 0, 1, 2 + 0j, 0j, 0.5, Measure.RISE))])
    samples, sensors = unpack(logbook.entries(), 1.0)
    assert (samples.value.tolist(), sensors.gas, sensors.middle) == ([[0.5]], True, 2)
    assert sensors.wind.value.tolist() == [[1, -2]]


def test_a_plan_says_on_the_wire_that_it_is_of_gas_and_a_negative_rise_is_refused():
    body = messages.encode_plan(100, 1, claimed(rises_in(-2.5, 2.5)))
    assert messages.decode(body).plan.gas
    fall = messages.pack_sample(1, 0, 1, 0j, 0j, -0.5, Measure.RISE)
    with pytest.raises(WireError, match="bad_number"):
        messages.decode(body + messages.encode_samples(0, [(0, fall)]))
