"""One whole robot in a field, judged on its true path."""

import math

import numpy as np
import pytest

from coop_direction.motion.guidance.search import TRANSITIONS, Mode
from coop_direction.motion.pilot import Pilot
from coop_direction.motion.states import State
from coop_direction.motion.steering import Surroundings
from coop_direction.network.pose import Pose
from coop_direction.robot.agent import RobotAgent
from coop_direction.robot.parameters import RobotParameters
from coop_direction.survey import planner

SOURCE = np.array([6.0, 3.0])


def hill(place, time=0.0, source=SOURCE, width=6.0):
    offset = (source - place) / width
    return offset * math.exp(-offset @ offset / 2)


def cone(place, time=0.0):
    return (SOURCE - place) / np.linalg.norm(SOURCE - place)


class Robot:
    def __init__(self, field, noise=0.02, scale=1.0, **parameters):
        parameters = {"drive": True, "max_speed": 0.6, "rate": 5, "radius": 3, **parameters}
        self.agent = RobotAgent(RobotParameters(**parameters), "/r", 1)
        self.field, self.current = field, np.zeros(2)
        self.place, self.time = np.zeros(2), 0.0
        self.path, self.speeds, self.states = [], [], []
        self._random, self._noise, self._scale = np.random.default_rng(0), noise, scale

    def run(self, seconds):
        agent = self.agent
        for _ in range(round(5 * seconds)):
            agent.sense_pose(self.time, Pose(*self.place.tolist(), 0.0, 0.0))
            if self.field:
                reading = self.field(self.place, self.time) + self._random.normal(0, self._noise, 2)
                agent.sense_gradient((self._scale * reading)[: agent.parameters.dimensions])
            velocity = np.array(agent.tick(self.time).command[:2])
            self.place, self.time = self.place + (velocity + self.current) / 5, self.time + 0.2
            self.path.append(self.place)
            self.speeds.append(math.hypot(*velocity))
            self.states.append(agent.state)
        return self

    def until(self, state, seconds=90):
        end = self.time + seconds
        while not self.run(1).rests(state):
            assert self.time < end, self.states[-1]
        return self

    def rests(self, state, seconds=4):
        ticks = 5 * seconds
        return self.states[-ticks:] == [state] * ticks and not any(self.speeds[-ticks:])

    @property
    def warning(self):
        return self.agent.status(self.time).warning


def test_every_mode_can_be_reached_from_every_other():
    for start in Mode:
        reached = {start}
        for _ in Mode:
            reached |= {mode for each in reached for mode in TRANSITIONS[each].values()}
        assert reached == set(Mode)


def test_a_robot_follows_at_full_speed_measures_round_the_top_and_rests_at_its_finding():
    robot = Robot(hill).until(State.SETTLED)
    assert robot.speeds[20:45] == pytest.approx([0.6] * 25)
    assert State.SEARCHING in robot.states
    finding = robot.agent.finding
    assert math.dist(finding[:2], SOURCE) < finding.radius < 1
    assert math.dist(robot.place, finding[:2]) < 0.4


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_path_does_not_depend_on_the_units_of_the_field(scale):
    plain, scaled = Robot(hill).run(30), Robot(hill, scale=scale).run(30)
    assert np.array(scaled.path) == pytest.approx(np.array(plain.path), abs=0.01)
    assert scaled.states == plain.states


@pytest.mark.parametrize(
    "settings",
    [
        {"noise": 0.0},
        {"gain": 1.5},
        {"field": cone},
        {"field": lambda *where: -hill(*where), "descend": True},
        {"field": lambda place, time: hill(place) + 9 * (round(5 * time) % 11 == 10)},
    ],
    ids=["no noise", "a gain", "directions alone", "a sink", "spikes"],
)
def test_every_kind_of_peak_and_sensor_ends_at_rest(settings):
    robot = Robot(**{"field": hill, **settings}).until(State.SETTLED)
    assert math.dist(robot.place, SOURCE) < 0.6


def test_a_robot_that_senses_one_axis_keeps_to_it():
    robot = Robot(hill, dimensions=1).until(State.SETTLED)
    assert robot.place[0] == pytest.approx(6, abs=0.5)
    assert not np.array(robot.path)[:, 1].any()


@pytest.mark.parametrize(
    "field",
    [
        pytest.param(lambda place, time: np.zeros(2), id="nothing"),
        pytest.param(lambda place, time: hill(place) * (time < 5), id="switched off"),
        pytest.param(lambda place, time: np.array([max(3 - place[0], 0), 0]), id="plateau"),
        pytest.param(lambda place, time: -hill(place, source=np.ones(2), width=2), id="hollow"),
        pytest.param(lambda place, time: hill(place) * (-1) ** (time > 5), id="reversed"),
        pytest.param(lambda place, time: hill(place) * (-1) ** (time // 6), id="flipping"),
    ],
)
def test_a_slope_that_only_dies_away_or_turns_in_time_is_no_source(field):
    robot = Robot(field)
    for _ in range(70):
        assert robot.run(1).agent.finding is None


def test_a_robot_that_has_measured_for_long_in_vain_stands_and_says_so():
    def plateau(place, time):
        return np.array([max(1 - place[0], 0), 0])

    robot = Robot(plateau, max_speed=1.5, max_acceleration=5, radius=4, search=False)
    robot.until(State.NO_SIGNAL, 400)
    assert "no signal" in robot.warning


def test_a_weak_but_certain_slope_after_a_steep_one_is_followed_at_full_speed():
    robot = Robot(lambda place, time: np.array([1 if time < 5 else 0.01, 0]), noise=0).run(30)
    assert robot.speeds[-1] == pytest.approx(0.6)


def test_a_settled_robot_says_that_the_source_has_moved_and_finds_it_again():
    robot, moved = Robot(hill).until(State.SETTLED), SOURCE + np.array([-1, 6])
    robot.field = lambda place, time: hill(place, source=moved)
    assert robot.run(14).agent.finding is None
    assert "no longer fit" in robot.warning
    assert math.dist(robot.until(State.SETTLED).place, moved) < 0.6
    assert not robot.warning


def test_a_lone_gradient_sensor_steps_off_the_top_to_see_whether_the_source_is_still_there(
    monkeypatch,
):
    monkeypatch.setattr(planner, "_CHECKS", 15)
    robot = Robot(hill).until(State.SETTLED)
    settled_at = len(robot.states)
    assert robot.run(32).until(State.SETTLED, 30).agent.finding
    assert 0 < robot.states[settled_at:].count(State.SEARCHING) < 100
    robot.field = lambda place, time: np.zeros(2)
    robot.run(55)
    assert not any(robot.run(1).agent.finding for _ in range(40))
    assert "no longer fit" in robot.warning


def test_a_settled_robot_holds_its_place_against_a_current():
    robot = Robot(hill).until(State.SETTLED)
    robot.current = np.array([0.0, 0.1])
    assert max(math.dist(place, SOURCE) for place in robot.run(20).path[-100:]) < 0.6
    assert robot.states[-1] is State.SETTLED


def test_a_robot_rests_beside_a_source_that_it_may_not_drive_over():
    robot = Robot(hill, obstacles=(*SOURCE, 0.4)).until(State.SETTLED, 150)
    assert math.dist(robot.agent.finding[:2], SOURCE) < 0.4 < math.dist(robot.place, SOURCE) < 1.5


@pytest.mark.parametrize("gain", [None, 1.0])
def test_a_robot_stops_when_no_sensor_reads_any_more(gain):
    robot = Robot(lambda place, time: np.array([1.0, 0]), gain=gain).run(4)
    robot.field = None
    assert robot.speeds[-1] > 0.5
    robot.until(State.NO_SIGNAL, 30)


def test_a_slope_that_the_sensors_dispute_and_no_map_shows_is_followed_only_so_far():
    pilot, x = Pilot(RobotParameters(drive=True, max_speed=3, radius=20), "/r"), 0.0
    told = {"noise": 0.01**2, "disputed": True}
    for tick in range(400):
        around = Surroundings(
            tick / 10, Pose(x, 0, 0, 0), 0.0, True, np.array([0.2, 0]), 0.3**2, (), None, **told
        )
        x += pilot.steer(around).x / 10
    assert pilot.state is State.SENSORS_DISAGREE
    assert x == pytest.approx(4 * 20, rel=0.1)
