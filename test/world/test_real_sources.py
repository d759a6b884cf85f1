"""Radios, lamps and sources that do not last, and the instruments that measure them."""

import math

import numpy as np
import pytest
from floor_plans import floor_with

from coop_direction.errors import InputError
from coop_direction.world.fields import FieldSettings, make_field
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario
from coop_direction.world.scenario_file import as_plain
from coop_direction.world.truth import Truth
from coop_direction.world.world import World

SPREAD = np.random.default_rng(0).uniform(-100, 100, (20_000, 3))


def field(seed=0, descend=False, **settings):
    floor = floor_with(12, 4, []) if settings["kind"] == "diffusion" else None
    return make_field(FieldSettings.load(settings), descend, floor, seed=seed)


def along_x(*xs):
    return np.array([[x, 0.0, 0.0] for x in xs])


def values(ticks, level, robots=1, **keys):
    """(ticks, robots): what still sensors show in a field that is `level` everywhere."""
    flat = {"kind": "inverse_square", "background": level, "sources": [{"strength": 0}]}
    keys = {"field": flat, "sensing": "scalar", "still": True, "measure_prob": 1, **keys}
    world = World(Roster(Scenario.load({"robots": robots, **keys})))
    return np.array([[value for _, (value,) in world.read()] for _ in range(ticks)])


def test_a_lamp_falls_with_the_square_of_the_distance_from_its_height():
    lamp = {"at": [0, 0], "width": 3, "strength": 50}
    made = field(kind="inverse_square", background=7, sources=[lamp])
    assert made.value(along_x(0, 4), 0) == pytest.approx([57, 7 + 50 * 9 / 25])


@pytest.mark.parametrize(("keys", "decade"), [({}, 20), ({"exponent": 3}, 30)])
def test_a_radio_has_its_strength_at_one_metre_and_falls_evenly_to_the_noise_floor(keys, decade):
    made = field(kind="radio", sources=[{"at": [0, 0], "strength": -30}], **keys)
    one, ten, hundred, far = made.value(along_x(1, 10, 100, 1e5), 0)
    assert (one, far) == pytest.approx((-30, -100))
    assert ten - hundred == pytest.approx(decade, abs=0.01)
    assert not made.gradient(along_x(1e5), 0).any()


def test_two_equal_transmitters_give_three_decibels_more():
    made = field(kind="radio", sources=[{"at": [-1, 0]}, {"at": [1, 0]}])
    assert made.value(along_x(0), 0) == pytest.approx(-40 + 10 * math.log10(2))


@pytest.mark.parametrize(("key", "length"), [("shadowing", 3), ("fading", 0.03)])
def test_ripples_have_their_deviation_and_length_and_stay_where_they_are(key, length):
    plain, rippled = (field(kind="radio", background=-200, **{key: size}) for size in (0, 4))
    here, beside = (
        rippled.value(places, 0) - plain.value(places, 0)
        for places in (SPREAD, SPREAD + along_x(length))
    )
    assert (here.mean(), here.std()) == pytest.approx((0, 4), abs=0.3)
    assert np.corrcoef(here, beside)[0, 1] == pytest.approx(math.exp(-0.5), abs=0.15)
    assert np.array_equal(rippled.value(SPREAD, 0), rippled.value(SPREAD, 50))


def test_the_scenarios_seed_lays_out_the_ripples_and_the_source_stays_the_transmitter():
    radio = {"kind": "radio", "shadowing": 4, "fading": 4, "sources": [{"at": [2, 1]}]}
    first, again, other = (Truth(Scenario.load({"field": radio, "seed": s})) for s in (1, 1, 2))
    assert np.array_equal(first.values(SPREAD, 0), again.values(SPREAD, 0))
    assert np.std(first.values(SPREAD, 0) - other.values(SPREAD, 0)) > 6
    assert first.source(0).tolist() == other.source(0).tolist() == [2, 1, 0]
    assert field(descend=True, **radio).source(0) is None


def test_a_radios_gradient_leaves_out_the_fading():
    plain, rippled = (field(kind="radio", shadowing=3, fading=size) for size in (0, 4))
    assert np.array_equal(plain.gradient(SPREAD / 10, 0), rippled.gradient(SPREAD / 10, 0))


@pytest.mark.parametrize("kind", ["gaussian", "plume", "inverse_square", "radio", "diffusion"])
def test_a_source_that_is_switched_off_leaves_the_other_and_then_none(kind):
    strong = {"at": [2, 2], "width": 0.5, "strength": 9, "until": 10}
    weak = {"at": [10, 2], "width": 0.5, "strength": 5, "until": 20}
    both, alone = field(kind=kind, sources=[strong, weak]), field(kind=kind, sources=[weak])
    places = np.array([[3.0, 2, 0], [9, 1, 0]])
    assert both.source(9.9) == pytest.approx([2, 2, 0], abs=0.05)
    assert both.source(10) == pytest.approx([10, 2, 0])
    assert both.value(places, 10) == pytest.approx(alone.value(places, 0))
    assert both.source(20) is None
    assert both.value(places, 20).tolist() == [-100 if kind == "radio" else 0] * 2
    assert not both.gradient(places, 20).any()


@pytest.mark.parametrize("kind", ["gaussian", "plume", "inverse_square", "radio", "diffusion"])
def test_a_fading_source_falls_by_e_in_its_time_constant(kind):
    made, place = field(kind=kind, sources=[{"at": [2, 2], "fade": 20}]), np.array([3.0, 2, 0])
    first, later = made.value(place, 0), made.value(place, 40)
    ratio = 10 ** ((later - first) / 10) if kind == "radio" else later / first
    assert ratio == pytest.approx(math.exp(-2))
    assert made.source(40) == pytest.approx([2, 2, 0])


def test_a_lasting_source_becomes_the_one_to_find_as_a_stronger_one_fades():
    sources = [{"at": [0, 0], "width": 1, "fade": 10}, {"at": [9, 0], "width": 1, "strength": 10}]
    made, even = field(kind="gaussian", sources=sources), 10 * math.log(2)
    assert [made.source(even + dt)[0] for dt in (-0.1, 0.1)] == pytest.approx([0, 9], abs=1e-6)


def test_counts_are_poisson():
    counts = values(500, 0.7, robots=10, counts=True).ravel()
    expected = [math.exp(-0.7) * 0.7**k / math.factorial(k) for k in range(4)]
    assert [(counts == k).mean() for k in range(4)] == pytest.approx(expected, abs=0.02)
    assert not values(5, -3, counts=True).any()


def test_a_step_rounds_the_very_same_noisy_values():
    fine, coarse = values(50, 3.1), values(50, 3.1, sensor_step=0.25)
    assert np.array_equal(coarse, np.round(4 * fine) / 4)
    assert not np.array_equal(coarse, fine)


@pytest.mark.parametrize("rate", [2, 10])
def test_offsets_drift_with_the_root_of_the_time(rate):
    drifts = values(16 * rate + 1, 0, robots=400, noise=0, sensor_drift=0.5, rate=rate)
    assert drifts[[0, 4 * rate, 16 * rate]].std(axis=1) == pytest.approx([0, 1, 2], rel=0.1)


def test_a_scenario_keeps_the_sizes_that_its_kind_gave_its_sources():
    scenario = Scenario.load({"field": {"fading": 2, "sources": [{"until": 5}]}})
    (source,) = as_plain(scenario)["field"]["sources"]
    assert (scenario.field.kind, source["width"], source["strength"]) == ("radio", 0.3, -40)
    assert Scenario.load(as_plain(scenario)) == scenario


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"counts": True}, "counts needs sensing: scalar"),
        ({"sensor_step": 1}, "sensor_step needs sensing: scalar"),
        ({"sensor_drift": 1}, "sensor_drift needs sensing: scalar"),
        ({"sensing": "scalar", "counts": True, "noise_window": 3}, "have their own noise"),
        ({"sensing": "scalar", "counts": True, "field": {"kind": "radio"}}, "sensor_step: 1"),
        ({"field": {"kind": "inverse_square", "fading": 2}}, "sources, background, not fading"),
        ({"field": {"kind": "gaussian", "background": 2}}, "not background"),
        ({"field": {"sources": [{"fade": 0}]}}, "fade must be"),
    ],
)
def test_keys_that_do_not_fit_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        Scenario.load(keys)
