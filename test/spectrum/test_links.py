import pytest

from coop_direction.network.parameters import NetworkParameters
from coop_direction.network.wire import unpack
from coop_direction.spectrum.links import (
    ALWAYS,
    CURRENT,
    RESISTANCE,
    UNIT_RESISTANCE,
    LinkReporter,
    ReportReader,
)


class Robot:
    def __init__(self):
        self.reporter, self.reader = LinkReporter(NetworkParameters(), "/a", 1), ReportReader()
        self.now, self.payloads, self.report = 0.0, [], None

    def run(self, ticks, neighbors, measured=False):
        for _ in range(ticks):
            self.now += 0.1
            if payload := self.reporter.observe(self.now, neighbors, measured):
                self.payloads.append(payload)
                self.report = self.reader.decode(unpack(payload))[0] or self.report
        return self

    def weight(self, name):
        return UNIT_RESISTANCE / (self.report.links[name] & RESISTANCE)


def test_steady_links_get_their_exact_weights_and_one_report_a_second():
    robot = Robot().run(5, {"/b": 1}).run(50, {"/b": 1, "/c": 7})
    assert (robot.weight("/b"), robot.weight("/c")) == (1 / 2, 1 / 7)
    report, robot.payloads = robot.report, []
    assert robot.run(100, {"/b": 1, "/c": 7}).report is report
    assert 9 <= len(robot.payloads) <= 10


def test_a_link_that_is_up_a_quarter_of_the_time_weighs_a_quarter():
    robot = Robot()
    for _ in range(50):
        robot.run(1, {"/b": 1}).run(3, {})
    assert robot.weight("/b") == pytest.approx(0.25, rel=0.25)


def test_a_lost_link_is_held_briefly_then_remembered_then_forgotten():
    robot = Robot().run(50, {"/b": 1})
    assert robot.run(3, {}).report.links["/b"] & CURRENT
    assert not robot.run(4, {}).report.links["/b"] & CURRENT
    assert not robot.run(180, {}).report.links


def test_a_leap_of_the_clock_does_not_end_the_hold():
    robot = Robot().run(50, {"/b": 1})
    robot.now += 3600
    assert robot.run(1, {}).report.links["/b"] & CURRENT


def test_the_reading_rate_is_the_share_of_ticks_with_a_reading():
    robot = Robot()
    for _ in range(60):
        robot.run(1, {}, measured=True).run(4, {})
    assert robot.report.readings / ALWAYS == pytest.approx(0.2, rel=0.18)


def test_the_most_neighbours_with_the_longest_names_arrive_in_pages():
    neighbors = {f"/n{index:062}": 3 for index in range(255)}
    assert Robot().run(20, neighbors).report.links.keys() == neighbors.keys()


def test_an_overtaken_report_is_ignored():
    robot = Robot().run(1, {"/b": 1}).run(1, {"/b": 1, "/c": 1})
    assert robot.reader.decode(unpack(robot.payloads[0])) is None
