"""Whole robots whose lidars have the troubles of real ones."""

import math

import numpy as np
import pytest
from burgers import Burgers
from floor_plans import floor_with, saved

from coop_direction.motion.guidance.route import Route
from coop_direction.motion.safety.walls import Walls
from coop_direction.sensing.sweep import Sweep

BOX = floor_with(2.5, 1.2)
DOOR = floor_with(5, 3, [(2.5, 0, 2.6, 1.1), (2.5, 1.9, 2.6, 3)])


@pytest.fixture
def guard_alone(monkeypatch):
    """No route leads the robot round anything."""
    monkeypatch.setattr(Route, "steer", lambda _, wish, *__: wish)


@pytest.mark.usefixtures("guard_alone")
@pytest.mark.parametrize("noise", [0, 0.025])
def test_a_wall_that_has_gone_into_the_blind_ring_stays_a_wall(tmp_path, monkeypatch, noise):
    keys = {"lidar_faults": [{"kind": "blind_ring"}], "position_noise": noise}
    run = Burgers(tmp_path, [(1.3, 0.6)], BOX, **keys).drive(15)
    assert not run.contacts
    assert 2.05 < run.places[0, 0] < 2.35
    monkeypatch.setattr(Sweep, "blind_to", lambda _, places: np.zeros(len(places), bool))
    assert Burgers(tmp_path, [(1.3, 0.6)], BOX, **keys).drive(10).contacts


def test_a_wall_that_is_in_the_blind_ring_from_the_start_is_kept_off_too(tmp_path):
    run = Burgers(tmp_path, [(2.2, 0.6)], BOX, lidar_faults=[{"kind": "blind_ring"}]).drive(6)
    assert not run.contacts


def test_a_blind_ring_wider_than_a_door_does_not_shut_it(tmp_path):
    run = Burgers(tmp_path, [(1.5, 1.5)], DOOR, lidar_faults=[{"kind": "blind_ring"}]).drive(12)
    assert run.places[0, 0] > 3
    assert not run.contacts


@pytest.mark.parametrize(
    ("kind", "words"), [("blank", "are blank"), ("silent", "have ceased"), ("late", "come late")]
)
def test_a_robot_stands_while_its_lidar_is_of_no_use_and_says_why(tmp_path, kind, words):
    fault = {"kind": kind, "start": 2, "end": 6, "delay": 0.8}
    run = Burgers(tmp_path, [(0.6, 0.6)], BOX, lidar_faults=[fault]).drive(3)
    stopped_at = run.places[0, 0]
    assert run.drive(3).places[0, 0] == stopped_at
    assert words in run.status().warning
    assert run.drive(3).places[0, 0] > stopped_at + 0.3


def test_blank_scans_in_an_open_field_are_no_fault(tmp_path):
    run = Burgers(tmp_path, [(0, 0)], lidars=True).drive(5)
    assert run.places[0, 0] > 0.7
    assert not run.status().warning


def test_false_returns_do_not_hold_a_robot_back_and_a_leg_does(tmp_path):
    hall = floor_with(6, 1.6)
    keys = {"lidar_faults": [{"kind": "false_returns"}]}
    clean, dusty = (Burgers(tmp_path, [(1, 0.8)], hall, **more).drive(12) for more in ({}, keys))
    assert dusty.places[0, 0] - 1 > 0.9 * (clean.places[0, 0] - 1)

    run = Burgers(tmp_path, [(1, 0.8)], hall, **keys)
    run.world._lidars._posts, run.world._lidars._post_radii = np.array([2 + 0.8j]), np.array([0.01])
    assert min(math.dist(run.drive(0.1).places[0], (2, 0.8)) for _ in range(100)) > 0.16


@pytest.mark.usefixtures("guard_alone")
def test_robots_keep_their_bodies_apart_by_their_turrets_whatever_the_odometry_says(
    tmp_path, monkeypatch
):
    def least_distance():
        """The first stands, and the second's odometry puts it 1 m to the side of its path."""
        run = Burgers(tmp_path, [(1.2, 0), (0, 0)], lidars=True, sensors=["1"])
        run.robots[0].tick = lambda now, tick=run.robots[0].tick: tick(now)._replace(command=None)
        sense = run.robots[1].sense_pose
        run.robots[1].sense_pose = lambda now, pose: sense(now, pose._replace(y=pose.y + 1))
        return run.drive(10).world.outcome(run.observed()).min_separation

    assert least_distance() > 0.3
    monkeypatch.setattr(Walls, "body_margin", lambda *_: 0.0)
    assert least_distance() < 0.3


def test_the_ends_of_a_wall_are_not_taken_for_robots_in_a_narrow_door(tmp_path):
    narrow = floor_with(5, 3, [(2.5, 0, 2.6, 1.2), (2.5, 1.8, 2.6, 3)])
    run = Burgers(tmp_path, [(1.8, 1.5), (0.8, 1.5)], narrow).drive(16)
    assert run.places[:, 0].min() > 2.9


@pytest.mark.parametrize("lidars", [True, False])
def test_a_robot_that_dies_in_a_door_blocks_it_until_it_is_seen_to_have_gone(tmp_path, lidars):
    keys = {"deaths": [{"robot": 0, "at": 0.8, "removed_at": 24}], "known_map": True}
    run = Burgers(tmp_path, [(2.55, 1.5), (1.4, 1.5)], DOOR, sensors=["1"], lidars=lidars, **keys)
    run.drive(24, until=lambda run: "silent robot" in run.status(1).warning)
    assert (run.status(1).state, run.status(1).warning) == ("blocked", "blocked by a silent robot")
    run.drive(45 - run.time, until=lambda run: run.places[1, 0] > 2.8)
    assert (run.places[1, 0] > 2.8) == lidars


def test_a_door_that_the_map_has_open_and_the_lidar_finds_shut_is_named(tmp_path):
    (tmp_path / "open").mkdir()
    shut = floor_with(5, 3, [(2.5, 0, 2.6, 3)])
    run = Burgers(tmp_path, [(1.8, 1.5)], shut, robot={"map": saved(DOOR, tmp_path / "open")})
    run.drive(40, until=lambda run: run.status().state == "blocked")
    assert run.status().warning == "blocked by something that the lidar sees"


def test_a_blocked_robot_says_when_its_scan_does_not_fit_the_map(tmp_path):
    jump = {"robot": 0, "kind": "jump", "by": [0.3, 0.3]}
    run = Burgers(tmp_path, [(1.5, 0.5)], BOX, known_map=True, position_faults=[jump]).drive(25)
    assert run.status().state == "blocked"
    assert "does not fit the map" in run.status().warning
    assert (
        "fit" not in Burgers(tmp_path, [(1.5, 0.5)], BOX, known_map=True).drive(25).status().warning
    )


@pytest.mark.parametrize(("fault", "doubt"), [({"end": 4}, ""), ({"start": 4}, "leap")])
def test_a_leap_is_believed_where_the_scan_fits_the_map_and_nowhere_else(tmp_path, fault, doubt):
    """The position is 0.7 m off until it leaps to the truth, or it leaps away from the truth."""
    jump = {"robot": 0, "kind": "jump", "by": [0.5, 0.5], **fault}
    keys = {"known_map": True, "position_faults": [jump]}
    run = Burgers(tmp_path, [(1, 1)], floor_with(5, 2.5), **keys).drive(1)
    assert run.robots[0].navigator.accept(run.time) is None
    assert run.drive(5).status().position_doubt == doubt
