import numpy as np
import pytest

from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario
from coop_direction.world.score import Outcome, summarize
from coop_direction.world.sensors import SensorBank


def first_readings(count, **keys):
    """(trials, count): the errors on one axis of a sensor that reads in half of the ticks."""
    bank = SensorBank(Roster(Scenario(robots=1, noise=2, measure_prob=0.5, **keys)), range(1500))
    taken, values = map(
        np.array, zip(*(bank.read(np.zeros((1, 1))) for _ in range(40)), strict=True)
    )
    return np.array([v[t][:count] for t, v in zip(taken.T[0], values.T[0, 0], strict=True)])


@pytest.mark.parametrize(
    ("keys", "covariances"),
    [
        ({"noise_correlation": 0.8}, [4, 3.2, 2.56, 2.05]),
        ({"noise_window": 3}, [4, 8 / 3, 4 / 3, 0]),
        ({"sensor_bias": 1}, [5, 1, 1, 1]),
    ],
    ids=str,
)
def test_successive_readings_have_the_covariance_that_the_scenario_gives(keys, covariances):
    np.testing.assert_allclose(np.cov(first_readings(4, **keys).T)[0], covariances, atol=0.4)


def test_coverage_counts_the_robots_that_have_an_estimate():
    estimates = np.array([[2.44, 0], [0, 2.45], [np.nan, np.nan]])  # The 95% radius is 2.448.
    outcome = Outcome(1, estimates, np.zeros(2), None, variances=np.ones(3))
    assert summarize(Roster(Scenario(robots=3, still=True)), [outcome])["coverage"] == 0.5
