"""Links that change faster than rows can spread."""

import numpy as np
from eigen_swarm import EigenSwarm, line, scattered

BUDGET = 3500


def milling(seconds, shielded=(), placed=True, standing=()):
    """A crowd that mills and spreads, too fast for its budget. Gives it, and its errors of λ₂."""
    random, errors = np.random.default_rng(1), []
    homes, phases = scattered(30) - 2.5, random.uniform(0, 7, 30)
    turns = random.choice([-1, 1], 30) * random.uniform(0.8, 1.2, 30)
    swarm = EigenSwarm(30, [], byte_budget=BUDGET, weighted_limit=0)
    for tick in range(10 * seconds):
        angles = phases + turns * tick / 10
        circles = 0.2 * np.column_stack([np.cos(angles), np.sin(angles)])
        places = homes * (0.7 + 0.25 * np.sin(tick / 15)) + circles
        places[list(standing)] = 0.7 * homes[list(standing)]
        swarm.place(places, shielded)
        swarm.positions = swarm.positions if placed else None
        swarm.step()
        if tick >= 30 and tick % 5 == 0:
            truth = swarm.truth()["algebraic_connectivity"]
            errors.append(np.abs(swarm.read("algebraic_connectivity") / truth - 1))
    return swarm, errors


def sources(swarm):
    return {agent.status()["links_from"] for agent in swarm.agents.values()}


def test_places_beat_rows_within_the_same_budget():
    (swarm, errors), (blind, by_rows) = milling(12), milling(12, placed=False)
    assert (sources(swarm), sources(blind)) == ({"places"}, {"rows"})
    assert np.median(errors) < np.median(by_rows) / 2
    assert swarm.bytes / 30 <= BUDGET * (12 + 2)
    assert any(
        "older than the links" in a.status().get("warning", "") for a in blind.agents.values()
    )
    assert not any("warning" in agent.status() for agent in swarm.agents.values())


def test_robots_that_stand_in_the_crowd_are_not_taken_to_have_gone():
    for seconds in (10, 11):
        swarm, _ = milling(seconds, standing=range(6))
        assert sources(swarm) == {"places"}
        assert list(swarm.read("size")) == [30] * 30


def test_rows_count_again_once_the_crowd_stands():
    swarm = milling(10)[0].run(25)
    assert sources(swarm) == {"rows"}
    assert swarm.error("algebraic_connectivity") < 1e-9
    assert swarm.read("lag").max() == 0


def test_places_are_given_up_where_a_wall_stops_the_radio():
    wall = [(a, b) for a in range(18) for b in range(18, 30) if a % 6 or b % 6]
    swarm, errors = milling(12, wall)
    assert sources(swarm) == {"rows"}
    assert np.max(errors) < 2  # Links through the wall would make λ₂ 15 times too great.


def test_a_lone_robot_that_meets_a_large_swarm_does_not_go_on_saying_zero():
    swarm = EigenSwarm(40, []).run(1)
    swarm.link(line(40))
    assert 0 not in swarm.run(1.8).read("algebraic_connectivity")
    assert swarm.run(5).error("algebraic_connectivity") < 1e-9


def test_the_partitioned_method_says_when_its_answer_is_older_than_its_links():
    swarm = EigenSwarm(20, line(20), method="partitioned").run(60)
    assert swarm.read("lag").max() == 0
    swarm.link([*line(20), (0, 19)])
    assert "s older than the links" in swarm.run(1.5).agents[0].status()["warning"]
    assert swarm.run(60).read("lag").max() == 0
