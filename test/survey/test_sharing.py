"""Surveyors on a line, each of which hears only the next."""

import contextlib
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from coop_direction.network.wire import WireError
from coop_direction.robot.fieldwork import terms_of
from coop_direction.robot.parameters import RobotParameters
from coop_direction.survey import messages
from coop_direction.survey.logbook import CAPACITY, Logbook, unpack
from coop_direction.survey.plan import Leg, Outlook, Plan, Terms, Tour
from coop_direction.survey.samples import Finding
from coop_direction.survey.surveyor import MAX_BYTES, Surveyor

TERMS = Terms(3.0, 1.0, 0.1, lambda _, places: np.ones(len(places), bool))
TOP = 5 + 2j


def sample(sensor, number, place, value=None, weight=1):
    value = TOP - place if value is None else value
    return [(0.0, messages.pack_sample(sensor, number, weight, place, 0j, value))]


class Line:
    """The first robot carries a sensor round the top. Every robot has its own clock."""

    def __init__(self, count, loss=0.0):
        self.robots = {index: Surveyor(TERMS, 1000 + 37 * index) for index in range(count)}
        self.cut, self.tick, self.largest = None, 0, 0
        self._loss, self._random = loss, random.Random(0)

    def run(self, seconds, sensor=0):
        for _ in range(10 * seconds):
            self.tick += 1
            if self.tick % 10 == 0 and sensor in self.robots:
                place = TOP + np.exp(0.07j * self.tick)
                noise = complex(self._random.gauss(0, 0.05), self._random.gauss(0, 0.05))
                own = sample(sensor, self.tick, place, complex(TOP - place + noise))
                self.robots[sensor].logbook.add(self.clock(sensor), own)
            for index, robot in self.robots.items():
                robot.tick(self.clock(index), (), 0.0)
            said = {i: robot.encode(self.clock(i), 10_000) for i, robot in self.robots.items()}
            for sender, body in said.items():
                self.largest = max(self.largest, len(body))
                for index in {sender - 1, sender + 1} & self.robots.keys():
                    if body and max(sender, index) != self.cut and self._heard():
                        now = self.clock(index)
                        self.robots[index].hear(now, now, messages.decode(body))
        return self

    def clock(self, index):
        return self.tick / 10 + 1e4 * index

    def held(self, index):
        return {packed for _, packed in self.robots[index].logbook.entries()}

    def _heard(self):
        return self._random.random() >= self._loss


def test_samples_cross_a_lossy_line_with_their_ages_and_all_agree_on_one_finding():
    line = Line(6, loss=0.3).run(20).run(8, sensor=None)
    assert len(line.held(5)) == 20
    assert line.largest <= MAX_BYTES
    oldest = min(time for time, _ in line.robots[5].logbook.entries())
    assert line.clock(5) - oldest == pytest.approx(27, abs=0.01)
    findings = {tuple(np.round(robot.plan.finding, 5)) for robot in line.robots.values()}
    ((x, y, radius),) = findings
    assert abs(complex(x, y) - TOP) < radius < 0.5


def test_one_robot_fits_for_all_and_another_takes_over_when_it_dies(monkeypatch):
    line, fitted = Line(5).run(16), []
    start = Surveyor._start
    monkeypatch.setattr(Surveyor, "_start", lambda s, *a: fitted.append(s) or start(s, *a))
    line.run(6)
    (maker,) = set(fitted)
    index = next(index for index, robot in line.robots.items() if robot is maker)
    del line.robots[index]
    heir = index + 1 if index < 4 else 3
    line.run(22, sensor=heir)
    assert line.clock(heir) - line.robots[heir].plan.time < 4


def test_the_survey_outlives_its_sensor_a_split_and_a_restart():
    line = Line(4).run(10)
    line.cut = 2
    everything = line.run(10).run(1, sensor=None).held(0)
    assert len(line.held(3)) <= 10
    del line.robots[0]
    line.cut, line.robots[3] = None, Surveyor(TERMS, 5)
    line.run(6)
    assert line.held(2) == line.held(3) == everything


def test_a_slow_fit_holds_up_no_tick():
    with ThreadPoolExecutor(1) as thread:
        busy = threading.Event()
        thread.submit(busy.wait, 60)
        line = Line(1)
        line.robots[0] = robot = Surveyor(TERMS, 0, thread)
        line.run(15)
        assert robot.plan is None
        busy.set()
        thread.submit(lambda: None).result()
        robot.tick(line.clock(0), (), 0.0)
        assert robot.plan is not None


def test_hours_at_rest_push_out_neither_the_way_there_nor_the_newest_samples():
    logbook = Logbook(3.0, 1.0)
    for number in range(20_000):
        logbook.add(number, sample(7, number, complex(min(number, 100) / 5)))
        assert len(logbook) <= 1.25 * CAPACITY
    times = {time for time, _ in logbook.entries()}
    assert times >= {*range(95), *range(19_500, 20_000)}


def test_a_disowned_sensor_is_left_out_of_the_map_but_still_counts_as_standing_somewhere():
    logbook = Logbook(3.0, 1.0)
    for number in range(10):
        for sensor in range(4):
            weight = int((sensor, number) != (3, 9))
            logbook.add(number, sample(sensor, number, complex(sensor), 1.0, weight))
    samples, sensors = unpack(logbook.entries(), 1.0)
    assert set(samples.sensor) == {0, 1, 2}
    assert sensors.middle == 1.5


def test_a_silent_sensor_keeps_its_samples_and_loses_its_place():
    logbook = Logbook(3.0, 1.0)
    for number in range(30):
        for sensor in range(2 if number < 10 else 1):
            logbook.add(number, sample(sensor, number, complex(number, sensor)))
    samples, sensors = unpack(logbook.entries(), 1.0)
    assert (len(samples.time), sensors.time, sensors.middle) == (40, 29, 29)


TOUR = Tour(2**32 - 1, 4.0, 1e7j, 0.5, 80.0, Leg(5j, 30.0, 2 + 1j, (7, 2**31)), aside=0j)
PLAN = Plan(Outlook.FOUND, 9.0, 1e7 + 1j, 2 + 3j, 20.0, Finding(2.0, 3.0, 0.5), tour=TOUR)
BODY = messages.encode_plan(10.0, 77, PLAN)
BODY += messages.encode_samples(10.0, [(8.5, sample(1, 2, 3j)[0][1])])


def test_a_share_comes_back_with_its_times_counted_from_the_sending():
    tour = TOUR._replace(since=-6.0, leg=TOUR.leg._replace(deadline=20.0))
    plan = PLAN._replace(time=-1.0, deadline=10.0, tour=tour)
    assert messages.decode(BODY) == (77, plan, ((-1.5, sample(1, 2, 3j)[0][1]),))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.integers(0, len(BODY) - 1), st.binary(max_size=8), st.integers(1, len(BODY)))
def test_a_damaged_share_is_refused_or_holds_only_finite_numbers(at, noise, length):
    with contextlib.suppress(WireError):
        _, plan, samples = messages.decode((BODY[:at] + noise + BODY[at + len(noise) :])[:length])
        assert plan is None or np.isfinite([*plan[:5], *plan.top]).all()
        for time, packed in samples:
            row = np.frombuffer(packed, messages.SAMPLE)[0]
            assert np.isfinite([time, *row["place"], *row["lead"], *row["value"]]).all()


NUMBERS = st.sampled_from([0.0, 1e-300, -1e-9, 1.0, 2.5, -7.0, 1e10, -1e10])
POINTS = st.builds(complex, NUMBERS, NUMBERS)
ARENAS = st.sampled_from([(), (-9, -9, 9, 9)])
ROWS = st.tuples(st.integers(0, 2), st.sampled_from([0, 1, 65535]), POINTS, POINTS, NUMBERS)


@pytest.mark.filterwarnings("error")
@settings(max_examples=60, derandomize=True, deadline=None, phases=[Phase.generate])
@given(st.lists(ROWS, min_size=8, max_size=20), st.booleans(), ARENAS)
def test_no_samples_that_the_wire_lets_in_break_a_fit(rows, scalar, arena):
    robot = Surveyor(terms_of(RobotParameters(drive=True, arena=arena), None), 0)
    for number, (sensor, weight, place, value, age) in enumerate(rows):
        value = value.real if scalar else value
        robot.logbook.add(-abs(age), sample(sensor, number, place, value, weight))
    for now in (0.0, 30.0):
        robot.tick(now, (), 0.0)
    assert robot.plan is None or np.isfinite([*robot.plan[:5], *robot.plan.top]).all()
    robot.encode(30.0, 1000)
