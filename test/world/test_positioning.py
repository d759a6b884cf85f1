import math

import numpy as np
import pytest

from coop_direction.errors import InputError
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario
from coop_direction.world.world import World


def reported(**keys):
    """One robot from (1, 2): a second along x, then a second along y, then a turn."""
    world = World(Roster(Scenario.load({"robots": 1, "center": [1, 2], **keys})))
    for command in [(0.2, 0, 0, 0)] * 10 + [(0, 0.1, 0, 0)] * 10 + [(0, 0, 0, 1.0)] * 5:
        world.advance(np.array([command]))
    return world.positioning.poses[0, [0, 1, 3]].tolist()


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ({"kind": "frozen"}, [1.2, 2, 0]),
        ({"kind": "reset"}, [0, 0.1, 0.5]),
        ({"kind": "jump", "by": [3, -1]}, [4.2, 1.1, 0.5]),
        ({"kind": "mirrored"}, [1.2, 1.9, -0.5]),
        ({"kind": "reset", "end": 2}, [1.2, 2.1, 0.5]),
    ],
)
def test_a_fault_changes_what_the_robot_is_told(fault, expected):
    assert reported(position_faults=[{"robot": 0, "start": 1, **fault}]) == pytest.approx(expected)


def test_slip_a_current_and_slow_or_noisy_positions():
    assert reported(wheel_slip=0.5) == pytest.approx([1.1, 2.05, 0.25])
    assert reported(current=[0, -0.1]) == pytest.approx([1.2, 1.85, 0.5])
    assert reported(position_rate=1) == pytest.approx([1.2, 2.1, 0])
    misses = [math.dist(reported(position_noise=0.1, seed=s)[:2], (1.2, 2.1)) for s in range(20)]
    assert np.mean(np.square(misses)) == pytest.approx(2 * 0.1**2, rel=0.5)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"robot": 7}, "position_faults: no robot has the id '7'"),
        ({"robot": 0, "kind": "jump"}, "by: .x, y. together"),
        ({"robot": 0, "start": 3, "end": 2}, "end must be after start"),
    ],
)
def test_a_bad_fault_is_refused(fault, words):
    with pytest.raises(InputError, match=words):
        reported(position_faults=[fault])
