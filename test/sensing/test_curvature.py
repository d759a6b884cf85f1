import numpy as np
import pytest
from rule_swarm import RuleSwarm

from coop_direction.sensing import curvature


def test_the_fit_is_that_of_weighted_least_squares():
    random = np.random.default_rng(0)
    places = np.cumsum(random.normal(0.05, 0.1, (60, 3)), axis=0) + 1e5
    readings = -0.3 * (places[:, :2] - 1e5) + random.normal(0, 0.2, (60, 2))
    fits = np.zeros(1, [(name, float, shape) for name, shape in curvature.fields(2).items()])
    for place, reading in zip(places, readings, strict=True):
        curvature.extend(fits, reading[None], place[None], np.array([True]), radius=2.5)
    change, variance = curvature.change(fits, np.array([[1.0, 0.0, 0.0]]), noise=np.array([9.0]))

    way = np.cumsum(np.linalg.norm(np.diff(places, axis=0, prepend=places[:1]), axis=1))
    roots = np.repeat(np.exp((way - way[-1]) / 2.5 / 2), 2)
    design = np.column_stack([(places[:, :2] - 1e5).ravel(), np.tile(np.eye(2), (60, 1))])
    design *= roots[:, None]
    expected = np.linalg.lstsq(design, roots * readings.ravel(), rcond=None)[0][0]
    assert change[0] == pytest.approx([expected, 0])
    assert variance[0] == pytest.approx(
        9 * np.linalg.inv(design.T @ design)[0, 0] + (0.4 * expected) ** 2
    )


@pytest.mark.parametrize("update", ["decaying", "fusion"])
def test_near_a_peak_the_estimate_is_the_slope_where_the_sensor_is_now(update):
    """The mean of the readings that it keeps would lag by about 0.25."""
    lags = []
    for seed in range(8):
        swarm = RuleSwarm(1, [0], noise=0.3, seed=seed, update=update, radius=2.5)
        swarm.in_field = True
        for x in np.linspace(-4, 0, 200):
            swarm.places, swarm.truths = [(x, 0.0, 0.0)], {0: (-0.3 * x, 0.0)}
            swarm.step()
        lags.append(swarm.beliefs[0].estimate[0])
    assert abs(np.mean(lags)) < 0.08
