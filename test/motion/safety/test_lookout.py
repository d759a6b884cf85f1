import numpy as np
import pytest

from coop_direction.motion.safety.lookout import lead, reach
from coop_direction.motion.share import MotionShare


def places(share, ticks, pushes, halts_at):
    """Where robots get that accelerate as hard as they may, may halt once, and then brake."""
    step, most = share.max_acceleration / 10, share.max_speed
    velocity, visited = np.full(len(pushes), complex(*share.velocity[:2])), [0 * pushes]
    for tick in range(ticks):
        velocity = np.where(tick == halts_at, 0, velocity + step * pushes * (tick > 0))
        velocity *= most / np.maximum(abs(velocity), most)
        visited.append(visited[-1] + velocity / 10)
    while velocity.any():
        speed = abs(velocity)
        velocity *= np.maximum(speed - step, 0) / np.maximum(speed, step)
        visited.append(visited[-1] + velocity / 10)
    return np.array(visited)


@pytest.mark.parametrize("acceleration", [0.3, 1.0, 3.0])
@pytest.mark.parametrize("speed", [0.2, 0.6, 1.0])
@pytest.mark.parametrize("ticks", [1, 3, 8])
def test_the_ball_round_a_moving_neighbour_holds_all_that_it_can_reach(acceleration, speed, ticks):
    share = MotionShare((speed, 0.0, 0.0), 1.0, acceleration, 0.1, 0.0, 0.3, 3.0)
    age = (ticks - 1) / 10
    ahead, radius = lead(share, age, reach(share, age))
    angles, halts_at = np.meshgrid(np.linspace(0, np.pi, 25), range(ticks + 1))
    visited = places(share, ticks, np.exp(1j * angles.ravel()), halts_at.ravel())
    assert abs(visited - ahead).max() <= radius + 1e-9
    assert radius <= reach(share, age)
