"""The simulated lidar, against beams that are walked step by step."""

import numpy as np
import pytest
from floor_plans import free_places, speckled

from coop_direction.motion.parameters import MotionParameters
from coop_direction.sensing.lidar import Mount
from coop_direction.world.faults import LidarFault
from coop_direction.world.lidar import BEAMS, RANGE_MAX, Lidars, cast


@pytest.mark.parametrize("seed", range(3))
def test_each_beam_ends_at_the_first_wall_or_disc(seed):
    floor, yaw = speckled(seed), 1.0 + seed
    place, *centers = free_places(floor, 8, seed)
    centers, radii = np.array(centers), np.full(7, 0.15)
    steps = np.arange(0, RANGE_MAX, 0.002)
    walked = place + np.exp(1j * (yaw + np.arange(BEAMS) * 2 * np.pi / BEAMS))[:, None] * steps
    spots, free = floor.to_grid(walked), np.pad(floor.free, 40)
    hit = ~free[np.floor(spots.imag).astype(int) + 40, np.floor(spots.real).astype(int) + 40]
    for center in centers:
        hit |= np.abs(walked - center) < 0.15
    expected = np.where(hit.any(axis=1), steps[hit.argmax(axis=1)], np.inf)
    agree = np.isclose(cast(floor, place, yaw, centers, radii), expected, atol=0.0021)
    assert agree.mean() > 0.98  # A step can pass over the very corner of a cell.


def scans_of(poses, turn=0.0, **more):
    """The first robot's scans during a second, with the time at which each came."""
    lidars, poses = Lidars(None, MotionParameters(), [0], **more), np.array(poses, float)
    found = []
    for tick in range(10):
        poses = np.add(poses, (0, 0, 0, turn / 10))
        came = lidars.scans(poses, np.ones(len(poses), bool))
        found += [(tick / 10, scan) for index, scan in came if index == 0]
    return found


def test_only_a_turret_is_seen_and_from_the_lidars_own_mount():
    mount = Mount(-0.04, 0.0, np.pi / 2)
    _, scan = scans_of([(0, 0, 0, 0), (1, 0, 0, np.pi)], mount=mount, turret=0.035)[-1]
    assert np.flatnonzero(scan.ranges < 3).tolist() == [269, 270, 271]
    assert scan.ranges[270] == pytest.approx(1.08 - 0.035, abs=0.03)


def test_what_is_too_near_reads_like_what_is_too_far():
    fault = LidarFault(kind="blind_ring")
    _, scan = scans_of([(0, 0, 0, 0), (0.4, 0, 0, 0)], faults=[(None, fault)])[-1]
    assert (scan.range_min, set(scan.ranges)) == (0.45, {np.inf})


def test_a_scan_is_half_a_sweep_old_and_a_late_one_states_its_true_age():
    assert [scan.age for _, scan in scans_of([(0, 0, 0, 0)])] == pytest.approx([0.1] * 5)
    late = scans_of([(0, 0, 0, 0)], faults=[(0, LidarFault(kind="late", delay=0.6))])
    assert [(at, round(scan.age, 6)) for at, scan in late] == [(0.7, 0.7), (0.9, 0.7)]


def test_a_turn_smears_the_scan():
    """At 1 rad/s, a beam a quarter of the way round is taken 0.05 s before the middle."""
    _, scan = scans_of([(0, 0, 0, -0.9), (0, 1, 0, 0)], turn=1.0)[-1]
    assert np.flatnonzero(scan.ranges < 3).mean() == pytest.approx(90 + np.degrees(0.05), abs=1)
