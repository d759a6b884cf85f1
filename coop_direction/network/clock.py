"""Agents need a time that never falls, and simulated clocks do fall.

They fall far when a world is reset. They fall a little, all the time, when several bridges relay
one clock and their messages interleave.
"""

from collections.abc import Callable

JITTER = 0.25
"""Up to this many seconds behind the latest reading, a reading is a late one, and time holds.

Nothing ticks while time holds, so this stays below the silence that the watchdog allows.
"""

JUMP_BACK = 10.0
"""A further fall counts as this many seconds passing, so that all before it goes stale."""


class ForwardClock:
    def __init__(self, source: Callable[[], float]) -> None:
        self._source = source
        self._latest = source()
        self._offset = 0.0

    def __call__(self) -> float:
        reading = self._source()
        if reading < self._latest - JITTER:
            self._offset += self._latest - reading + JUMP_BACK
            self._latest = reading
        self._latest = max(self._latest, reading)
        return self._latest + self._offset
