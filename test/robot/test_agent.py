import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coop_direction.motion.steering import STOP
from coop_direction.network.messages import encode_beacon
from coop_direction.network.parameters import MAX_NEIGHBORS
from coop_direction.network.pose import Pose
from coop_direction.network.wire import MAX_BYTES, Kind, Sender
from coop_direction.robot.agent import MAX_READINGS, RobotAgent
from coop_direction.robot.parameters import RobotParameters


def test_a_robot_says_which_position_it_waits_for():
    agent = RobotAgent(RobotParameters(drive=True, position_source="pose"), "/a", 1)
    assert agent.status(0.0).warning == "no position yet: waiting for pose"
    agent.sense_pose(0.0, Pose(0, 0, 0, 0))
    agent.tick(0.5)  # as when simulated time begins with a step
    status = agent.status(0.5)
    assert status.state == "position_in_doubt"
    assert status.warning == "no position within position_timeout: waiting for pose"


class Pair:
    """Robot /a at the origin hears /b, which senses."""

    def __init__(self, **parameters):
        self.a, self.b = (
            RobotAgent(RobotParameters(**parameters), name, boot)
            for boot, name in enumerate(["/a", "/b"])
        )
        self.now = self.north = 0.0

    def run(self, seconds, apart, heard=True):
        for _ in range(round(10 * seconds)):
            self.now += 0.1
            self.a.sense_pose(self.now, Pose(0, 0, 0, 0))
            self.b.sense_pose(self.now, Pose(apart, self.north, 0, 0))
            self.b.sense_gradient([0.0, 1.0])
            self.said = {agent: agent.tick(self.now) for agent in (self.a, self.b)}
            self.north += 0.1 * (self.said[self.b].command or STOP).y
            for speaker, listener in [(self.a, self.b), (self.b, self.a)] * heard:
                output = self.said[speaker]
                listener.hear_state(self.now, speaker.name, output.state)
                if output.beacon:
                    listener.hear_beacon(self.now, output.beacon)
        return self.a.subscriptions, " ".join(self.a.status(self.now).neighbors)


def test_a_link_ends_at_the_radius_and_the_subscription_a_little_outside_it():
    pair = Pair(radius=10)
    assert pair.run(2, apart=10.1) == (set(), "")
    assert pair.a.belief is None
    assert pair.run(2, apart=10.0) == ({"/b"}, "/b")
    assert pair.a.belief.estimate == pytest.approx([0, 1])
    assert pair.run(2, apart=10.5) == ({"/b"}, "")
    assert pair.run(0.3, apart=11.1) == (set(), "")


def test_a_silent_robot_soon_stops_being_a_neighbour_and_is_at_last_forgotten():
    pair = Pair()
    pair.run(2, apart=1)
    assert pair.run(1.5, apart=1, heard=False) == ({"/b"}, "")
    assert pair.run(30, apart=1, heard=False) == (set(), "")


def test_an_overtaken_state_does_not_replace_a_newer_one():
    pair = Pair()
    pair.run(1, apart=1)
    pair.run(0.1, apart=50, heard=False)
    late = pair.said[pair.b].state
    pair.run(0.1, apart=1)
    pair.a.hear_state(pair.now, "/b", late)
    assert pair.run(0.1, apart=1, heard=False) == ({"/b"}, "/b")


def test_a_pose_stamped_just_after_the_tick_began_is_accepted_by_neighbours():
    pair = Pair()
    pair.run(1, apart=1)
    pair.b.sense_pose(pair.now + 0.001, Pose(1, 0, 0, 0))
    pair.a.hear_state(pair.now, "/b", pair.b.tick(pair.now).state)
    assert not pair.a.gate.dropped


def test_the_command_is_gain_times_the_estimate_within_the_limit_and_zero_on_a_stale_pose():
    for gain, speed in [(0.1, 0.1), (5, 0.25)]:
        pair = Pair(drive=True, gain=gain, max_speed=0.25)
        pair.run(4, apart=100)
        assert pair.said[pair.b].command == pytest.approx((0, speed, 0, 0))
        assert pair.b.tick(pair.now + 0.4).command == STOP


def test_a_crowd_of_beacons_leaves_the_nearest_robots_subscribed():
    agent = RobotAgent(RobotParameters(radius=1000), "/a", 0)
    agent.sense_pose(0, Pose(0, 0, 0, 0))
    for distance in range(1000, 0, -1):
        body = encode_beacon((distance, 0, 0), 1000)
        agent.hear_beacon(0, Sender(f"/r{distance}", "swarm", 1).pack(Kind.BEACON, body))
    assert len(agent.subscriptions) == MAX_NEIGHBORS
    assert {f"/r{distance}" for distance in range(1, 200)} <= agent.subscriptions


def test_readings_past_the_limit_of_a_tick_are_dropped_and_counted():
    agent = RobotAgent(RobotParameters(), "/a", 0)
    for _ in range(MAX_READINGS + 3):
        agent.sense_gradient([1, 0])
    assert agent.gate.dropped == {"too_fast": 3}


EDITS = st.lists(st.tuples(st.integers(0, MAX_BYTES), st.binary(max_size=8), st.integers(0, 8)))


@pytest.mark.parametrize("update", ["decaying", "fusion"])
@given(edits=EDITS)
def test_no_mangled_message_stops_a_robot_or_makes_its_output_non_finite(update, edits):
    pair = Pair(update=update, drive=True)
    pair.run(1.1, apart=1)
    sent = pair.said[pair.b]
    for place, new, length in edits:
        pair.run(0.1, apart=1, heard=False)
        for payload in filter(None, (pair.said[pair.b].state, sent.beacon)):
            at = place % len(payload)
            mangled = payload[:at] + new + payload[at + (length or len(new)) :]
            pair.a.hear_state(pair.now, "/b", mangled)
            pair.a.hear_beacon(pair.now, mangled)
    pair.run(0.2, apart=1, heard=False)
    output = pair.said[pair.a]
    assert np.isfinite([*output.belief.estimate, output.belief.variance]).all()
    assert math.hypot(*output.command[:3]) <= pair.a.parameters.max_speed + 1e-9
    assert len(output.state) <= MAX_BYTES
