"""The figures of docs/benchmarks.md on fewer trials. test/bench/learning.py has them in full."""

import numpy as np
import pytest
from rule_swarm import RuleSwarm
from scipy.stats import chi2

from coop_direction.sensing import records
from coop_direction.sensing.pooling import pool
from coop_direction.sensing.records import CHANGED, VERDICT, Verdict
from coop_direction.sim.batch.engine import Batch
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario

both = pytest.mark.parametrize("update", ["decaying", "fusion"])
SIX = {"robots": 12, "sensors": "0,3,5,6,8,11", "still": True}
BRISK = {"measure_prob": 1, "duration": 12}


def ended(trials, **keys):
    batch = Batch(Roster(Scenario.load(keys)), range(trials))
    while not batch.world.finished:
        batch.step()
    return batch


def squared_errors(batch):
    return ((batch.estimates - batch.truth) ** 2).sum(axis=-1)


def against_central(batch):
    return np.sqrt(
        squared_errors(batch).mean() / ((batch.central - batch.truth) ** 2).sum(1).mean()
    )


def coverage(batch):
    return (squared_errors(batch) < chi2.ppf(0.95, 2) * batch.rule.variances.T).mean()


def worst_heading(batch):
    """The median robot's error in degrees, in the worst trial."""
    angles = np.angle((batch.estimates @ (1, 1j)) / (batch.truth @ (1, 1j)), deg=True)
    return np.median(np.abs(angles), axis=1).max()


def named(batch):
    """How many sensors each trial's last robot names."""
    table, _ = batch.rule.ledgers.table()
    return (table[-1, ..., VERDICT] > Verdict.DOUBTED).sum(axis=-1).tolist()


@pytest.mark.parametrize(("update", "most"), [("decaying", 1.2), ("fusion", 1.05)])
def test_the_lab_learns_nearly_as_well_as_a_server_with_honest_error_bars(
    shared_data, update, most
):
    layout = str(shared_data / "intel_lab/mote_locs.txt")
    lab = {"layout": layout, "radius": 8.2, "sensors": "1,10,19,28,37,46", "still": True}
    batch = ended(30, **lab, update=update, duration=60)
    assert against_central(batch) < most
    assert coverage(batch) >= 0.9
    assert 2 * np.median(batch.rule.variances) < 1.5 * squared_errors(batch).mean()


@both
def test_unequal_noise_is_found_out_under_loss(update):
    batch = ended(30, **SIX, update=update, sensor_noise="0.1,0.2,0.5,0.5,1,2", loss=0.3)
    assert against_central(batch) < 1.25
    assert not any(named(batch))


@both
def test_sensors_without_noise_give_the_exact_vector_before_and_after_a_turn(update):
    for duration in (5, 13):
        batch = ended(2, **SIX, update=update, noise=0, turn_at=5, turn_by=90, duration=duration)
        assert squared_errors(batch).max() < 1e-12
        assert not any(named(batch))


@both
def test_a_sudden_turn_is_followed_within_ten_seconds(update):
    batch = ended(3, **SIX, update=update, turn_at=30, turn_by=90, duration=40)
    assert worst_heading(batch) < 10


@pytest.mark.slow
@both
def test_a_steady_turn_is_followed(update):
    batch = ended(10, **SIX, update=update, turn_at=60, turn_rate=1, duration=160)
    assert worst_heading(batch) < 20
    assert not any(named(batch))


@both
@pytest.mark.parametrize(
    "fault",
    [{"kind": "stuck", "value": "0,5"}, {"kind": "flipping", "period": 20}, {"kind": "spikes"}],
    ids=str,
)
def test_one_faulty_sensor_of_six_is_named_and_costs_little(update, fault):
    faults = [{"sensor": "3", **fault}]
    batch = ended(3, **SIX, update=update, faults=faults, measure_prob=0.4, duration=30)
    assert worst_heading(batch) < 10
    assert named(batch) == [1, 1, 1]


@pytest.mark.parametrize("update", ["decaying", pytest.param("fusion", marks=pytest.mark.slow)])
def test_diagnostics_name_a_reversed_sensor_until_it_has_mended(update):
    swarm = RuleSwarm(3, range(3), noise=0.2, update=update)
    swarm.truths[0] = (-1.0, 0.0)
    assert swarm.run(22).errors().max() < 0.1
    assert swarm.rules[2].status()["warning"] == "sensor /r0 is faulty: disagrees"
    swarm.turn((1.0, 0.0))
    swarm.chances = dict.fromkeys(range(3), 0.2)
    assert not swarm.run(95).named()


@pytest.mark.parametrize(("outward", "disputed"), [(-1, False), (1, True)])
def test_sensors_that_point_apart_are_no_peak(outward, disputed):
    table = np.tile(records.empty_row(2), (2, 1))
    table[:, records.DEVIATION], table[:, records.PLACE.start] = 0.1, (-1, 1)
    records.means(table)[:, 0] = -outward, outward
    assert pool(table, np.zeros(2), seeking=1).disputed == disputed


@pytest.mark.parametrize(("ticks", "disputed"), [(1, True), (60, False)])
def test_one_of_two_sensors_that_turns_round_at_once_has_passed_no_peak(ticks, disputed):
    swarm = RuleSwarm(2, range(2), noise=0.2)
    swarm.places = [(0.0, 0.0, 0.0), (2.0, 0.0, 0.0)]
    swarm.run(5)
    for value in np.linspace(1, -1, ticks + 1)[1:]:
        swarm.truths[1] = (value, 0.0)
        swarm.step()
    assert swarm.run(5).beliefs[0].disputed == disputed


def test_two_sensors_that_disagree_are_both_followed_and_reported():
    swarm = RuleSwarm(2, range(2), noise=0.1, update="fusion")
    swarm.truths[0] = (0.0, 1.0)
    assert swarm.run(5).errors((0.5, 0.5)).max() < 0.1
    assert swarm.rules[0].status()["sensors_disagree"] == "true"
    assert not swarm.named()


@pytest.mark.parametrize(
    ("source", "sensors", "unit"),
    [
        ((2.2, 0.0), "0,1,2,3,6,7,9,11", True),
        ((0.0, 0.9), "8,9,11", True),
        ((0, 0), "0,1,15", False),
    ],
)
def test_no_sensor_is_blamed_beside_a_source(source, sensors, unit):
    field = {"sources": [{"at": source, "width": 4, "strength": 10}]}
    keys = {"robots": 16, "field": field, "sensors": sensors, "unit_readings": unit, "noise": 0.1}
    batch = ended(2, **keys, still=True, update="fusion", duration=25)
    assert not any(named(batch))
    assert squared_errors(batch).max() < 0.1**2


@both
def test_readings_from_places_left_behind_fade_only_where_the_vector_differs(update):
    errors = {}
    for slope in (0.0, 0.2):
        swarm = RuleSwarm(2, [0], update=update)
        for x in np.arange(300) * 0.05:
            swarm.places[0], swarm.truths[0] = (x, 0.0, 0.0), (1 - slope * x, 0.0)
            swarm.step()
        errors[slope] = swarm.errors(swarm.truths[0]).max(), swarm.beliefs[0].variance
    assert errors[0.2][0] < 0.5  # The mean of all its readings is 1.5 away.
    assert errors[0.0][0] < 0.1
    assert errors[0.0][1] < 2 * 0.5**2 / 150


def test_a_fast_sensor_is_not_blamed_for_seeing_a_turn_before_the_slow_ones():
    swarm = RuleSwarm(3, range(3))
    swarm.chances = {0: 0.5, 1: 0.05, 2: 0.05}
    swarm.run(60).turn((0.0, 1.0))
    assert not any(swarm.run(2).named() for _ in range(20))
    assert np.median(swarm.errors((0, 1))) < 0.3


def test_filtered_sensors_that_drive_under_a_constant_vector_keep_their_readings():
    """Their first readings differ by far more than they seem to allow, as in a field."""
    for seed in range(8):
        swarm = RuleSwarm(3, range(3), seed=seed)
        errors = swarm.random.normal(0, 0.5, (3, 2))
        swarm.noise = 0.0
        for tick in range(200):
            errors = 0.95 * errors + swarm.random.normal(0, 0.5 * (1 - 0.95**2) ** 0.5, (3, 2))
            swarm.truths = dict(enumerate(errors + np.array([1.0, 0.0])))
            swarm.places = [(0.03 * tick, float(robot), 0.0) for robot in range(3)]
            swarm.step()
        assert swarm.beliefs[0].stepsize < 2 / 60  # The evidence is over 60 ticks old.


@both
@pytest.mark.parametrize("flaw", [{"noise_correlation": 0.9}, {"noise_window": 10}], ids=str)
def test_filtered_sensors_cost_little_and_raise_no_change(update, flaw):
    batch = ended(25, robots=4, sensors="0,1,3", still=True, update=update, **flaw, **BRISK)
    assert against_central(batch) < 1.3
    assert coverage(batch) > 0.8
    assert not batch.rule.ledgers.table()[0][..., CHANGED].any()


@pytest.mark.parametrize(
    "flaw",
    [
        {**SIX, "sensor_bias": 0.2},
        {**SIX, "turn_rate": 5},
        {"robots": 4, "sensors": "0,3", "still": True, "faults": [{"sensor": "0"}]},
    ],
    ids=["bias", "lag", "stuck"],
)
def test_the_error_bar_covers_more_than_noise(flaw):
    assert coverage(ended(20, **flaw, **BRISK)) >= 0.8


@both
def test_readings_in_other_units_give_the_same_results_in_those_units(update):
    def beliefs(scale):
        faults = [{"sensor": "3", "kind": "spikes"}, {"sensor": "5", "start": 3}]
        keys = {"turn_at": 4, "turn_by": 90, "faults": faults, "measure_prob": 1, "duration": 7}
        batch = ended(1, **SIX, update=update, target=(scale, 0), noise=scale / 2, **keys)
        return batch.estimates / scale, batch.rule.variances / scale**2, named(batch)

    plain = beliefs(1.0)
    assert plain[2] == [2]
    for scale in (1e-6, 1e6):
        for scaled, expected in zip(beliefs(scale), plain, strict=True):
            np.testing.assert_allclose(scaled, expected, rtol=1e-2, atol=1e-4)


@both
def test_a_lone_sensor_that_sticks_gives_no_more_evidence_and_is_named(update):
    swarm = RuleSwarm(2, [0], update=update).run(6)
    swarm.read, before = lambda _: swarm.readings[-1], swarm.beliefs[1]
    assert swarm.run(3).named() == {"/r0"}
    assert swarm.beliefs[1].variance > before.variance
    assert before.live
    assert not swarm.beliefs[1].live


@both
def test_a_sensor_that_never_had_noise_is_believed_and_may_change_its_mind(update):
    swarm = RuleSwarm(2, [0], noise=0, update=update)
    for value in ((1.0, 0.0), (0.0, 2.0), (1.0, 0.0)):
        swarm.turn(value)
        assert swarm.run(3).errors(value).max() < 1e-5
        assert swarm.beliefs[1].live
        assert swarm.beliefs[1].variance < 1e-9
    assert not swarm.named()


@both
def test_a_stated_error_averages_away_neither_over_time_nor_over_sensors(update):
    swarm = RuleSwarm(4, range(3), noise=0.001, update=update)
    swarm.error = 0.2
    assert swarm.run(3).beliefs[3].noise == pytest.approx(0.2**2, rel=0.02)
    swarm.turn((0.9, 0.1))
    assert swarm.run(2).errors((0.9, 0.1)).max() < 0.01


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["reversed", "stuck"])
def test_in_a_field_one_wrong_sensor_of_three_is_named_and_the_swarm_arrives(kind):
    faults = [{"sensor": "0", "kind": kind, "start": 5}]
    batch = ended(1, field={"sources": [{"at": [9, -4]}]}, faults=faults, duration=80)
    assert batch.outcomes()[0].arrived
    assert set(batch.rule.accusations()) == {("/r0",)}
