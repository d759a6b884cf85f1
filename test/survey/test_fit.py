"""`locate` on samples of fields whose top is known in closed form."""

import math

import numpy as np
import pytest
from scipy.signal import lfilter

from coop_direction.errors import InputError
from coop_direction.survey.cells import ROWS, pool
from coop_direction.survey.locate import locate
from coop_direction.survey.samples import Samples

TOP = np.array([6.3, 3.8])


def hill(places, top=TOP):
    return 10 * np.exp(-((places - top) ** 2).sum(axis=1, keepdims=True) / 18)


def slopes(places, top=TOP):
    return hill(places, top) * (top - places) / 9


def lamp(places):
    return 1000 / (((places - TOP) ** 2).sum(axis=1, keepdims=True) + 0.25)


def sampled(field, noise, seed=0, count=300, sensors=1):
    random = np.random.default_rng(seed)
    places = random.uniform(0, 10, (count, 2))
    values = field(places)
    values = values + noise * random.standard_normal(values.shape)
    return Samples(np.arange(count) % sensors, np.zeros(count), places, values, np.ones(count))


def tracks(sensors=4, seconds=200):
    """Each sensor drives its own Lissajous figure over the ground."""
    time, sensor = np.tile(np.arange(float(seconds)), sensors), np.repeat(range(sensors), seconds)
    places = 5 + 4.5 * np.sin(np.outer(time, (0.11, 0.07)) + np.outer(sensor, (1.7, 2.9)))
    return Samples(sensor, time, places, hill(places), np.ones(len(time)))


def miss(survey, top=TOP):
    return math.dist(survey.finding[:2], top)


@pytest.mark.parametrize(("field", "noise"), [(hill, 0.2), (slopes, 0.2), (lamp, 5.0), (hill, 0.0)])
def test_the_top_is_found_within_its_radius(field, noise):
    survey = locate(sampled(field, noise))
    assert survey.found
    assert miss(survey) <= survey.finding.radius < 0.8


@pytest.mark.parametrize(("field", "noise"), [(hill, 0.5), (slopes, 1.0)])
def test_the_radius_holds_nine_in_ten_noisy_tops_and_is_no_wider_than_it_need_be(field, noise):
    surveys = [locate(sampled(field, noise, seed)) for seed in range(10)]
    misses, radii = np.array([(miss(each), each.finding.radius) for each in surveys]).T
    assert (misses <= radii).sum() >= 9
    assert np.median(radii) < 6 * np.median(misses)


@pytest.mark.parametrize("field", [hill, slopes])
def test_neither_units_nor_origin_nor_sign_change_the_answer(field):
    samples = sampled(field, 0.2)
    x, y, radius = locate(samples).finding
    other = samples._replace(value=-1e-9 * samples.value, place=1e3 * samples.place + 5e6)
    expected = (1e3 * x + 5e6, 1e3 * y + 5e6, 1e3 * radius)
    assert locate(other, descend=True).finding == pytest.approx(expected, abs=1)


def test_the_map_is_in_the_values_own_units():
    samples = sampled(lambda places: hill(places) - 70, 0.1)
    places = np.array([TOP, (2, 2), (8, 8)])
    mean, deviation = locate(samples).heights(places)
    assert mean == pytest.approx(hill(places)[:, 0] - 70, abs=0.3)
    assert (deviation < 0.3).all()


def test_sensors_with_offsets_far_above_the_field_still_show_its_top():
    samples = tracks(sensors=10)
    offsets = 100 * np.random.default_rng(0).standard_normal(10)[samples.sensor, None]
    survey = locate(samples._replace(value=samples.value + offsets))
    assert survey.found
    assert miss(survey) < 0.3


def test_slow_sensors_of_unstated_lags_still_show_its_top():
    samples = tracks()
    values = samples.value.reshape(4, -1)
    lagging = [
        lfilter([1 - kept], [1, -kept], each - each[0]) + each[0]
        for kept, each in zip((0.3, 0.5, 0.7, 0.8), values, strict=True)
    ]
    survey = locate(samples._replace(value=np.reshape(lagging, (-1, 1))))
    assert survey.found
    assert miss(survey) <= survey.finding.radius < 0.6


def test_a_source_that_moves_is_placed_where_it_is_now():
    samples = tracks()
    tops = TOP + np.outer(samples.time - samples.time.max(), (0.012, -0.008))
    assert miss(locate(samples._replace(value=slopes(samples.place, tops)))) < 0.4


@pytest.mark.parametrize(
    "field",
    [
        pytest.param(lambda places: places[:, :1], id="a ramp"),
        pytest.param(lambda places: hill(places, np.array([12.0, 5])), id="a top off the ground"),
        pytest.param(lambda places: slopes(places, np.array([12.0, 5])), id="its gradient"),
        pytest.param(lambda places: np.exp(-((places[:, 1:] - 5) ** 2) / 4), id="a level ridge"),
        pytest.param(lambda places: -slopes(places), id="a hollow"),
        pytest.param(lambda places: 0 * places[:, :1], id="noise"),
    ],
)
def test_no_source_is_claimed_where_there_is_none(field):
    assert not locate(sampled(field, 0.05)).found


@pytest.mark.parametrize("seed", range(3))
def test_drifting_sensors_make_no_source(seed):
    samples = tracks()
    drift = np.random.default_rng(seed).standard_normal((4, 200)).cumsum(axis=1)
    assert not locate(samples._replace(value=drift.reshape(-1, 1))).found


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda s: s.where(slice(0)), "no samples"),
        (lambda s: s._replace(value=0 * s.value), "flat"),
        (lambda s: s._replace(place=0 * s.place), "one place"),
        (lambda s: s._replace(value=s.value * np.nan), "no finite number"),
        (lambda s: s._replace(sensor=np.arange(len(s.time))), "calibrated"),
    ],
)
def test_samples_that_can_tell_nothing_are_refused_with_the_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        locate(change(sampled(hill, 0.1)))


def test_pooling_keeps_every_reading_and_is_finest_at_the_focus():
    samples = sampled(slopes, 0.1, count=20_000)
    cells = pool(samples, TOP, 2.0, 1.0)
    weight, far = cells.mean.weight, np.hypot(*(cells.mean.place - TOP).T)
    assert ROWS / 3 < len(weight) <= ROWS / 2
    assert weight @ cells.mean.value == pytest.approx(samples.value.sum(axis=0))
    assert cells.spread[far.argmin()] < cells.spread.max() / 20


def test_real_bluetooth_receivers_are_placed(shared_data):
    """Signal strengths by Daniş, Naskali, Cemgil and Ersoy, 2022."""
    folder, misses, radii = shared_data / "ble", [], []
    for name, x, y, _ in np.loadtxt(folder / "receivers.csv", str, delimiter=",", skiprows=1):
        rows = np.loadtxt(folder / f"{name}.csv", delimiter=",", skiprows=1)
        zeros = np.zeros(len(rows))
        survey = locate(Samples(zeros.astype(int), zeros, rows[:, :2], rows[:, 2:], zeros + 1))
        misses.append(miss(survey, (float(x), float(y))))
        radii.append(survey.finding.radius)
    assert np.median(misses) < 1.3
    assert np.less_equal(misses, radii).sum() >= 11
