import math

import numpy as np
import pytest
from pilot_swarm import Swarm

from coop_direction.errors import InputError
from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.pilot import Pilot
from coop_direction.motion.steering import STOP, Peer, Surroundings
from coop_direction.network.pose import Pose

BASES = pytest.mark.parametrize("base", ["holonomic", "differential"])


def steer(pilot, tick, estimate, peers=(), variance=0.0, yaw=0.0):
    pose = Pose(0.0, 0.0, 0.0, yaw)
    around = Surroundings(tick / 10, pose, 0.0, True, np.array(estimate), variance, peers, None)
    return pilot.steer(around)


def peer_at(x, y, age=0.0):
    other = Pilot(MotionParameters(), "/other")
    return Peer(
        "/other", (x, y, 0.0), age, True, other.decode(other.encode())._replace(parked=False)
    )


def cruise(estimate, peers=(), yaw=0.0, **parameters):
    pilot = Pilot(MotionParameters(drive=True, **parameters), "/r")
    return pilot, [steer(pilot, tick, estimate, peers, yaw=yaw) for tick in range(60)][-1]


@pytest.mark.parametrize(
    ("estimate", "parameters", "command"),
    [
        ([0.4, -0.2], {}, (0.2, -0.1, 0, 0)),
        ([0.01, 0.0], {}, (0.005, 0, 0, 0)),
        ([30.0, 40.0], {}, (0.18, 0.24, 0, 0)),
        ([0.4, -0.2], {"descend": True}, (-0.2, 0.1, 0, 0)),
        ([0.4, 0.0], {"yaw": math.pi / 2}, (0, -0.2, 0, 0)),
        ([0.4], {"dimensions": 1}, (0.2, 0, 0, 0)),
        ([0.2, 0.0, 0.4], {"dimensions": 3}, (0.1, 0, 0.2, 0)),
        ([0.4, 0.0], {"base": "differential"}, (0.2, 0, 0, 0)),
        ([0.4, 0.0], {"peers": [peer_at(1.5, 0), peer_at(-2, 0)]}, (0.2, 0, 0, 0)),
    ],
)
def test_a_free_robot_commands_gain_times_its_estimate(estimate, parameters, command):
    assert cruise(estimate, gain=0.5, **parameters)[1] == pytest.approx(command, abs=1e-12)


def test_plain_motion_has_no_wait_no_ramp_and_no_regard_for_others():
    pilot = Pilot(MotionParameters(drive=True, safety_filter=False, radius=0.1, gain=0.5), "/r")
    assert steer(pilot, 0, [0.5, 0.0], [peer_at(0.05, 0)]) == (0.25, 0, 0, 0)


def test_a_robot_listens_for_neighbours_before_it_first_moves():
    swarm = Swarm([(0, 0)]).run(2, (1, 0))
    moving = np.flatnonzero(np.abs(swarm.commands).sum(axis=(1, 2)))
    assert moving[0] / 10 == pytest.approx(swarm.limits[0].discovery_time, abs=0.11)


@BASES
def test_commands_keep_to_the_limits_as_the_estimate_jumps_about(base):
    limits = {"max_speed": 0.8, "max_acceleration": 0.5, "max_turn_rate": 1.2}
    swarm = Swarm([(0, 0)], base=base, max_turn_acceleration=2, wheel_separation=0.25, **limits)
    for _ in range(12):
        swarm.run(3, tuple(swarm.random.normal(size=2) * 5))
    commands = np.array(swarm.commands)[:, 0]
    outer_wheel = np.linalg.norm(commands[:, :3], axis=1) + np.abs(commands[:, 3]) * 0.25 / 2
    assert outer_wheel.max() == pytest.approx(0.8)
    assert np.linalg.norm(np.diff(commands[:, :3], axis=0), axis=1).max() == pytest.approx(0.05)
    assert np.abs(commands[:, 3]).max() <= 1.2
    if base == "differential":
        assert np.abs(np.diff(commands[:, 3])).max() == pytest.approx(0.2)
        assert not commands[:, 1:3].any()
        assert commands[:, 0].min() >= 0


def test_a_differential_base_turns_round_and_follows_the_estimate():
    swarm = Swarm([(0, 0)], base="differential", gain=0.5)
    swarm.poses[0, 3] = 0.0
    swarm.run(8, (-0.4, 0))
    assert np.diff(swarm.history[-2:], axis=0)[0, 0, :2] == pytest.approx((-0.02, 0), abs=1e-6)


def test_the_ramp_starts_again_after_a_halt():
    swarm = Swarm([(0, 0)]).run(2, (1, 0))
    swarm.disabled = {0}
    swarm.run(0.1, (1, 0)).disabled.clear()
    swarm.run(0.1, (1, 0))
    assert np.linalg.norm(swarm.commands[-3:], axis=(1, 2)) == pytest.approx([0.3, 0, 0.1])


def test_robots_with_no_estimate_stand_still():
    swarm = Swarm([(0, 0), (0.4, 0), (3.35, 0)]).run(5, None)
    assert not np.any(swarm.commands)


def test_an_older_state_leaves_less_room():
    speeds = [cruise([1.0, 0.0], [peer_at(0.6, 0, age)])[1].x for age in (0.0, 0.2, 0.9)]
    assert speeds[0] > speeds[1] > 0
    assert speeds[2] == 0


def test_a_robot_stops_at_once_for_one_that_appears_right_in_front():
    pilot, command = cruise([2.0, 0.0], max_speed=1.0)
    assert command.x == 1.0
    assert steer(pilot, 60, [2.0, 0.0], [peer_at(0.4, 0)]) == STOP


def test_robots_that_claim_one_spot_stop_and_say_so():
    pilot, command = cruise([1.0, 0.0], [peer_at(0.0, 0.0)])
    assert command == STOP
    assert pilot.status()["warning"] == "too close to /other"


def test_a_robot_that_is_hemmed_in_stands_still():
    ring = [peer_at(0.32 * math.cos(a), 0.32 * math.sin(a)) for a in (0, 2, 4)]
    assert cruise([1.0, 0.0], ring)[1] == STOP


def test_low_connectivity_slows_only_a_robot_with_a_taut_link():
    def pace(pitch, connectivity):
        swarm = Swarm([(0, 0), (0, pitch)])
        swarm.connectivity = connectivity
        return np.linalg.norm(swarm.run(1.5, (1, 0)).commands[-1][0])

    assert pace(2.8, 0.01) == pytest.approx(0.15, rel=0.05)
    assert pace(2.8, 2.0) > 0.28
    assert pace(1.5, 0.01) == pytest.approx(0.3)


def test_the_defaults_accept_a_radius_of_one_metre_and_the_swarm_can_cruise():
    swarm = Swarm([(0, 0), (0.6, 0), (0, 0.6), (0.6, 0.6)], radius=1.0).run(11, (1, 0))
    assert swarm.places.mean(axis=0)[0] > 2.7


def test_a_radius_too_small_to_stop_in_is_refused_only_for_a_robot_that_drives():
    # 0.3 + 4 x 0.02, and for each robot 1 m/s x (0.5 + 0.1 + 0.2) s and 0.5 m of braking.
    with pytest.raises(InputError, match=r"radius must be at least 2\.98 m, not 2\.9"):
        MotionParameters(drive=True, max_speed=1.0, radius=2.9)
    assert MotionParameters(drive=True, max_speed=1.0, radius=2.98).drive
    assert not MotionParameters(max_speed=1.0, radius=0.1).drive


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"obstacles": [1, 2]}, "obstacles must be triples"),
        ({"obstacles": [1, 2, -1]}, "obstacles must be triples"),
        ({"obstacles": [1] * 3003}, "at most 1000"),
        ({"arena": [0, 10, 0, 10]}, "arena must be x min, y min, x max, y max"),
        ({"arena": [0, 0, 9, 9], "safety_filter": False}, "need safety_filter"),
        ({"formation": "file"}, "formation_file together"),
        ({"formation_members": ["/a", "/a"]}, "twice"),
        ({"drive": True, "dimensions": 4}, "dimensions of 1 to 3"),
    ],
)
def test_wrong_parameters_are_refused_by_name(parameters, message):
    with pytest.raises(InputError, match=message):
        MotionParameters(**parameters)
