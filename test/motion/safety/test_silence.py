import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pilot_swarm import Swarm, grid

from coop_direction.motion import share
from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.safety.silence import MAX_REMEMBERED, SilentRobots
from coop_direction.motion.steering import Peer
from coop_direction.network.wire import WireError

BRISK = {"max_speed": 0.7, "max_acceleration": 1.5, "radius": 2.5, "gain": 1.0}
EAST = (1.0, 0.0)
PLAIN = share.MotionShare((0.5, 0.0, 0.0), 1.0, 2.0, 0.25, 0.125, 0.5, 3.0)


def silent_counts(swarm):
    return [int(pilot.status()["silent_robots"]) for pilot in swarm.pilots]


@pytest.mark.parametrize("base", ["holonomic", "differential"])
@pytest.mark.parametrize("loss", [0.0, 0.3])
def test_the_swarm_goes_round_a_robot_that_dies_in_its_path(base, loss):
    swarm = Swarm(grid(3, 3, 1.4), base=base, loss=loss, **BRISK).run(4, EAST)
    swarm.dead = {5}
    swarm.run(20, EAST)
    assert swarm.distances().min() >= 0.3
    assert np.delete(swarm.places[:, 0], 5).min() > swarm.places[5, 0] + 2
    assert swarm.always_connected()


def test_a_robot_that_never_heard_the_dead_one_goes_round_it_too():
    swarm = Swarm(grid(4, 1, 1.8), **BRISK).run(2, None)
    swarm.dead = {3}
    swarm.run(20, EAST)
    assert silent_counts(swarm)[:3] == [1, 1, 1]
    assert swarm.distances()[:, 0, 3].min() >= 0.3
    assert swarm.places[0, 0] > 7


def test_a_short_silence_does_not_release_the_link():
    swarm = Swarm([(0, 0), (1, 0)], **BRISK).run(4, [None, EAST])
    swarm.mute = {0}
    swarm.run(2.5, [None, EAST]).mute.clear()
    assert swarm.run(2, [None, EAST]).always_connected()


def test_everyone_forgets_a_silent_robot_once_it_is_heard_again():
    swarm = Swarm(grid(5, 1, 1.8), loss=0.3, **BRISK).run(3, None)
    swarm.mute = {4}
    assert silent_counts(swarm.run(6, None)) == [1, 1, 1, 1, 0]
    swarm.mute = set()
    assert silent_counts(swarm.run(4, None)) == [0] * 5
    swarm.run(6, None)
    assert not any(pilot.decode(pilot.encode()).notices for pilot in swarm.pilots)


def test_a_robot_that_drives_out_of_range_is_no_obstacle():
    swarm = Swarm([(0, 0), (1, 0)], keep_connected=False, **BRISK).run(10, [None, EAST])
    assert silent_counts(swarm) == [0, 0]


def test_a_peer_whose_position_goes_stale_becomes_an_obstacle_where_it_may_be():
    silent = SilentRobots(MotionParameters(), "/r")
    for tick in range(35):
        halted = PLAIN if tick < 3 else PLAIN._replace(velocity=(0.0, 0.0, 0.0))
        peers = silent.update(
            tick / 10, (0, 0, 0), [Peer("/p", (1, 0, 0), tick / 10, True, halted)]
        )
    ((start, run, _, _),) = silent.resting
    assert peers == []
    assert (start, run) == ((1, 0, 0), (0.5625, 0, 0))  # a second at 0.5 m/s, and braking


def test_a_peer_that_lost_its_position_before_it_was_met_is_an_obstacle():
    silent = SilentRobots(MotionParameters(), "/r")
    halted = PLAIN._replace(velocity=(0.0, 0.0, 0.0))
    silent.update(0.0, (0, 0, 0), [Peer("/p", (1, 0, 0), 60.0, False, halted)])
    assert [resting.start for resting in silent.resting] == [(1, 0, 0)]


def test_a_peer_cannot_make_a_robot_remember_without_bound():
    silent = SilentRobots(MotionParameters(), "/r")
    for tick in range(200):
        notices = tuple(
            share.Notice(3 * tick + i, (tick, i, 0), (1e9, 0, 0), 1e9, 5.0) for i in range(3)
        )
        peer = Peer("/p", (1, 0, 0), 0.0, True, PLAIN._replace(notices=notices))
        silent.update(tick / 10, (0, 0, 0), [peer])
    assert len(silent.resting) == MAX_REMEMBERED
    assert max(max(*run, spread) for _, run, spread, _ in silent.resting) == pytest.approx(3.0)
    told = {notice.tag for _ in range(20) for notice in silent.notices(20, (0, 0, 0))}
    assert told == set(range(36))  # those within four radii, each in its turn


def test_the_fullest_share_survives_the_wire_within_its_budget():
    notices = tuple(
        share.Notice(2**32 - 1, (5e6 + 0.001, -1.0, 2.0), (1, 2, 3), 0.5, 3.0) for _ in range(2)
    )
    full = PLAIN._replace(
        parked=True,
        stalled=True,
        partners=tuple(range(2**16 - share.MAX_PARTNERS, 2**16)),
        anchor=(1, 2, 3),
        tow=share.Tow(7, 1.5),
        notices=notices,
    )
    assert share.decode(share.encode(full)) == full
    assert len(share.encode(full)) <= 162


@pytest.mark.parametrize(
    "body",
    [
        b"",
        share.encode(PLAIN) + b"x",
        share.encode(PLAIN)[:-1] + b"\x09" + bytes(18),
        share.encode(PLAIN._replace(max_acceleration=0.0)),
        share.encode(PLAIN._replace(position_error=-1.0)),
        share.encode(PLAIN._replace(velocity=(float("nan"), 0, 0))),
        share.encode(PLAIN._replace(notices=(share.Notice(1, (0, 0, 0), (0, 0, 0), 1.0, -5.0),))),
        share.encode(
            PLAIN._replace(notices=(share.Notice(1, (0, 0, 0), (0, 0, 0), 1.0, 5.0),) * 3)
        ),
    ],
)
def test_a_bad_share_is_refused(body):
    with pytest.raises(WireError):
        share.decode(body)


@given(st.integers(0, 15), st.lists(st.floats(0, 1e9, width=32), min_size=9, max_size=9))
def test_any_share_that_decodes_leaves_the_command_within_the_limits(flags, numbers):
    body = struct.pack("<B9f", flags, *numbers[:4], max(numbers[4], 1e-30), *numbers[5:]) + b"\0"
    body += struct.pack("<3f", *numbers[:3]) * (flags >= 8)
    swarm = Swarm([(0, 0), (1, 0)], formation="line")
    swarm.pilots[1].encode = lambda: body
    assert np.linalg.norm(np.array(swarm.run(1.5, EAST).commands)[:, 0], axis=1).max() < 0.3001
