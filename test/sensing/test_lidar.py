"""Scans as real lidars give them."""

import math

import numpy as np
import pytest

from coop_direction.network.pose import Pose
from coop_direction.sensing.lidar import Fault, Lidar, Mount, Scan, mount_from

QUARTER = math.pi / 2


def scan(*ranges, **more):
    return Scan(np.array(ranges, float), 0.0, QUARTER, 0.1, 4.0)._replace(**more)


def points(given, yaw=0.0, own_body=0.0):
    lidar = Lidar(0.5, own_body, 0.15)
    lidar.locate(0.0, Pose(10.0, 20.0, 0.0, yaw))
    assert lidar.hear(0.0, given)
    return (lidar.sweep.points - (10 + 20j)).tolist()


def test_zero_nan_and_infinity_are_no_return_but_minus_infinity_is_too_near():
    assert points(scan(0.0, math.nan, math.inf, 4.5, 0.05, -1.0)) == []
    assert points(scan(-math.inf, 2.0)) == pytest.approx([0.1, 2j])


def test_the_mount_and_the_heading_turn_the_points():
    assert points(scan(1, 2, mount=Mount(0.1, 0, QUARTER)), QUARTER) == pytest.approx(
        [-1 + 0.1j, -1.9j]
    )
    rolled = mount_from(0.0, 0.0, (1.0, 0.0, 0.0, 0.0))
    assert points(scan(1, 2, mount=rolled)) == pytest.approx([1, -2j])


def test_with_an_unknown_mount_the_nearest_return_is_on_every_side():
    ring = points(scan(3, 1, mount=None))
    assert np.abs(ring) == pytest.approx(0.85)
    assert np.diff(np.sort(np.angle(ring))).max() < 0.2


def test_the_robots_own_posts_are_left_out_only_when_asked():
    assert len(points(scan(0.12, 1))) == 2
    assert points(scan(0.12, 1), own_body=0.14) == pytest.approx([1j])


def test_a_late_scan_is_placed_where_the_robot_was():
    lidar = Lidar(0.5, 0.0, 0.15)
    for time, yaw in ((0.0, 0.0), (0.1, 3.0), (0.3, -3.0), (0.4, -2.0)):
        lidar.locate(time, Pose(time, 0.0, 0.0, yaw))
    lidar.hear(0.4, scan(1, age=0.2))
    assert lidar.sweep.points.tolist() == pytest.approx([-0.8])


@pytest.mark.parametrize(
    "bad",
    [scan(), scan(1, angle_min=math.nan), scan(1, 2, angle_increment=0), scan(1, range_max=0)],
)
def test_only_a_lidar_that_has_spoken_can_cease_and_malformed_scans_do_not_revive_it(bad):
    lidar = Lidar(0.5, 0.0, 0.15)
    lidar.locate(0.0, Pose(0.0, 0.0, 0.0, 0.0))
    assert not lidar.fault(100.0)
    assert not lidar.hear(100.0, bad)
    assert lidar.fault(100.0) is Fault.CEASED
    assert lidar.hear(101.0, scan(1))
    lidar.hear(101.4, bad)
    assert (lidar.fault(101.4), lidar.fault(101.6)) == (None, Fault.CEASED)


def ring(*spans, least=0.12, background=3.0, beams=360):
    """Each span is its first beam, its last and its range. Beams are a degree apart."""
    ranges = np.full(beams, background)
    for first, last, distance in spans:
        ranges[np.arange(first, last + 1)] = distance
    return Scan(ranges, 0.0, math.tau / 360, least, 3.5)


def after(*views, movers=(), **limits):
    """A lidar that has had each scan, five a second, at its place along x."""
    lidar = Lidar(0.7, 0.0, 0.15, **limits)
    for index, (x, given) in enumerate(views):
        lidar.locate(index / 5, Pose(x, 0.0, 0.0, 0.0))
        lidar.hear(index / 5, given, movers)
    return lidar


@pytest.mark.parametrize("too_near", [math.inf, math.nan, 0.0, -math.inf])
def test_what_enters_the_blind_ring_is_remembered_until_beams_pass_it(too_near):
    views = [(0.0, ring((-5, 5, 0.5), least=0.45)), (0.2, ring((-8, 8, too_near), least=0.45))]
    assert np.abs(after(*views).sweep.remembered - 0.5).max() < 0.05
    assert not len(after(*views, (0.2, ring(least=0.45))).sweep.remembered)


def test_a_neighbour_that_enters_the_blind_ring_is_not_remembered_but_the_wall_beside_it_is():
    seen = ring((-3, 3, 0.5), (20, 70, 0.5), least=0.45)
    blind = ring((-9, 90, math.inf), least=0.45)
    remembered = after((0.0, seen), (0.2, blind), movers=[(0.55, 0.4)]).sweep.remembered
    assert 0.15 < remembered.imag.min() < 0.2


def test_what_leaves_a_narrow_field_of_view_is_remembered():
    lidar = after((0.0, ring((50, 55, 0.5), beams=60)), (0.3, ring(beams=60)))
    assert np.abs(lidar.sweep.remembered - (0.3 + 0.4j)).min() < 0.03


def test_what_was_seen_moves_with_a_correction_of_the_position():
    lidar = after((0.0, ring((-5, 5, 0.5))), speed=0.2, error=0.05)
    lidar.locate(0.1, Pose(0.0, 2.0, 0.0, 0.0))
    assert np.abs(lidar.sweep.points - (0.5 + 2j)).min() < 0.09


def test_a_blank_scan_is_a_fault_only_where_something_should_be_in_view():
    def fault(distance):
        blank = [(0.0, ring(background=math.inf))] * 5
        return after((0.0, ring((0, 2, distance), background=math.inf)), *blank).fault(1.0)

    assert (fault(1.5), fault(3.3)) == (Fault.BLANK, None)


def test_a_walker_who_leaves_a_narrow_field_of_view_leaves_no_fault_behind():
    def fault(first):
        walker = ring((first, first + 3, 1.5), background=math.inf, beams=60)
        return after((0.0, walker), *[(0.0, ring(background=math.inf, beams=60))] * 5).fault(1.0)

    assert (fault(28), fault(56)) == (Fault.BLANK, None)


def test_a_blank_scan_clears_nothing_that_is_near():
    lidar = after((0.0, ring((0, 4, 0.3), background=0.0)), (0.0, ring(background=0.0)))
    assert np.abs(lidar.sweep.remembered) == pytest.approx([0.3] * 5)


def test_a_lone_return_counts_from_its_third_scan_in_one_place():
    def nearest(*beams):
        return np.abs(after(*[(0.0, ring((b, b, 0.5))) for b in beams]).sweep.points).min()

    assert nearest(10, 100, 200, 300) == nearest(10, 10) == pytest.approx(3.0)
    assert nearest(10, 11, 10) == pytest.approx(0.5)


def test_a_narrow_thing_may_be_a_robot_but_not_a_wall_with_a_lost_beam():
    turret, wall = (-2, 2, 0.965), (60, 120, 0.5)
    sweep = after((0.0, ring(turret, wall, (70, 70, 0.0), (80, 80, 0.0)))).sweep
    assert sweep.bodies.tolist() == pytest.approx([1.0], abs=0.01)


def test_a_post_that_moves_with_the_robot_stops_it_and_the_warning_says_what_to_set():
    standing = after(*[(0.0, ring((178, 182, 0.14)))] * 12)
    assert standing.fault(2.2) is None
    assert "set scan_ignore to 0.17" in standing.warning(2.2)
    fleeing = after(*[(0.04 * step, ring((178, 182, 0.14))) for step in range(12)])
    assert fleeing.fault(2.2) is Fault.OWN_BODY
