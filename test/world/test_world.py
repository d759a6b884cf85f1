import math

import numpy as np
import pytest
from scipy.sparse import csgraph, csr_matrix

from coop_direction.errors import InputError
from coop_direction.world import graphs
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario
from coop_direction.world.sensors import CentralServer, SensorBank
from coop_direction.world.spectrum import algebraic_connectivity, laplacian_of


@pytest.mark.parametrize("robots", [2, 40, 400])
def test_a_line_has_its_closed_form_connectivity(robots):
    line = laplacian_of(graphs.named_links("line", robots), np.ones(robots, bool))
    found = algebraic_connectivity(line)
    assert found == pytest.approx(2 - 2 * math.cos(math.pi / robots), rel=1e-8)


def test_an_absent_robot_has_no_links_and_does_not_split_the_swarm():
    positions = np.array([[0, 0, 0], [np.nan] * 3, [1, 0, 0]])
    links = graphs.links_within(positions, 1.0)
    assert links.tolist() == [[0, 2]]
    pair = laplacian_of(links, np.array([True, False, True]))
    assert algebraic_connectivity(pair) == pytest.approx(2)


def test_one_way_links_leave_the_swarm_strongly_connected():
    links = Roster(Scenario(robots=25)).links()
    cut = graphs.one_way_links(25, links, 0.8, seed=1)
    kept = np.array([pair for a, b in links for pair in [(a, b), (b, a)] if pair not in cut])
    reach = csr_matrix((np.ones(len(kept)), kept.T), shape=(25, 25))
    assert len(cut) == round(0.8 * len(links))
    assert csgraph.connected_components(reach, connection="strong")[0] == 1


def test_the_central_error_is_that_of_a_precision_weighted_mean():
    roster = Roster(Scenario(sensors=("0", "1"), sensor_noise=(0.5, 2.0), measure_prob=0.25))
    bank, server = SensorBank(roster, range(500)), CentralServer(roster.noise, 500, 2)
    for _ in range(200):
        server.hear(*bank.read(np.zeros(2)))
    expected = 1 / math.sqrt(200 * 0.25 * (1 / 0.5**2 + 1 / 2.0**2))
    assert server.estimates.std() == pytest.approx(expected, rel=0.08)


def test_a_trial_gets_the_same_readings_alone_and_among_others():
    roster = Roster(Scenario())
    alone, among = SensorBank(roster, [2]), SensorBank(roster, range(4))
    for _ in range(70):
        for one, many in zip(alone.read(np.ones(2)), among.read(np.ones(2)), strict=True):
            assert np.array_equal(one[0], many[2])


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"sensors": "12"}, "sensors: no robot has the id '12'; the ids are 0, 1"),
        ({"sensors": "1,1"}, "listed twice"),
        ({"sensor_noise": "1"}, "1 values for 3 sensors"),
        ({"faults": [{"sensor": "1"}]}, "not one of the sensors"),
        ({"graph": "complete", "robots": 50_000}, "at most 256"),
    ],
)
def test_a_roster_that_cannot_be_is_refused(keys, complaint):
    with pytest.raises(InputError, match=complaint):
        Roster(Scenario.load(keys))


def test_too_many_links_are_refused_before_they_are_listed():
    with pytest.raises(InputError, match="199,990,000 links, and the limit is 2,000,000"):
        Roster(Scenario(robots=20_000, spacing=0.001, still=True))
