"""One pilot in a field, behind a lagging filter of its own, judged on its true path."""

import math

import numpy as np
import pytest
from pilot_swarm import Swarm, grid

from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.pilot import Pilot
from coop_direction.motion.states import State
from coop_direction.motion.steering import Surroundings
from coop_direction.network.pose import Pose

SOURCE = np.array([6.0, 3.0])


def hill(place, time=0.0, source=SOURCE, width=6.0):
    offset = (source - place) / width
    return offset * math.exp(-offset @ offset / 2)


def cone(place, time=0.0):
    return (SOURCE - place) / np.linalg.norm(SOURCE - place)


class Robot:
    """`noise` is the estimate's true deviation, and `lag` the filter's time constant."""

    def __init__(self, field, noise=0.01, lag=1.0, scale=1.0, seed=0, **parameters):
        self.pilot = Pilot(MotionParameters(drive=True, **{"max_speed": 0.6, **parameters}), "/r")
        self.field, self.told = field, {"variance": (noise * scale) ** 2}
        self.place, self.time = np.zeros(2), 0.0
        self.path, self.speeds, self.states = [], [], []
        self._random, self._scale, self._share = np.random.default_rng(seed), scale, 0.1 / lag
        self._spread = noise * math.sqrt(2 / self._share - 1)
        self._estimate = field(self.place, 0.0)

    def run(self, seconds):
        for _ in range(round(10 * seconds)):
            reading = self.field(self.place, self.time) + self._random.normal(0, self._spread, 2)
            self._estimate = self._estimate + self._share * (reading - self._estimate)
            pose, estimate = Pose(*self.place.tolist(), 0.0, 0.0), self._scale * self._estimate
            around = Surroundings(self.time, pose, 0.0, True, estimate, 0.0, (), None)
            told = self.told or {"variance": estimate @ estimate}  # a rule with no error bars
            command = self.pilot.steer(around._replace(**told))
            self.place, self.time = self.place + np.array(command[:2]) / 10, self.time + 0.1
            self.path.append(self.place)
            self.speeds.append(math.hypot(command.x, command.y))
            self.states.append(self.pilot.state)
        return self

    def rests(self, state, seconds=5):
        return set(self.states[-10 * seconds :]) == {state} and not any(
            self.speeds[-10 * seconds :]
        )


def test_a_robot_goes_at_full_speed_slows_passes_the_peak_and_comes_back_to_rest():
    robot = Robot(hill).run(40)
    beyond = (np.array(robot.path) - SOURCE) @ SOURCE / np.linalg.norm(SOURCE)
    assert robot.speeds[20:80] == pytest.approx([0.6] * 60)
    assert robot.speeds[np.argmax(beyond > 0)] < 0.45
    assert 0.1 < beyond[: robot.states.index(State.SETTLED)].max() < 1
    assert robot.rests(State.SETTLED)
    assert math.dist(robot.place, SOURCE) < 0.4


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_path_does_not_depend_on_the_units_of_the_field(scale):
    plain, scaled = Robot(hill).run(30), Robot(hill, scale=scale).run(30)
    assert np.array(scaled.path) == pytest.approx(np.array(plain.path), abs=1e-6)
    assert scaled.states == plain.states


@pytest.mark.parametrize(
    "settings",
    [
        {"noise": 0.0},
        {"lag": 8.0},
        {"gain": 1.5},
        {"field": cone},
        {"field": cone, "noise": 0.0, "lag": 0.1},
        {"field": lambda *where: -hill(*where), "descend": True},
    ],
)
def test_every_kind_of_peak_and_sensor_ends_at_rest(settings):
    robot = Robot(**{"field": hill, **settings})
    while not robot.run(5).rests(State.SETTLED) and robot.time < 150:
        pass
    assert robot.rests(State.SETTLED)
    assert math.dist(robot.place, SOURCE) < 0.67


@pytest.mark.parametrize(("gentle", "noise"), [(0.05, 0.0), (0.055, 0.005), (0.07, 0.01)])
@pytest.mark.parametrize("seed", range(3))
def test_a_gentle_far_side_is_not_taken_for_the_peak(gentle, noise, seed):
    def lopsided(place, time):
        return np.array([np.clip((6 - place[0]) / 2, -gentle, 1), 0])

    robot = Robot(lopsided, noise=noise, lag=2.0, seed=seed).run(90)
    claims = np.array(robot.path)[[state is State.SETTLED for state in robot.states]]
    assert max(x for x, _ in robot.path) > 7
    assert robot.rests(State.SETTLED)
    assert claims[:, 0] == pytest.approx(6, abs=0.5)


@pytest.mark.parametrize(
    "field",
    [
        pytest.param(lambda place, time: np.zeros(2), id="nothing"),
        pytest.param(lambda place, time: hill(place) * (time < 5), id="switched off"),
        pytest.param(lambda place, time: np.array([max(3 - place[0], 0), 0]), id="plateau"),
        pytest.param(lambda place, time: -hill(place, source=np.ones(2), width=2), id="hollow"),
        pytest.param(
            lambda place, time: (
                hill(place, source=np.array([3.0, 0]), width=2) * (-1) ** (time > 3)
            ),
            id="a sensor that reverses",
        ),
    ],
)
def test_a_slope_that_only_dies_away_is_no_source(field):
    robot = Robot(field, noise=0.02).run(45)
    assert State.SETTLED not in robot.states
    assert robot.states[-1] is State.NO_SIGNAL
    assert "no signal" in robot.pilot.status()["warning"]
    assert robot.speeds[-1] == 0


@pytest.mark.parametrize("understated", [1.5, math.inf])
def test_noise_that_a_rule_understates_is_still_no_source(understated):
    robot = Robot(lambda place, time: np.zeros(2), noise=0.02)
    for _ in range(400):
        robot.told = {"variance": (0.02 / understated) ** 2} if understated < math.inf else None
        robot.run(0.1)
    assert State.SETTLED not in robot.states


def test_a_weak_but_certain_slope_after_a_steep_one_is_followed_at_full_speed():
    robot = Robot(lambda place, time: np.array([1 if time < 5 else 0.01, 0]), noise=0).run(40)
    assert State.SETTLED not in robot.states
    assert robot.speeds[-1] == pytest.approx(0.6)


def test_a_settled_robot_follows_when_the_source_moves():
    robot = Robot(hill).run(30)
    assert robot.rests(State.SETTLED)
    moved = SOURCE + np.array([-1, 6])
    robot.field = lambda place, time: hill(place, source=moved)
    assert robot.run(3).states[-1] is State.FOLLOWING
    assert robot.run(40).rests(State.SETTLED)
    assert math.dist(robot.place, moved) < 0.5


def test_a_settled_robot_holds_its_place_against_a_current():
    robot = Robot(hill).run(30)
    place = robot.place
    for _ in range(300):
        robot.place = robot.run(0.1).place + np.array([0.0, 0.01])
        assert math.dist(robot.place, place) < 0.3
    assert robot.states[-1] is State.SETTLED


@pytest.mark.parametrize("gain", [None, 1.0])
def test_a_robot_stops_when_no_sensor_reads_any_more(gain):
    robot = Robot(hill, gain=gain).run(4)
    robot.told["live"] = False
    assert robot.speeds[-1] > 0.5
    assert robot.run(2).rests(State.NO_SIGNAL, 1)


def test_a_slope_smaller_than_the_sensors_disagreement_is_followed_only_so_far():
    robot = Robot(lambda place, time: np.array([0.2, 0]))
    robot.told = {"noise": 0.01**2, "variance": 0.3**2}
    assert robot.run(30).rests(State.SENSORS_DISAGREE)
    assert robot.place[0] < 4 * 3 + 0.5


def test_a_peak_that_sensors_in_dispute_have_made_is_not_claimed():
    robot = Robot(hill, lag=0.2).run(3)
    robot.field = lambda place, time: 0.3 * hill(place, source=SOURCE / 2)
    robot.told = {"noise": 0.01**2, "variance": 0.5**2, "disputed": True}
    robot.run(3).told["disputed"] = False
    assert robot.run(30).rests(State.SENSORS_DISAGREE)
    assert State.SETTLED not in robot.states


def test_sensors_that_have_agreed_may_differ_widely_along_a_ridge():
    robot = Robot(lambda place, time: np.array([1 if time < 3 else 0.5, 0])).run(3)
    robot.told = {"noise": 0.01**2, "variance": 0.6**2}
    assert robot.run(30).speeds[-1] == pytest.approx(0.6)


def test_robots_that_never_pass_the_peak_learn_of_it_from_their_neighbours():
    def estimates(swarm):
        slope = (4 - swarm.places[2, 0]) / 4
        return [(max(slope, 0.0), 0.0)] * 2 + [(slope, 0.0)]

    swarm = Swarm(grid(3, 1, 1.5), max_speed=0.5).run(14, estimates)
    assert {pilot.state for pilot in swarm.pilots} == {State.SETTLED}


def test_a_long_probe_of_a_flat_field_ends_in_no_signal_and_no_disagreement():
    robot = Robot(lambda place, time: np.zeros(2), noise=0.0)
    robot.told = {"variance": 0.01**2, "probe": (1.0, 0.0, 0.0)}
    assert robot.run(25).place[0] > 4 * 3
    del robot.told["probe"]
    assert robot.run(8).rests(State.NO_SIGNAL)
