"""Lemmas 5, 14 and 15 of Leonard and Olshevsky. The last two run the robots' own update."""

import math

import numpy as np
import pytest
from graph_examples import graphs, paper_graph, weighted
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csgraph

from coop_direction.learning.factory import make_rule
from coop_direction.learning.parameters import LearningParameters
from coop_direction.learning.rule import Heard, Tick
from coop_direction.theory.constants import hitting_time, sieve_constant
from coop_direction.theory.graph import laplacian

seeds = st.integers(0, 2**32 - 1)
ROUNDING = 1e-6  # Estimates may cross the wire in single precision.


def sieve_of(stochastic):
    """κ(A), straight from its definition."""
    form = laplacian(stochastic + stochastic.T)
    return min(np.linalg.eigvalsh(form + np.diag(unit))[0] for unit in np.eye(len(form)))


def smallest_entry_and_diameter(stochastic):
    hops = csgraph.shortest_path(stochastic, directed=False, unweighted=True)
    return stochastic[stochastic > 0].min(), hops.max()


def metropolis(graph):
    return np.eye(graph.size) - weighted(graph) / 2


def one_step(graph, estimates, readings, tick=1, link_noise=0.0, seed=0):
    """Every robot's estimate after the step with Δ = 1/tick."""
    rules = []
    for node, estimate in enumerate(estimates):
        parameters = LearningParameters(
            stepsize="power:1",
            dimensions=len(estimate),
            initial_estimate=tuple(estimate),
            link_noise=link_noise,
        )
        rules.append(make_rule(parameters, f"/r{node}", (seed + node) % 2**32))
        for early in range(1, tick):
            rules[-1].step(Tick(early / 10, [], [], None, None))
    shares = [rule.decode(rule.encode(1000)) for rule in rules]
    after = []
    for node, rule in enumerate(rules):
        heard = [
            Heard(f"/r{other}", int(graph.degrees[other]), 0.0, shares[other])
            for other in np.flatnonzero(graph.adjacency()[node])
        ]
        own = [readings[node]] if node in readings else []
        after.append(rule.step(Tick(tick / 10, heard, own, None, None)).estimate)
    return np.array(after)


@given(graphs())
def test_the_sieve_constant_of_a_graph_is_that_of_its_metropolis_matrix(graph):
    assert sieve_constant(weighted(graph)) == pytest.approx(sieve_of(metropolis(graph)))


@pytest.mark.parametrize(
    ("stochastic", "factor"), [([[0.0, 1.0], [0.0, 1.0]], 1), ([[0.5, 0.5], [0.5, 0.5]], 2)]
)
def test_lemma_5_as_printed_fails_on_two_nodes(stochastic, factor):
    # Its proof takes a path of Q nodes to have Q ≤ D, but the path has only Q − 1 links.
    stochastic = np.array(stochastic)
    eta, diameter = smallest_entry_and_diameter(stochastic)
    assert sieve_of(stochastic) == pytest.approx((3 - math.sqrt(5)) / 2)
    assert sieve_of(stochastic) < factor * eta / (2 * diameter) == 0.5


@given(graphs(), seeds, st.booleans())
def test_lemma_5_holds_with_d_plus_eta_for_any_stochastic_matrix(graph, seed, equal):
    random = np.random.default_rng(seed)
    entries = np.zeros((graph.size, graph.size))
    for link in graph.links:
        entries[tuple(random.permutation(link))] = 1 if equal else random.uniform(0.1, 1)
    entries += np.diag(entries.sum(axis=1) == 0)
    stochastic = entries / entries.sum(axis=1, keepdims=True)
    eta, diameter = smallest_entry_and_diameter(stochastic)
    assert sieve_of(stochastic) >= eta / (graph.size * (diameter + eta))


@given(graphs())
def test_lemma_5_holds_with_eta_doubled_throughout_for_a_symmetric_matrix(graph):
    eta, diameter = smallest_entry_and_diameter(metropolis(graph))
    assert sieve_constant(weighted(graph)) >= 2 * eta / (graph.size * (diameter + 2 * eta))


@pytest.mark.parametrize("size", [2, 3, 4, 10, 100])
def test_the_one_use_of_lemma_5_stands(size):
    assert sieve_constant(weighted(paper_graph("line", size))) >= 1 / size**2


@given(graphs(connected=False, largest=8), seeds, st.integers(2, 9), st.floats(0, 3))
def test_lemma_14_bounds_the_expected_variance_after_a_step(graph, seed, tick, noise):
    random = np.random.default_rng(seed)
    truth, before = random.normal(), random.normal(size=graph.size)
    sensors = np.flatnonzero(random.random(graph.size) < 0.4)
    # The step is linear and treats axes alike. So axis 0 gives its mean, and one more axis for
    # each sensor gives the effect of that sensor's noise: the expectation is exact.
    axes = np.eye(1 + len(sensors))
    readings = {node: truth * axes[0] + noise * axes[1 + k] for k, node in enumerate(sensors)}
    after = one_step(graph, np.outer(before, axes[0]), readings, tick)
    expected = ((after - truth * axes[0]) ** 2).sum()

    stepsize, variance = 1 / tick, ((before - truth) ** 2).sum()
    allowance = stepsize**2 / 16 * len(sensors) * noise**2 + ROUNDING * variance
    disagreement = before @ weighted(graph) @ before
    sensed = ((before[sensors] - truth) ** 2).sum()
    assert expected <= variance - stepsize * (disagreement / 8 + sensed / 4) + allowance
    if len(sensors):
        sieve = sieve_constant(weighted(graph))
        assert expected <= (1 - stepsize * sieve / 8) * variance + allowance


@pytest.mark.parametrize(("kind", "size"), [("line", 2), ("line", 6), ("lollipop", 8)])
def test_link_noise_adds_what_lemma_14_allows_for(kind, size):
    graph = paper_graph(kind, size)
    steps = [one_step(graph, np.zeros((size, 32)), {}, 2, 3.0, 100 * seed) for seed in range(30)]
    added = (np.array(steps) ** 2).sum(axis=1).mean()
    exact = 0.5**2 / 16 * 3.0**2 * (graph.adjacency(weighted=True) ** 2).sum()
    assert added == pytest.approx(exact, rel=0.12)
    assert exact <= 0.5**2 / 16 * size * 3.0**2


@given(graphs(), seeds)
def test_lemma_15_bounds_the_largest_eigenvalue_by_the_hitting_time(graph, seed):
    random = np.random.default_rng(seed)
    sensors = random.choice(graph.size, random.integers(1, 3), replace=False)
    # With Δ = 1 and μ = 0, a step from the identity is the matrix A(t).
    step = one_step(graph, np.eye(graph.size), dict.fromkeys(sensors, np.zeros(graph.size)))
    assert step == pytest.approx(step.T)
    assert np.linalg.eigvalsh(step)[-1] <= 1 - 1 / (24 * hitting_time(weighted(graph)))
