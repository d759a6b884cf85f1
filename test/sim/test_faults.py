import numpy as np
import pytest
from bench.storm import STORM_BEGINS, Storm, weather

from coop_direction.sim.loop import Loop
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario


@pytest.mark.parametrize(
    "seed", [0, 1, 2, 3, *(pytest.param(s, marks=pytest.mark.slow) for s in range(4, 8))]
)
def test_the_agents_recover_from_a_storm(seed):
    assert weather(Storm(seed)) == []


def test_a_storm_replays_from_its_seed():
    first, second = Storm(3), Storm(3)
    for _ in range(120):
        first.step()
        second.step()
    assert first.log == second.log != []
    assert np.array_equal(first.observed().estimates, second.observed().estimates, equal_nan=True)


def test_a_swarm_whose_radio_never_comes_back_is_reported():
    class Endless(Storm):
        def carry(self, *message):
            if self.world.time < STORM_BEGINS:
                super().carry(*message)

    assert any("ends with" in failure for failure in weather(Endless(0)))


@pytest.mark.parametrize("back", [14, 24])
def test_the_swarm_follows_a_turn_that_its_only_sensor_missed_by_restarting_out_of_touch(back):
    class Outage(Loop):
        def carry(self, sender, receiver, *message):
            if not (10 <= self.world.time < back and 0 in (sender, receiver)):
                super().carry(sender, receiver, *message)

    keys = {"robots": 8, "sensors": "0", "measure_prob": 0.5, "noise": 0.2, "duration": back + 6}
    loop = Outage(Roster(Scenario(still=True, turn_at=11, turn_by=90, **keys)))
    while loop.world.time < 11:
        loop.step()
    loop.boot(0)
    assert np.abs(loop.run().estimates - [0, 1]).max() < 0.3
