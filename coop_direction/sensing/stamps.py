"""Tells how old a lidar's scan is from its stamp, on a robot whose clocks may disagree.

1. A scan that is prompt by the node's clock is aged by that clock.
2. If the position's stamps show that the base keeps another time, any other scan is aged by the
   base's clock, and failing that by the node's.
3. A stamp that is zero, in the future or over ten minutes old by both says nothing of a delay.
   Such a scan counts as just finished.
4. A stamp should mark the start of the sweep, but some drivers stamp its end. A scan that comes
   too soon after its stamp to have been swept since shows that its driver is one of those.
"""

from collections import deque

_PROMPT = 0.25  # seconds that a message may take to come, beyond the time to measure it
_SKEW = 0.05  # seconds by which clocks that are kept together may differ
_UNRELATED = 600.0  # seconds; no queue holds a message for so long
_LONGEST_SWEEP = 1.0  # seconds; a driver that states more has its units wrong
_MEMORY = 5.0  # seconds, after which a clock that was set is known by its new time


class ScanClock:
    """`now` is the time on the node's ROS clock, which a rightly set driver stamps with."""

    def __init__(self) -> None:
        self._position_delays = _Least()
        self._scan_delays = _Least()

    def note_position(self, now: float, stamp: float) -> None:
        if stamp:
            self._position_delays.add(now, now - stamp)

    def age(self, now: float, stamp: float, sweep: float) -> float:
        """Seconds since the middle of a sweep that took `sweep` seconds."""
        half = abs(sweep) / 2 if abs(sweep) <= _LONGEST_SWEEP else 0.0
        delay = self._delay(now - stamp, 2 * half) if stamp else None
        if delay is None:
            return half
        self._scan_delays.add(now, delay)
        stamps_the_end = self._scan_delays.least() < half
        return delay + half if stamps_the_end else max(delay - half, half)

    def _delay(self, by_node: float, sweep: float) -> float | None:
        # Transport only adds to a delay, so the least is the best estimate of a clock's offset.
        offset = self._position_delays.least()
        delays = [by_node]
        if not (_prompt(by_node, sweep) or _prompt(offset)):
            delays.insert(0, by_node - offset)
        # The offset includes the position's own transport, which a scan may beat.
        return next((max(delay, 0.0) for delay in delays if -_PROMPT <= delay < _UNRELATED), None)


def _prompt(delay: float, sweep: float = 0.0) -> bool:
    return -_SKEW <= delay <= _PROMPT + sweep


class _Least:
    """The minimum over a sliding window that ends at the newest value; 0 before the first."""

    def __init__(self) -> None:
        self._rising: deque[tuple[float, float]] = deque()

    def add(self, now: float, value: float) -> None:
        rising = self._rising
        while rising and rising[-1][1] >= value:
            rising.pop()
        rising.append((now, value))
        while abs(now - rising[0][0]) > _MEMORY:
            rising.popleft()

    def least(self) -> float:
        return self._rising[0][1] if self._rising else 0.0
