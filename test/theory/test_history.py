import math

import numpy as np
import pytest
from graph_examples import paper_graph, random_graph
from hypothesis import given
from hypothesis import strategies as st

from coop_direction.theory.graph import Graph
from coop_direction.theory.history import history_of
from coop_direction.world.spectrum import parts


def test_links_that_take_turns_connect_the_swarm_over_a_window():
    turns = [Graph.of(4, [(tick % 3, tick % 3 + 1)]) for tick in range(12)]
    history = history_of(4, turns)
    assert (history.window, history.max_degree) == (3, 1)
    assert (history.hitting_time, history.sieve_constant) == (math.inf, 0)
    assert history.weighted[0].tolist() == pytest.approx([1 / 3, -1 / 3, 0, 0])
    assert history_of(4, turns, stride=5).window == 15


def test_the_worst_graph_sets_the_hitting_time_and_the_sieve_constant():
    history = history_of(40, [paper_graph(kind, 40) for kind in ("complete", "star", "complete")])
    assert history.window == 1
    assert history.hitting_time == pytest.approx(6240)
    assert history.sieve_constant == pytest.approx(6.257633476e-4)


@given(st.integers(0, 2**32 - 1))
def test_the_window_is_the_shortest_that_always_connects(seed):
    random = np.random.default_rng(seed)
    graphs = [random_graph(random, 5, 0.1, connected=False) for _ in range(10)]
    links = np.array([graph.adjacency() for graph in graphs])
    enough = [
        length
        for length in range(1, 11)
        if all(len(parts(links[at : at + length].sum(axis=0))) == 1 for at in range(11 - length))
    ]
    assert history_of(5, graphs).window == min(enough, default=None)
