import math

import numpy as np
import pytest
from graph_examples import graphs, paper_graph, weighted
from hypothesis import given

from coop_direction.theory import constants
from coop_direction.theory.graph import Graph, laplacian
from coop_direction.world import spectrum


@pytest.mark.parametrize(
    ("kind", "hitting", "sieve", "rate"),
    [
        ("complete", 156, 1.273833342e-2, 1.273833342e-2),
        ("star", 6240, 6.257633476e-4, 1.273833342e-2),
        ("line", 6240, 7.709637593e-4, 7.709637593e-4),
        ("lollipop", 6240, 7.157455725e-4, 7.157455725e-4),
    ],
)
def test_the_papers_graphs_have_the_reference_values(kind, hitting, sieve, rate):
    matrix = weighted(paper_graph(kind, 40))
    assert constants.hitting_time(matrix) == pytest.approx(hitting, rel=1e-9)
    assert constants.sieve_constant(matrix) == pytest.approx(sieve, rel=1e-9)
    assert spectrum.learning_rate(matrix, np.eye(40)[0]) == pytest.approx(rate, rel=1e-9)


@given(graphs())
def test_hitting_time_solves_the_first_step_equations(graph):
    walk = np.eye(graph.size) - weighted(graph) / 4
    longest = 0
    for goal in range(graph.size):
        others = np.arange(graph.size) != goal
        escape = np.eye(graph.size - 1) - walk[np.ix_(others, others)]
        longest = max(longest, np.linalg.solve(escape, np.ones(graph.size - 1)).max())
    assert constants.hitting_time(weighted(graph)) == pytest.approx(longest)


@given(graphs(connected=False))
def test_one_decomposition_grounds_every_node(graph):
    matrix = weighted(graph) + np.diag(np.arange(graph.size) == 1) * 0.3
    each = [np.linalg.eigvalsh(matrix + np.diag(0.2 * unit))[0] for unit in np.eye(graph.size)]
    assert constants.smallest_after_grounding(matrix, 0.2) == pytest.approx(each, abs=1e-12)


def test_a_line_has_the_closed_form_spectrum():
    line = laplacian(paper_graph("line", 9).adjacency())
    found = [spectrum.algebraic_connectivity(line), spectrum.max_eigenvalue(line)]
    assert found == pytest.approx([2 - 2 * math.cos(k * math.pi / 9) for k in (1, 8)])


def test_a_split_graph_learns_only_with_a_sensor_in_each_part():
    matrix = weighted(Graph.of(4, [(0, 1), (2, 3)]))
    assert spectrum.algebraic_connectivity(matrix) == 0
    assert constants.hitting_time(matrix) == math.inf
    assert constants.sieve_constant(matrix) == 0
    assert spectrum.learning_rate(matrix, np.array([1.0, 1, 0, 0])) == 0
    both = spectrum.learning_rate(matrix, np.array([1.0, 0, 0, 1]))
    assert both == pytest.approx((3 - math.sqrt(5)) / 2)


def test_a_lone_robot_learns_at_its_own_reading_rate():
    matrix = weighted(Graph.of(1, []))
    assert constants.hitting_time(matrix) == 0
    assert constants.sieve_constant(matrix) == 1
    assert spectrum.learning_rate(matrix, np.array([0.2])) == pytest.approx(0.2)
