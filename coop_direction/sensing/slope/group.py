"""Chooses the other sensors whose samples a gradient node fits: the nearest that it hears of.

A node passes on the samples that it uses, once. A small swarm thus fits one surface to all its
sensors, however it is strung out, and in a large one a sample goes no further than it is used.
A lost sample is only missed.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from coop_direction.sensing.slope.messages import MAX_SAMPLES, Sample
from coop_direction.sensing.slope.surface import MAX_SENSORS

MAX_KNOWN = 256
"""Sensors that are remembered. A peer that invents names cannot grow the table past it."""

_LOYALTY = 1.3  # A newcomer must be this much nearer than the sensor that it replaces.


@dataclass(slots=True)
class _Source:
    newest: Sample
    heard_at: float
    fresh: list[Sample] = field(default_factory=list)
    chosen: bool = False


class Group:
    def __init__(self, name: str) -> None:
        self._name = name
        self._sources: dict[str, _Source] = {}

    def hear(self, now: float, samples: Iterable[tuple[str, Sample]]) -> None:
        for name, sample in samples:
            source = self._sources.get(name)
            if source is None and name != self._name and len(self._sources) < MAX_KNOWN:
                self._sources[name] = _Source(sample, now, [sample])
            elif source is not None and sample.number > source.newest.number:
                source.newest, source.heard_at = sample, now
                source.fresh = [*source.fresh, sample][-MAX_SAMPLES:]

    def take(self, now: float, position: complex, patience: float) -> dict[str, list[Sample]]:
        """The chosen sensors' new samples, nearest first.

        A sensor that is silent for `patience` seconds is not chosen. After twice that it is
        forgotten, so that one which has restarted and counts from 1 again is heard.
        """

        def distance(name: str) -> float:
            source = sources[name]
            return abs(source.newest.position - position) / (_LOYALTY if source.chosen else 1)

        sources = {n: s for n, s in self._sources.items() if now - s.heard_at <= 2 * patience}
        heard = [name for name, source in sources.items() if now - source.heard_at <= patience]
        nearest = sorted(sorted(heard), key=distance)[: MAX_SENSORS - 1]
        taken = {name: sources[name].fresh for name in nearest if sources[name].fresh}
        for name, source in sources.items():
            source.fresh, source.chosen = [], name in nearest
        self._sources = sources
        return taken
