"""Gas and wind from pompy (Matt Graham, MIT), a plume model that we did not write.

    pip install --no-deps --target FOLDER pompy==0.1.1      and add FOLDER to PYTHONPATH

The choices below were fixed before any swarm ran in this plume. Do not tune them to a result.

- The wind is that of pompy's demos: 100 by 50 m, on a grid of 21 by 11, with every default. The
  hall lies in its middle, and the mean wind has the case's direction.
- The demos' mean wind is 1 m/s, so pompy's clock is slowed until that is the case's speed. This
  keeps the plume's shape and the gusts' share of the wind. Halving the mean alone would double
  that share.
- The puffs have every default, and scatter in height too. The sensors are at the leak's height.
  A puff is dropped 2 m outside the hall.
- The demos step by 0.01 s, which is too dear. The puffs take longer steps, and go straight within
  each. Their scatter's variance grows with the step, so its scale is cut to keep the demos' spread.
- The plume first develops for twice the time that the wind takes to cross the hall.
- `AMOUNT` makes the mean 5 m downwind about 10, as in our own field. Run this file to see both.
"""

import math
from unittest import mock

import numpy as np
from pompy.models import PlumeModel, Rectangle, WindModel
from pompy.processors import ConcentrationValueCalculator

from coop_direction.world import truth
from coop_direction.world.fields import make_field
from coop_direction.world.puffs import Puffs
from coop_direction.world.scenario import Scenario

AMOUNT = 3.2  # of gas in a puff
AIR, HALL = Rectangle(-35, 65, -15, 35), Rectangle(-2, 32, -2, 22)
DEMO_STEP, WIND_STEP, STEP, LEAD = 0.01, 0.025, 0.25, 60.0  # s on pompy's clock
DEMO_SCATTER = 2.0


class Wind(WindModel):
    def velocity_at_pos(self, x, y):
        """pompy's own takes `float` of a 1 by 1 array, which numpy 2.4 refuses."""
        if not self._interp_set:
            self._set_interpolators()
        return self._interp_u(x, y).item(), self._interp_v(x, y).item()


class PompyField(Puffs):
    """Times must not fall. It is a `Puffs` only because a world gives no other an anemometer."""

    def __init__(self, scenario: Scenario) -> None:
        (leak,), mean = scenario.field.sources, complex(*scenario.field.wind)
        self._leak, self._leaks = np.array([*leak.at[:2], 0.0]), leak.until != 0
        self._pace = abs(mean)  # pompy's seconds in one of ours
        mean /= self._pace
        airs, puffs = (np.random.RandomState([scenario.seed, stream]) for stream in range(2))
        self._air = Wind(AIR, 21, 11, mean.real, mean.imag, rng=airs)
        scatter = DEMO_SCATTER * math.sqrt(DEMO_STEP / STEP)
        self._plume = PlumeModel(
            HALL, self._leak.tolist(), self._air, centre_rel_diff_scale=scatter, rng=puffs
        )
        self._newborn = tuple(self._plume.puffs[0])
        self._calculator = ConcentrationValueCalculator(AMOUNT * self._leaks)
        self._clock = -LEAD

    def value(self, positions, time):
        left = self._seek(time)
        puffs = self._ends + left * (self._starts - self._ends)
        x, y = positions[..., :2].reshape(-1, 2).T
        return self._calculator.calc_conc_list(puffs, x, y).reshape(positions.shape[:-1])

    def wind(self, positions, time):
        self._seek(time)
        winds = [complex(*self._air.velocity_at_pos(x, y)) for x, y in positions[:, :2]]
        return self._pace * np.array(winds)

    def source(self, time):
        return self._leak if self._leaks else None

    def _seek(self, time: float) -> float:
        """Step past `time`. Gives the share of the last step that is still to come."""
        while self._clock <= time * self._pace:
            before = {puff: (puff.x, puff.y, puff.z, puff.r_sq) for puff in self._plume.puffs}
            for _ in range(round(STEP / WIND_STEP)):
                self._air.update(WIND_STEP)
            self._plume.update(STEP)
            puffs = self._plume.puffs
            self._starts = np.reshape([before.get(puff, self._newborn) for puff in puffs], (-1, 4))
            self._ends = np.reshape([(p.x, p.y, p.z, p.r_sq) for p in puffs], (-1, 4))
            self._clock += STEP
        return (self._clock - time * self._pace) / STEP


def in_place_of_ours(scenario: Scenario):
    """A context, within which a new world takes pompy's field."""
    return mock.patch.object(truth, "make_field", return_value=PompyField(scenario))


def compare(seeds: range = range(1, 9), duration: float = 300.0) -> None:
    """What a fixed, perfect sensor reads 5 m downwind of the leak, in each field."""
    from gas import scenario

    def ours(case: Scenario):
        return make_field(case.field, False, None, None, case.seed, 0)

    for name, make in (("ours", ours), ("pompy", PompyField)):
        gas, winds = [], []
        for case in (scenario("wind", seed) for seed in seeds):
            field, mean = make(case), complex(*case.field.wind)
            place = complex(*case.field.sources[0].at[:2]) + 5 * mean / abs(mean)
            at = np.array([[place.real, place.imag, 0.0]])
            for time in np.arange(0, duration, 0.1):
                gas.append(field.value(at, time)[0])
                winds.append(field.wind(at, time)[0] * abs(mean) / mean)
        print(
            f"{name}: mean {np.mean(gas):.3g}, over 1 for {np.mean(np.array(gas) > 1):.0%}", end=" "
        )
        print(f"of the time; wind {np.mean(winds).real:.2f} m/s,", end=" ")
        print(f"give or take {np.degrees(np.std(np.angle(winds))):.0f} degrees")


if __name__ == "__main__":
    compare()
