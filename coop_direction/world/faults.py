"""What a scenario may have go wrong: sensors, positions, lidars and whole robots."""

from dataclasses import dataclass

from coop_direction.errors import InputError
from coop_direction.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class SensorFault(Settings):
    sensor: str = setting("", "The sensing robot's id.")
    kind: str = setting(
        "stuck",
        "What goes wrong.",
        choices=("stuck", "reversed", "flipping", "spikes", "zeros", "clipped"),
    )
    start: float = setting(0.0, "When it begins, s.", low=0)
    period: float = setting(30.0, "`flipping`: time between flips, s.", above=0)
    value: tuple[float, ...] = setting(
        (),
        "`stuck`: the reading; empty repeats its first. `clipped`: the most.",
        low=-1e8,
        high=1e8,
    )
    share: float = setting(0.1, "`spikes`, `zeros`: share of readings hit.", low=0, high=1)
    size: float = setting(100.0, "`spikes`: size, in standard deviations.", low=0, high=1e3)

    def check(self) -> None:
        if self.kind == "clipped" and not self.value:
            raise InputError("a clipped sensor needs value, the most that it shows")


@dataclass(frozen=True, kw_only=True)
class PositionFault(Settings):
    robot: str = setting("", "The robot's id.")
    kind: str = setting(
        "frozen", "What goes wrong.", choices=("frozen", "reset", "jump", "mirrored")
    )
    start: float = setting(0.0, "When it begins, s.", low=0)
    end: float | None = setting(None, "When the position is true again, s; never if unset.", low=0)
    by: tuple[float, ...] = setting((), "`jump`: how far, m.", lengths=(0, 2), low=-1e8, high=1e8)

    def check(self) -> None:
        super().check()
        if (self.kind == "jump") != bool(self.by):
            raise InputError("give kind: jump and by: [x, y] together")
        _check_span(self.start, self.end)


@dataclass(frozen=True, kw_only=True)
class LidarFault(Settings):
    robot: str = setting("", "The robot's id; every robot if empty.")
    kind: str = setting(
        "blank",
        "What goes wrong. `blank` scans have no return, and a `silent` lidar sends none.",
        choices=("blind_ring", "blank", "silent", "late", "false_returns"),
    )
    start: float = setting(0.0, "When it begins, s.", low=0)
    end: float | None = setting(None, "When the lidar is sound again, s; never if unset.", low=0)
    range_min: float = setting(0.45, "`blind_ring`: the least range, m.", above=0, high=3)
    delay: float = setting(0.7, "`late`: how late the scans come, s.", above=0, high=10)
    count: int = setting(12, "`false_returns`: how many in each scan.", low=1, high=360)

    def check(self) -> None:
        _check_span(self.start, self.end)

    def holds(self, time: float) -> bool:
        return self.start <= time and (self.end is None or time < self.end)


@dataclass(frozen=True, kw_only=True)
class Death(Settings):
    robot: str = setting("", "The robot's id.")
    at: float = setting(0.0, "When it stops and falls silent, s.", low=0)
    removed_at: float | None = setting(None, "When it is lifted out, s; never if unset.", low=0)

    def check(self) -> None:
        if self.removed_at is not None and self.removed_at < self.at:
            raise InputError(f"removed_at must not be before at, {self.at:g}")


def _check_span(start: float, end: float | None) -> None:
    if end is not None and end <= start:
        raise InputError(f"end must be after start, {start:g}, not {end:g}")
