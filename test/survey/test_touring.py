"""The planner's side of a search, on samples that the test lays out."""

import math

import numpy as np
import pytest
from floor_plans import floor_with

from coop_direction.motion.guidance.atlas import MAX_SIDE, Atlas
from coop_direction.motion.guidance.footsteps import Footsteps
from coop_direction.robot.fieldwork import terms_of
from coop_direction.robot.parameters import RobotParameters
from coop_direction.survey import touring
from coop_direction.survey.plan import NEVER, Outlook, Remit, Sensors, Tour
from coop_direction.survey.planner import revise
from coop_direction.survey.samples import Finding, Samples

HALL = RobotParameters(drive=True, arena=(0, 0, 30, 20))
SHAPE = np.array([(x, y) for x in (-1.2, 0, 1.2) for y in (-0.6, 0.6)])


def sensors_at(x, y, time=0.0):
    return Sensors(time, np.add(SHAPE, (x, y)), ids=tuple(range(6)))


def first_tour(sensors, floor=None, trodden=None, **remit):
    trodden = sensors.spots if trodden is None else trodden
    last, terms = Tour(0, NEVER, sensors.middle), terms_of(HALL, floor)
    return touring.tour(last, Outlook.FLAT, trodden, sensors, terms, Remit(**remit))


def test_the_way_round_a_wall_has_the_length_of_its_two_straight_pieces():
    ground, _ = Atlas(HALL, floor_with(10, 10, [(5, 0, 5.1, 8)])).grounds(0j)
    way = ground.distances(np.array([2 + 2j]))[ground.nodes(np.array([8 + 2j]))].item()
    assert 1 < way / (2 * math.hypot(3, 6.2)) < 1.11  # A lattice adds up to 8%.


def test_a_huge_arena_costs_no_more_than_a_window_round_the_swarm():
    ground, _ = Atlas(RobotParameters(arena=(-1e8, -1e8, 1e8, 1e8)), None).grounds(5e6 + 0j)
    assert ground.side == MAX_SIDE
    assert ground.free.flat[ground.nodes(np.array([5e6 + 100j, 5e6 - 100]))].all()


def test_on_open_floor_the_lanes_are_as_wide_as_the_links_allow_and_stay_inside():
    leg = first_tour(sensors_at(3, 3)).leg
    ends = leg.goal + leg.step * (np.arange(6) - 2.5)
    assert sorted(leg.lanes) == list(range(6))
    assert 0.75 * HALL.radius < abs(leg.step) < 0.9 * HALL.radius
    assert min(ends.real.min(), ends.imag.min(), 30 - ends.real.max(), 20 - ends.imag.max()) > 0


def test_samples_cover_no_ground_behind_a_wall_and_the_swarm_goes_there_together():
    floor = floor_with(6, 8, [(4.4, 0, 4.5, 6.5)])
    near_side = (np.mgrid[0.3:4.2:0.3, 0.3:5:0.3].reshape(2, -1).T @ (1, 1j)).astype(complex)
    near_side = np.append(near_side, np.arange(0.3, 3, 0.3) + 6.5j)
    tour = first_tour(sensors_at(2, 2), floor, near_side)
    assert tour.covered < 0.85
    assert tour.leg.goal.real > 4
    assert not tour.leg.lanes


def test_a_leg_ends_when_a_lidar_shows_a_wall_across_its_lanes():
    sensors, terms = sensors_at(3, 10), terms_of(HALL, None)
    tour = first_tour(sensors)
    post, wall = np.array([12 + 10j]), 12 + 1j * np.arange(0, 20, 0.05)
    for seen, goes_on in ((post, True), (wall, False)):
        after = touring.tour(tour, Outlook.FLAT, sensors.spots, sensors, terms, Remit(seen=seen))
        assert (after.leg == tour.leg) == goes_on


def test_a_tour_ends_although_the_swarm_can_get_nowhere():
    sensors, tried = sensors_at(2, 2), []
    floor = floor_with(9, 5)
    while not (tour := first_tour(sensors, floor, tried=tried)).done:
        tried.append(tour.leg.goal)
        assert len(tried) < 60
    assert tour.covered < 0.7


def test_a_smeared_scan_closes_no_door_that_the_robot_came_through_but_a_near_one_does():
    footsteps, door = Footsteps(0.15, 0.2), np.array([1 + 0j, 1 + 1j])
    for x in np.arange(0, 4, 0.3):
        footsteps.sift(complex(x), door[1:])
    assert footsteps.sift(4 + 0j, door).tolist() == [1 + 1j]
    assert len(footsteps.sift(1.5 + 0j, door)) == 2


def plans(field, place, seconds, noise=1.0, last=None, **remit):
    """Six sensors that have swept the ground round a place stay there. Each plan, in turn."""
    random, terms = np.random.default_rng(0), terms_of(HALL, None)
    swept = np.add(random.uniform(-6, 6, (300, 2)), place)
    stay = np.add(random.uniform(-1.5, 1.5, (6 * seconds, 2)), place)
    places = np.vstack([swept, stay])
    values = field(places @ (1, 1j)) + random.normal(0, noise, len(places))
    number = np.arange(len(places))
    samples = Samples(number % 6, number // 6 * 1.0, places, values[:, None], np.ones(len(places)))
    for time in range(50, 50 + seconds, 3):
        known = samples.where(samples.time <= time)
        yield (last := revise(last, known, sensors_at(*place, time), terms, Remit(**remit)))


def hill(at, height, width=2.0):
    return lambda places: height * np.exp(-(np.abs(places - at) ** 2) / (2 * width**2))


def test_a_sharp_top_is_claimed_at_once():
    assert list(plans(hill(10 + 10j, 12), (10, 10), 12))[-1].finding


def test_a_gentle_top_is_set_aside_while_ground_is_left_and_returned_to_after():
    made = list(plans(hill(10 + 10j, 4, 3), (10, 10), 36))
    tour = made[-1].tour
    assert not any(plan.finding for plan in made)
    assert tour.leg
    assert abs(tour.aside - (10 + 10j)) < 1.5
    over = made[-1]._replace(tour=tour._replace(leg=None, done=True))
    assert next(plans(hill(10 + 10j, 4, 3), (22, 10), 3, last=over)).goal == tour.aside


@pytest.mark.parametrize("height", [0, 8])
def test_beside_a_kept_finding_only_another_hill_is_a_lead(height):
    def field(places):
        return hill(6 + 10j, 40, 2.5)(places) + hill(13 + 10j, height, 1.3)(places)

    plan = list(plans(field, (11.5, 10), 9, noise=0.2, kept=[Finding(6, 10, 0.3)]))[-1]
    assert (plan.outlook is not Outlook.FLAT) == bool(height)
    assert not height or abs(plan.center - (13 + 10j)) < 1


def test_a_finding_is_not_examined_from_far_away():
    found = list(plans(hill(10 + 10j, 12), (10, 10), 12))[-1]
    later = list(plans(hill(10 + 10j, 12), (24, 10), 9, last=found._replace(time=0.0)))
    assert {plan.finding for plan in later} == {found.finding}


@pytest.mark.parametrize(
    ("speed", "driven", "goes_on"), [(0.2, 20, True), (0, 0, True), (0, 20, False)]
)
def test_a_line_that_is_driven_and_gets_nowhere_goes_on_together(speed, driven, goes_on):
    sensors, terms, remit = sensors_at(5, 10, 20), terms_of(HALL, None), Remit(driven=driven)
    time, sensor = np.divmod(np.arange(120), 6)
    places = sensors.places[sensor] - np.outer(20 - time, (speed, 0))
    samples = Samples(sensor, time + 1.0, places, np.zeros((120, 1)), np.ones(120))
    before = first_tour(sensors)
    sensors = sensors._replace(stuck=touring.is_stuck(samples, sensors, terms, remit))
    after = touring.tour(before, Outlook.FLAT, sensors.spots, sensors, terms, remit)
    assert (after.leg == before.leg) == bool(after.leg.lanes) == goes_on
