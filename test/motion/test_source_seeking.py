"""The built-in scenarios, through the real agents."""

import numpy as np
import pytest

from coop_direction.sim.loop import Loop
from coop_direction.world.fields import make_field
from coop_direction.world.roster import Roster
from coop_direction.world.scenario_file import load_scenario

SLOW = pytest.mark.slow


def run(name="source-seeking", **overrides):
    loop, links, accused = Loop(Roster(load_scenario(name, overrides))), [], set()

    def watch(_):
        links.append({tuple(link) for link in loop.world.links.tolist()})
        if len(links) % 10 == 0:
            accused.update(r.rule.status().get("faulty_sensors", "") for r in loop.robots.values())

    outcome = loop.run(on_tick=watch)
    assert outcome.min_separation >= loop.roster.parameters(0).safety_distance
    assert not any(accused)
    return loop, outcome, links


def test_twelve_differential_robots_with_three_sensors_start_five_radii_away():
    scenario = load_scenario("source-seeking", {})
    roster, source = Roster(scenario), make_field(scenario.field).source(0)
    assert (len(roster.ids), len(roster.sensors)) == (12, 3)
    assert scenario.robot_parameters().base == "differential"
    assert np.linalg.norm(roster.start - source, axis=1).min() >= 5 * scenario.radius


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("source-seeking", {"duration": 40}),
        ("source-seeking", {"duration": 45, "update": "fusion", "loss": 0.3}),
        pytest.param("source-seeking", {"duration": 60, "unit_readings": True}, marks=SLOW),
        pytest.param("plume", {"duration": 110, "update": "fusion"}, marks=SLOW),
    ],
)
def test_the_swarm_arrives_in_one_piece_and_says_so(name, overrides):
    loop, outcome, links = run(name, **overrides)
    assert outcome.arrived
    assert outcome.connected_fraction == 1
    assert all(robot.status(loop.time).settled for robot in loop.robots.values())
    if name == "source-seeking":
        assert any(now - links[0] for now in links)
        assert any(links[0] - now for now in links)


@SLOW
@pytest.mark.parametrize("update", ["decaying", "fusion"])
def test_a_ring_keeps_up_with_a_moving_source(update):
    _, outcome, _ = run("moving-source", update=update)
    assert outcome.arrived


@pytest.mark.parametrize("update", ["decaying", "fusion"])
def test_a_robot_whose_only_sensor_has_died_does_not_drive_on_for_ever(update):
    scenario = {"robots": 2, "sensors": [0], "update": update, "duration": 36}
    scenario |= {"deaths": [{"robot": 0, "at": 8}], "robot": {"record_lifetime": 10}}
    loop = Loop(Roster(load_scenario(None, scenario)))
    loop.run()
    place = loop.world.poses[1].copy()
    loop.step()
    assert place[0] > 4
    assert (loop.world.poses[1] == place).all()
    assert "no signal" in loop.robots[1].status(loop.time).warning


def test_a_swarm_descends_to_a_sink_past_a_dead_robot_on_drifting_odometry():
    loop, outcome, _ = run(
        robots=6,
        sensors=[0, 1, 3],
        duration=40,
        field={"sources": [{"at": [12, 0], "width": 12, "strength": -50}]},
        deaths=[{"robot": 2, "at": 3}],
        odometry_drift=0.004,
        robot={"descend": True, "position_error": 0.07, "obstacles": []},
    )
    assert outcome.arrived
    assert outcome.connected_fraction == 1
    assert loop.robots[0].pilot.status()["silent_robots"] == "1"
