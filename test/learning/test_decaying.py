import numpy as np
import pytest
from rule_swarm import RuleSwarm

from coop_direction.errors import InputError
from coop_direction.learning import update
from coop_direction.learning.decaying import SharedEstimate
from coop_direction.learning.factory import make_rule
from coop_direction.learning.parameters import LearningParameters
from coop_direction.learning.rule import Heard, Tick


def rule_with(boot=1, **parameters):
    return make_rule(LearningParameters.load(parameters), "/a", boot)


def neighbor(estimate, degree=1, weight=1.0, age=0.0):
    row = weight * np.array([1, age, *estimate])
    return Heard("/b", degree, 0.1, SharedEstimate(row, ()))


def step(rule, neighbors=(), readings=(), rate=0.5):
    return rule.step(Tick(0.0, neighbors, [np.array(r, dtype=float) for r in readings], None, rate))


NEIGHBORS = [neighbor((3.0, 2.0), degree=1), neighbor((1.0, -6.0), degree=4)]


def test_the_papers_steps_match_hand_arithmetic():
    rule = rule_with(stepsize="power:1", initial_estimate=(1, 2))
    # (2, 0)/2 + (0, -8)/4 + (5 - 1, 0 - 2) = (5, -4), times Δ/4 = 1/4.
    assert step(rule, NEIGHBORS, [(5, 0)]).estimate.tolist() == [2.25, 1.0]
    # (0.75, 1)/2 + (-1.25, -7)/4 = (0.0625, -1.25), times 1/8.
    second = step(rule, NEIGHBORS)
    assert (second.estimate.tolist(), second.stepsize) == ([2.2578125, 0.84375], 0.5)


def test_a_weighted_step_is_its_equation():
    random = np.random.default_rng(0)
    m, v, w, reading = random.random(4), random.normal(size=(4, 2)), random.random(3) / 3, (5, -1)
    rows, beta, precision = update.as_evidence(m, np.zeros(4), v), 0.7, 2.5
    new = update.as_evidence(np.array(precision), np.array(0.0), np.array(reading))
    after = update.weighted_step(rows[0], update.pull(w, rows[1:], rows[0]), new, beta)

    a = beta * w / 2
    weight = m[0] + a @ (m[1:] - m[0]) + precision
    estimate = v[0] + ((a * m[1:]) @ (v[1:] - v[0]) + precision * (reading - v[0])) / weight
    assert after[update.WEIGHT] == pytest.approx(weight)
    assert update.per_weight(after)[update.VECTOR] == pytest.approx(estimate)


def test_a_lone_robot_starts_from_its_first_readings_and_claims_nothing_for_them():
    rule = rule_with(initial_estimate=(100, 100))
    belief = step(rule, readings=[(4, 1), (6, -1)])
    assert belief.estimate == pytest.approx([5, 0])
    assert belief.variance >= 25


def test_a_newcomer_takes_its_neighbours_mean_by_their_evidence():
    heard = [neighbor((4.0, 0.0), weight=30, age=99), neighbor((0.0, 4.0), weight=10, age=99)]
    belief = step(rule_with(), [*heard, neighbor((9.0, 9.0), weight=0)])
    assert belief.estimate == pytest.approx([3, 1])
    assert belief.stepsize == pytest.approx(4 / 200)


def test_under_link_noise_the_pull_falls_with_the_learning_rate_or_its_fallback():
    def second_move(rate):
        rule = rule_with(link_noise=1e-12, fallback_learning_rate=0.01)
        step(rule, [neighbor((0.0, 0.0), weight=2, age=49)], rate=rate)
        moved = step(rule, [neighbor((1.0, 0.0), age=50)], rate=rate).estimate[0]
        return moved, rule.status()["learning_rate_source"]

    assert second_move(0.09) == (pytest.approx(1 / (1 + 0.09 * 100) / 2), "eigen node")
    moved, source = second_move(None)
    assert moved == pytest.approx(1 / (1 + 0.01 * 100) / 2)
    assert "no eigen node" in source


def test_an_uninformed_neighbour_pulls_only_in_the_papers_protocol():
    blank = [neighbor((0.0, 0.0), weight=0)]
    assert step(rule_with(initial_estimate=(4, 4)), blank).estimate == pytest.approx([4, 4])
    paper = rule_with(initial_estimate=(4, 4), stepsize="power:0.5")
    assert step(paper, blank).estimate.tolist() == [3, 3]
    assert step(rule_with(stepsize="power:0.5"), blank) is None


def test_link_noise_has_the_variance_of_one_draw_a_link_on_vectors_of_any_length():
    still = [neighbor((0.0,) * 32, degree) for degree in (1, 4)]
    options = {"stepsize": "power:0", "link_noise": 2, "dimensions": 32}
    moves = [step(rule_with(boot, **options), still).estimate for boot in range(100)]
    assert np.std(moves) == pytest.approx(2 * np.hypot(1 / 2, 1 / 4) / 4, rel=0.04)


@pytest.mark.parametrize("keys", [{}, {"stepsize": "power:0.25"}, {"update": "fusion"}], ids=str)
def test_a_swarm_that_is_never_connected_at_any_one_tick_converges(keys):
    swarm = RuleSwarm(4, [0], noise=0.1, **keys)
    for tick in range(600):
        swarm.links = [[(0, 1), (2, 3)], [(1, 2)]][tick % 2]
        swarm.step()
    assert swarm.errors().max() < 0.1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"update": "fusoin"}, "decaying, fusion or module:Class"),
        ({"stepsize": "power:-1"}, "auto or power:P"),
        ({"stepsize": "power:nan"}, "auto or power:P"),
        ({"update": "fusion", "link_noise": 0.1}, "use update decaying"),
        ({"update": "fusion", "stepsize": "power:1"}, "no stepsize"),
        ({"initial_estimate": (1, 2, 3)}, "must have 2 numbers"),
        ({"update": "nowhere:Rule"}, "PYTHONPATH"),
        ({"update": "pathlib:Path"}, "must be a class with step"),
    ],
)
def test_bad_parameters_are_refused_by_name(keys, message):
    with pytest.raises(InputError, match=message):
        rule_with(**keys)
