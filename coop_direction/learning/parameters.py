"""Parameters of the update."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from coop_direction.errors import InputError
from coop_direction.network.parameters import NetworkParameters
from coop_direction.settings import setting
from coop_direction.user_code import CLASS_PATH, guess_types

BUILT_IN = ("decaying", "fusion")
_POWER = re.compile(r"power: *(\d+\.?\d*|\.\d+)")


@dataclass(frozen=True, kw_only=True)
class LearningParameters(NetworkParameters):
    update: str = setting(
        "decaying", "`decaying`, `fusion`, or `module:Class` for your own.", keywords=BUILT_IN
    )
    stepsize: str = setting(
        "auto", "`auto`, or `power:P` for the paper's 1/t^P.", keywords=("auto", "power")
    )
    fallback_learning_rate: float = setting(
        0.01,
        "Learning rate for `auto` under link noise, while no eigen node gives one.",
        above=0,
        high=1,
    )
    record_lifetime: float = setting(
        60.0,
        "A sensor is forgotten this long after its last reading, s, or 100 ticks if longer.",
        low=1,
        high=86400,
    )
    fusion_bytes: int = setting(
        1000, "The most bytes that `fusion` adds to a state message.", low=250, high=1100
    )
    link_noise: float = setting(
        0.0, "Noise added to the offsets to neighbours, for experiments.", low=0, high=1e5
    )
    initial_estimate: tuple[float, ...] = setting(
        (), "An estimate to start from.", low=-1e6, high=1e6
    )
    rule: Mapping[str, Any] = setting({}, "Settings for an update rule of your own.")

    def check(self) -> None:
        super().check()
        object.__setattr__(self, "rule", guess_types(self.rule))
        if self.update not in BUILT_IN and not CLASS_PATH.fullmatch(self.update):
            raise InputError(
                f"update must be decaying, fusion or module:Class, not {self.update!r:.80}"
            )
        stepsize_power(self.stepsize)
        if self.update == "fusion" and self.link_noise:
            raise InputError(
                "fusion is for digital links and takes no link_noise; use update decaying for that"
            )
        if self.update == "fusion" and self.stepsize != "auto":
            raise InputError(f"fusion has no stepsize; use update decaying for {self.stepsize}")
        if self.initial_estimate and len(self.initial_estimate) != self.dimensions:
            raise InputError(
                f"initial_estimate must have {self.dimensions} numbers, as `dimensions` says, "
                f"not {len(self.initial_estimate)}"
            )

    @property
    def weighs_readings(self) -> bool:
        """Whether this is the evidence-weighted update."""
        return self.update == "decaying" and self.stepsize == "auto"

    @property
    def power(self) -> float | None:
        """P of `power:P`; None for `auto`."""
        return stepsize_power(self.stepsize)


def stepsize_power(stepsize: str) -> float | None:
    """P of `power:P`, or None for `auto`. Any other text is refused."""
    if stepsize == "auto":
        return None
    match = _POWER.fullmatch(stepsize)
    if not match or float(match[1]) > 10:
        raise InputError(
            "stepsize must be auto or power:P with P from 0 to 10, such as power:0.6, "
            f"not {stepsize!r:.80}"
        )
    return float(match[1])
