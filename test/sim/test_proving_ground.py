import math

import numpy as np
import pytest
import yaml
from bench.proving_ground import Trial
from bench.worlds import Drawn, draw

from coop_direction.motion.states import State
from coop_direction.robot.agent import RobotAgent
from coop_direction.sensing.position.comparison import Comparison
from coop_direction.survey.samples import Finding
from coop_direction.world.scenario_file import load_scenario

BURGER = {"base": "differential", "max_speed": 0.22, "position_error": 0.1, "latency": 0.2}


def trial(**keys):
    keys = {"robots": 1, "noise": 0.02, "measure_prob": 1, "duration": 10, **keys}
    return Trial(Drawn(keys, [], signal=10))


@pytest.mark.parametrize("seed", [3, 10, 122])
def test_the_agents_pass_a_random_world(seed, tmp_path):
    assert Trial(draw(seed, tmp_path)).judge() == {}


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(790, id="noise that prompts small moves"),
        pytest.param(63, id="noise, and moves against a current"),
    ],
)
def test_a_noisy_position_causes_no_stop(seed, tmp_path):
    assert "false_stop" not in Trial(draw(seed, tmp_path)).judge()


def test_leaders_that_hold_the_last_robot_behind_an_obstacle_let_it_round(tmp_path):
    world = Trial(draw(231, tmp_path))
    assert "contact" not in world.judge()
    assert world.world.arrival.source_distance < 1
    assert State.BLOCKED not in {robot.state for robot in world.robots.values()}


def test_a_world_replays_from_its_seed_and_from_its_listing(tmp_path):
    first, second = (Trial(draw(120, tmp_path)) for _ in range(2))
    for _ in range(40):
        first.step()
        second.step()
    assert np.array_equal(first.world.poses, second.world.poses)
    (tmp_path / "world.yaml").write_text(yaml.safe_dump(first.drawn.keys))
    listed = load_scenario(tmp_path / "world.yaml")
    assert listed.robot_parameters() == first.roster.scenario.robot_parameters()
    assert listed.position_faults == first.roster.scenario.position_faults != ()


def test_a_robot_that_believes_a_frozen_tracker_is_caught_escaping(monkeypatch):
    keys = {
        "robot": {**BURGER, "arena": [-1, -1, 1, 1]},
        "position_faults": [{"robot": 0, "kind": "frozen", "start": 4}],
    }
    assert trial(**keys).judge() == {}
    monkeypatch.setattr(Comparison, "follow", lambda *_: None)
    assert trial(**keys).judge().keys() == {"contact", "escape"}


def test_a_false_claim_a_false_stop_and_a_missed_source_are_caught(monkeypatch):
    assert "false_stop" in trial(wheel_slip=1, duration=5, field={}).judge()
    monkeypatch.setattr(RobotAgent, "state", State.SETTLED)
    monkeypatch.setattr(RobotAgent, "finding", Finding(0.0, 0.0, 0.5))
    failures = trial(duration=2, field={}).judge()
    assert failures.keys() == {"false_settled", "false_claim", "missed_source"}


def test_neighbours_keep_clear_of_where_a_robot_is_and_not_of_where_it_leapt():
    """The leader's position leaps out of the way, and the follower drives on towards it."""
    leap = {"robot": 1, "kind": "jump", "start": 3, "by": [0, 1.8]}
    run = trial(robots=2, spacing=1.0, robot=BURGER, position_faults=[leap], duration=12)
    assert run.judge() == {}
    assert run.robots[1].state is State.POSITION_IN_DOUBT
    assert math.dist(run.robots[1].pose[:2], run.world.poses[1, :2]) < 0.05
    assert run.world.outcome(run.observed()).min_separation > 0.6
