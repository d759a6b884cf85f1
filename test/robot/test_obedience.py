"""Whole swarms under orders, judged by the ground truth."""

import math

import numpy as np
import pytest
from floor_plans import floor_with, saved

from coop_direction.network.names import name_id
from coop_direction.orders.order import Order, Verb
from coop_direction.sim.loop import Loop
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario

HILL = {"sources": [{"at": [4, 2], "width": 4}]}


class Swarm(Loop):
    def __init__(self, robot=(), **keys):
        keys = {"robots": 3, "rate": 5, "measure_prob": 1, "noise": 0.05, "duration": 900, **keys}
        self.deaf = set()
        super().__init__(Roster(Scenario.load(keys | {"robot": {"max_speed": 0.5, **dict(robot)}})))
        self.wait(1)

    def carry(self, sender, receiver, hear, *message):
        if not {sender, receiver} & self.deaf:
            super().carry(sender, receiver, hear, *message)

    def wait(self, seconds):
        for _ in range(round(seconds * self.roster.scenario.rate)):
            self.step()
        return self

    def until(self, *states, seconds=60):
        end = self.wait(1).time + seconds
        while {self.robots[index].state for index in self.running()} != set(states):
            assert self.wait(0.2).time < end, self.observed().states
        return self

    @property
    def places(self):
        return self.world.poses[:, :2].copy()

    @property
    def orders(self):
        return [robot.status(self.time).order for robot in self.robots.values()]

    def is_unharmed(self):
        outcome = self.outcome()
        return not outcome.contacts and outcome.connected_fraction == 1


def line(tmp_path, count, pitch):
    path = tmp_path / "line.csv"
    path.write_text("id,x,y\n" + "".join(f"{n},{n * pitch},0\n" for n in range(count)))
    return {"layout": str(path), "robots": count}


def test_a_swarm_goes_round_a_wall_through_a_door_behind_it_and_comes_home(tmp_path):
    walls = saved(floor_with(7, 7, [(0, 3.5, 5, 3.6), (6.2, 3.5, 7, 3.6)]), tmp_path)
    swarm = Swarm(map=walls, lidars=False, center=[1.6, 1.6], spacing=1.1, measure_prob=0)
    start = swarm.places
    assert swarm.order("go", (1.5, 5.5)) is None
    assert math.dist(swarm.until("standing_by").places.mean(axis=0), (1.5, 5.5)) < 0.5
    swarm.order("home")
    assert swarm.until("standing_by").places == pytest.approx(start, abs=0.25)
    assert swarm.is_unharmed()


def test_a_swarm_that_has_been_home_before_does_not_take_itself_for_there():
    swarm = Swarm()
    start = swarm.places
    swarm.order("home")
    swarm.until("standing_by").order("seek")
    swarm.wait(12).order("home")
    assert set(swarm.wait(1).observed().states) == {"going"}
    assert swarm.until("standing_by").places == pytest.approx(start, abs=0.25)


@pytest.mark.parametrize("comes", [True, False])
def test_a_swarm_on_its_way_waits_for_a_released_robot_but_not_for_ever(comes):
    swarm = Swarm(measure_prob=0)
    swarm.order("hold", robot=1)
    swarm.order("go", (60, 0))
    swarm.wait(20).order("release", robot=1)
    if not comes:
        swarm.robots[1].take_order(swarm.time, Order(Verb.HOLD, 7, robot=name_id("/r1")))
    waiting = swarm.wait(2).places[0]
    assert (swarm.wait(8).places[0] == waiting).all()
    places = swarm.wait(70).places
    assert places[0, 0] > waiting[0] + 5
    assert (math.dist(places[0], places[1]) < 3) == comes


def test_a_goal_is_refused_with_its_cause_and_changes_nothing(tmp_path):
    walls = saved(floor_with(8, 4, [(4, 0, 4.4, 4)]), tmp_path)
    swarm = Swarm({"arena": [0, 0, 7, 4]}, map=walls, center=[2, 2], spacing=1, measure_prob=0)
    robot = swarm.robots[0]
    for frame, place, cause in [
        ("", 4.2 + 2j, "in a wall"),
        ("world", 7.5 + 2j, "outside the arena"),
        ("/world", 6 + 2j, "no way"),
        ("odom", 2 + 2j, "'odom' is not the swarm's"),
        ("", complex("nan"), "no place"),
    ]:
        assert cause in robot.take_goal(swarm.time, frame, place, 0.0)
        assert cause in robot.status(swarm.time).warning
    assert "no new finding" in swarm.order("next")
    assert swarm.wait(1).orders == [""] * 3


def test_an_order_to_one_end_of_a_lossy_chain_reaches_the_other(tmp_path):
    swarm = Swarm(**line(tmp_path, 6, 2.4), loss=0.3, rate=10, measure_prob=0).wait(2)
    swarm.robots[0].take_order(swarm.time, Order(Verb.HOME, 1))
    assert swarm.wait(3).orders == ["home"] * 6


def test_the_later_order_stands_when_a_split_heals_and_a_late_repeat_is_not_taken():
    swarm = Swarm(measure_prob=0)
    swarm.deaf = {2}
    swarm.robots[0].take_goal(swarm.time, "", 1j, 100.0)
    swarm.robots[0].take_goal(swarm.time, "", 2j, 101.0)
    swarm.robots[2].take_order(swarm.time, Order(Verb.HOME, 1, serial=102_000))
    assert swarm.wait(1).orders == ["go 0 2", "go 0 2", "home"]
    swarm.deaf = set()
    assert swarm.wait(2).orders == ["home"] * 3
    for robot in swarm.robots.values():
        robot.take_goal(swarm.time, "", 2j, 101.0)
    assert swarm.wait(1).orders == ["home"] * 3


def test_no_order_moves_a_robot_that_is_not_enabled():
    swarm = Swarm({"require_enable": True})
    start = swarm.places
    swarm.order("go", (5, 0))
    assert (swarm.wait(5).places == start).all()
    assert swarm.orders == ["go 5 0"] * 3


def test_the_finding_comes_home_with_the_swarm_which_can_go_back_to_it():
    swarm = Swarm(field=HILL).until("settled")
    swarm.order("go", (-5, -2))
    finding = swarm.until("standing_by").wait(10).robots[0].finding
    assert math.dist(finding[:2], (4, 2)) < finding.radius
    swarm.order("seek")
    sensor = swarm.roster.sensors[0]
    assert math.dist(swarm.until("settled").places[sensor], (4, 2)) < 0.7


def test_a_robot_that_was_restarted_on_the_way_comes_home_with_the_others():
    swarm = Swarm(measure_prob=0)
    start = swarm.places
    swarm.order("go", (9, 0))
    swarm.until("standing_by").boot(0)
    swarm.wait(3).robots[0].take_order(swarm.time, Order(Verb.HOME, 1))
    places = swarm.until("standing_by").places
    assert places[1:] == pytest.approx(start[1:], abs=0.25)
    assert math.dist(places[0], start.mean(axis=0)) < 2.5


def test_the_swarm_closes_up_round_a_held_link_goes_on_and_is_rejoined(tmp_path):
    swarm = Swarm(**line(tmp_path, 3, 2.4), measure_prob=0)
    held = swarm.places[1]
    swarm.order("hold", robot=1)
    swarm.order("go", (2.4, 7))
    while swarm.wait(0.2).robots[0].state != "standing_by":
        near_the_held = np.linalg.norm(swarm.places - held, axis=1).max() < 3
        assert near_the_held or math.dist(*swarm.places[::2]) < 3
    assert (swarm.until("standing_by", "held").places[1] == held).all()
    swarm.order("release", robot=1)
    assert math.dist(swarm.until("standing_by").places[1], (2.4, 7)) < 2
    assert not swarm.outcome().contacts


@pytest.mark.parametrize("retired", [False, True])
def test_the_place_of_a_dead_robot_is_free_once_it_is_retired(tmp_path, retired):
    death = {"robot": 1, "at": 2, "removed_at": 3}
    swarm = Swarm(**line(tmp_path, 2, 2), deaths=[death], measure_prob=0).wait(6)
    if retired:
        swarm.order("retire", robot=1)
    swarm.order("go", (2, 0))
    assert (math.dist(swarm.until("standing_by").places[0], (2, 0)) < 0.25) == retired


def test_a_released_sensor_comes_right_into_a_settled_swarm_which_meanwhile_does_not_say_so():
    swarm = Swarm(field={"sources": [{"at": [7, 2], "width": 5}]}, sensors=[0, 2])
    swarm.order("hold", robot=2)
    swarm.until("settled", "held").order("release", robot=2)
    assert swarm.wait(1).observed().states == ("listening", "listening", "going")
    places = swarm.until("settled").places
    assert np.linalg.norm(places[:2] - places[2], axis=1).min() < 2
