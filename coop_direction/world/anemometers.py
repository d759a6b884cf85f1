"""What the robots' anemometers read: the wind less their own velocity, in the body's frame."""

import numpy as np

from coop_direction.sensing.sweep import Places
from coop_direction.world.frames import Floats
from coop_direction.world.puffs import Puffs

NOISE = 0.05  # m/s on each axis
MOUNTING_ERROR = 0.1  # rad; the deviation of each device's steady turn


class Anemometers:
    """Call `read` once a tick."""

    def __init__(self, air: Puffs, count: int, seed: list[int]) -> None:
        self._air = air
        self._random = np.random.default_rng(seed)
        self._turns = MOUNTING_ERROR * self._random.standard_normal(count)
        self._last: tuple[float, Places] | None = None

    def read(self, poses: Floats, time: float) -> Places:
        """Forward + i left, m/s, from their robots' true poses."""
        places = poses[:, 0] + 1j * poses[:, 1]
        felt = self._air.wind(poses, time)
        if self._last and time > self._last[0]:
            felt = felt - (places - self._last[1]) / (time - self._last[0])
        self._last = (time, places)
        noise = NOISE * self._random.standard_normal((len(poses), 2)) @ (1, 1j)
        return felt * np.exp(-1j * (poses[:, 3] + self._turns)) + noise
