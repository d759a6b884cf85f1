"""Whole swarms in the fields where a slope alone misleads, judged by the ground truth."""

import math

import pytest

from coop_direction.sim import trials
from coop_direction.sim.loop import Loop
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario

AT = (4, 2)
SWARM = {"robots": 3, "rate": 5, "measure_prob": 1, "spacing": 1.2, "robot": {"max_speed": 0.5}}
SCALARS = {"sensing": "scalar", "sensor_bias": 2}
GRADIENTS = {"sensors": [0, 1, 2], "noise": 0.2}


def swarm(source, field=(), **keys):
    field = {"sources": [{"at": AT, **source}], **dict(field)}
    return Loop(Roster(Scenario.load({**SWARM, "duration": 400, "field": field, **keys})))


def claims(loop, seconds, until=None):
    """Every finding in that time, or up to when all robots are in a state."""
    made, end = set(), loop.time + seconds
    while loop.time < end and set(loop.observed().states) != {until}:
        loop.step()
        made |= {robot.finding for robot in loop.robots.values()} - {None}
    return made


@pytest.mark.parametrize(
    ("source", "field", "keys"),
    [
        ({"width": 0.5, "strength": 900}, {"kind": "inverse_square"}, {"noise": 1}),
        ({"width": 0.5, "strength": 300}, {"kind": "inverse_square"}, {"counts": True}),
        ({}, {"kind": "radio", "shadowing": 1, "fading": 2}, {"noise": 1, "sensor_step": 1}),
    ],
    ids=["a lamp", "counts", "a radio in whole dBm"],
)
def test_uncalibrated_scalars_claim_a_sharp_source_and_rest_there(source, field, keys):
    loop = swarm(source, field, **SCALARS, **keys)
    made = claims(loop, 160, until="settled")
    assert set(loop.observed().states) == {"settled"}
    assert max(math.dist(each[:2], AT) for each in made) < 0.8
    assert loop.world.arrival.source_distance < 0.8


def test_a_swarm_goes_up_a_long_ridge_and_claims_nothing_on_it():
    source, field = {"at": (40, 2), "width": 0.3}, {"kind": "plume"}
    loop = swarm(source, field, sensors=[0, 1, 2], noise=0.02)
    assert not claims(loop, 45)
    assert loop.world.poses[:, 0].mean() > 10


@pytest.mark.parametrize("keys", [GRADIENTS, {**SCALARS, "noise": 0.05}])
def test_a_settled_swarm_says_when_its_source_is_switched_off(keys):
    loop = swarm({"width": 4, "until": 50}, **keys)
    claims(loop, 50)
    assert set(loop.observed().states) == {"settled"}
    claims(loop, 16)
    assert not claims(loop, 5)
    assert all("gone" in robot.status(loop.time).warning for robot in loop.robots.values())


def test_a_source_that_fades_on_the_way_is_placed_by_gradients_and_misplaced_by_no_scalar():
    source = {"width": 4, "fade": 20}
    by_gradients = claims(swarm(source, **GRADIENTS), 40, until="settled")
    by_scalars = claims(swarm(source, **SCALARS, noise=0.05, response_time=1), 50)
    assert by_gradients
    assert all(math.dist(each[:2], AT) < each.radius for each in by_gradients | by_scalars)


def test_drifting_sensors_with_no_source_end_in_no_signal_near_their_start():
    loop = swarm(
        {"strength": 0},
        **SCALARS,
        noise=0.05,
        sensor_drift=0.02,
        robot={"max_speed": 0.5, "search": False},
    )
    assert not claims(loop, 200, until="no_signal")
    assert set(loop.observed().states) == {"no_signal"}
    assert math.hypot(*loop.world.poses[:, :2].mean(axis=0)) < 6


def test_the_finding_outlives_the_only_sensor():
    loop = swarm({"width": 4}, sensors=[0], noise=0.1, deaths=[{"robot": 0, "at": 45}])
    claims(loop, 75)
    for survivor in (1, 2):
        finding = loop.robots[survivor].finding
        assert math.dist(finding[:2], AT) < finding.radius


def test_the_batch_engine_steers_by_the_survey_too():
    roster = swarm({"width": 4}, **GRADIENTS, duration=35).roster
    summary = trials.simulate(roster, engine="batch")
    assert (summary["settled"], summary["found"], summary["finding_coverage"]) == (1, 1, 1)
