"""Time as the spectrum's timeouts see it, and allowances that refill with it."""

_FULL_SPEED_RATE = 5.0


class PacedClock:
    """Seconds that this node has been awake to hear its neighbours.

    A late tick or a leap of the clock counts as two ticks, so it times nobody out. Below five
    ticks a second the clock runs slow, so that every timeout still spans several messages.
    """

    def __init__(self, rate: float) -> None:
        self.time = 0.0
        self._period = 1 / rate
        self.speed = min(1.0, rate / _FULL_SPEED_RATE)
        self._last: float | None = None

    def advance(self, now: float) -> float:
        """Move to the tick at `now` and return the step."""
        passed = self._period if self._last is None else now - self._last
        self._last = now
        step = self.speed * min(max(passed, 0.0), 2 * self._period)
        self.time += step
        return step


class Allowance:
    """A token bucket: `rate` a second, saved up to `burst`."""

    def __init__(self, rate: float, burst: float) -> None:
        self.rate = rate
        self.burst = burst
        self.left = burst

    def refill(self, step: float) -> None:
        self.left = min(self.burst, self.left + self.rate * step)
