import numpy as np
import pytest
from pilot_swarm import Swarm, grid
from scipy.sparse.csgraph import connected_components

from coop_direction.motion.states import State


def parts(swarm):
    alive = [index for index in range(len(swarm.pilots)) if index not in swarm.dead]
    return connected_components(swarm.distances()[-1][alive][:, alive] <= 3.0)[0]


@pytest.mark.parametrize(("base", "loss"), [("holonomic", 0.3), ("differential", 0.0)])
def test_two_parts_that_pull_apart_find_each_other_when_their_link_dies(base, loss):
    swarm = Swarm(grid(5, 1, 2.6), base=base, loss=loss, max_speed=0.5)
    apart = [(-1, 0), (-1, 0), None, (1, 0), (1, 0)]
    swarm.run(3, apart).dead.add(2)
    assert parts(swarm.run(3.5, apart)) == 2
    assert swarm.pilots[1].state is State.REJOINING
    assert parts(swarm.run(12, apart)) == 1
    assert State.REJOINING not in {pilot.state for pilot in swarm.pilots}
    assert swarm.distances().min() >= 0.3


@pytest.mark.parametrize(("places", "dead"), [(grid(3, 1, 2.0), 0), (grid(2, 2, 1.5), 3)])
def test_a_death_that_splits_nothing_moves_nobody(places, dead):
    swarm = Swarm(places).run(2, None)
    swarm.dead.add(dead)
    assert not np.any(swarm.run(6, None).commands)


def test_a_robot_gives_up_on_partners_that_never_come():
    swarm = Swarm(grid(3, 1, 2.7), max_speed=1.0).run(2, None)
    swarm.dead |= {1, 2}
    assert swarm.run(6, None).pilots[0].state is State.REJOINING
    assert swarm.run(12, None).pilots[0].state is State.LISTENING
