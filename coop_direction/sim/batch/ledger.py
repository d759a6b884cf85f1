"""Every robot's ledger in a batch, with the same rules as `learning.ledger`.

A record is known by its sensor and its age, so robots pass on just those, packed into one
integer, and look the contents up in a history. A smaller integer is a fresher record.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coop_direction.learning.ledger import lifetimes
from coop_direction.network.names import name_id
from coop_direction.sensing import records
from coop_direction.sensing.records import Floats, Mask
from coop_direction.sensing.sensors import Evidence, Indices, Readings, Sensors
from coop_direction.sim.batch.radio import Radio
from coop_direction.world.roster import Roster

Keys = NDArray[Any]


def history_length(roster: Roster) -> int:
    kept = lifetimes(roster.scenario.robot_parameters())[1]
    return min(int(kept * roster.scenario.rate / 1000), roster.ticks) + 1


class Ledgers:
    def __init__(self, roster: Roster, trials: int, capacity: int, period: int = 1) -> None:
        parameters = roster.scenario.robot_parameters()
        self._rate, self._robots, self._trials = parameters.rate, roster.sensors, trials
        count = len(roster.sensors)
        self._sensors = Sensors(parameters, count * trials, parameters.weighs_readings)
        self._seeking = parameters.seeking
        # Of two records of one age, a full ledger keeps that with the larger source number.
        sources = [name_id(roster.names[robot]) for robot in roster.sensors]
        self._ranks = np.argsort(np.argsort(sources)[::-1])
        self._shift = count.bit_length()
        self._rank_bits = (1 << self._shift) - 1
        taken, kept = (int(ms * self._rate / 1000) + 1 for ms in lifetimes(parameters))
        self._too_old, self._empty = taken << self._shift, kept << self._shift
        self._slot_each = count <= capacity
        kind = np.min_scalar_type(2 * self._empty)
        self._keys = np.full((min(count, capacity), len(roster.ids), trials), self._empty, kind)
        row = records.empty_row(parameters.dimensions).astype(np.float32)
        self._history = np.tile(row, (history_length(roster), trials, count, 1))
        self._events = np.zeros(self._history.shape[:-1], dtype=bool)
        self._tick, self._period = -1, period

    def relay(self, radio: Radio) -> None:
        """Begin a tick: age every record, and take in what the neighbours sent."""
        self._tick += 1
        kind = self._keys.dtype.type
        empty = kind(self._empty)
        own = np.minimum(self._keys + kind(1 << self._shift), empty)
        self._keys = self._merged(own, radio) if self._tick % self._period == 0 else own

    def _merged(self, own: Keys, radio: Radio) -> Keys:
        kind = own.dtype.type
        empty, rank_bits = kind(self._empty), kind(self._rank_bits)
        heard = np.where(own < self._too_old, own, empty).take(radio.senders, axis=1)
        if radio.lossy:
            heard = np.maximum(heard, ~radio.delivered * empty)
        if self._slot_each:
            return np.minimum(own, heard.min(axis=1))
        offers = np.concatenate([own, heard.reshape(-1, *own.shape[1:])])
        ranks = offers & rank_bits
        freshest = np.empty_like(own)
        for slot in freshest:
            offers.min(axis=0, out=slot)
            np.maximum(offers, (ranks == slot & rank_bits) * empty, out=offers)
        return freshest

    def read(self, taken: Mask, readings: Floats, places: Floats) -> Evidence | None:
        """Arrays are (trials, sensors, ...). Gives what each reading that was taken is worth."""
        trials, sensors = np.nonzero(taken)
        if not len(trials):
            return None
        rows, evidence = self._sensors.read(
            np.flatnonzero(taken),
            Readings(readings[taken], places[sensors], 0.0, self._seeking),
            float(self._tick),
            self._witnesses,
        )
        robots, ranks = self._robots[sensors], self._ranks[sensors]
        self._history[self._tick % len(self._history), trials, ranks] = rows
        events = rows[:, records.CHANGED] + rows[:, records.VERDICT] > 0
        self._events[self._tick % len(self._history), trials, ranks] = events
        slots = ranks
        if not self._slot_each:
            keys = self._keys[:, robots, trials]
            own = (keys & self._rank_bits == ranks) & (keys < self._empty)
            slots = np.where(own.any(axis=0), own.argmax(axis=0), keys.argmax(axis=0))
        self._keys[slots, robots, trials] = ranks
        return evidence

    def discount(self, shares: Floats) -> None:
        """The swarm has kept these shares, (robots, trials), of what each robot's sensor gave."""
        own = shares[self._robots].T.ravel()
        self._sensors.discount(np.arange(len(own)), own)

    def eventful(self) -> Mask:
        """(robots, trials): whether a record tells of a change, a doubt or a fault."""
        trials = np.arange(self._trials)
        events = self._events.take(self._index(self._keys, trials))
        return np.logical_or.reduce(events & (self._keys < self._empty))

    def named(self, chosen: Any) -> NDArray[np.intp]:
        """Like `table`: the sensor that each record names as faulty, or -1."""
        table, ages = self.table(chosen)
        faulty = (table[..., records.VERDICT] > records.Verdict.DOUBTED) & (ages < np.inf)
        ranks = np.moveaxis(self._keys, 0, -1)[chosen] & self._rank_bits
        return np.where(faulty, np.argsort(self._ranks)[ranks], -1)

    @property
    def expiring(self) -> bool:
        """Whether some robot may lose its last record at the next tick."""
        freshest = self._keys.min(axis=0) >> self._shift
        return bool((freshest == (self._empty >> self._shift) - 1).any())

    def table(self, chosen: Any = ...) -> tuple[Floats, Floats]:
        """Records and their ages in ticks, for the (robots, trials) that `chosen` indexes."""
        trials = np.broadcast_to(np.arange(self._trials), self._keys.shape[1:])
        return self._look_up(np.moveaxis(self._keys, 0, -1)[chosen], trials[chosen][..., None])

    def _witnesses(self, chosen: Indices) -> tuple[Floats, Floats]:
        trials, sensors = np.divmod(chosen, len(self._ranks))
        keys = self._keys[:, self._robots[sensors], trials].T
        keys[keys & self._rank_bits == self._ranks[sensors, None]] = self._empty
        return self._look_up(keys, trials[:, None])

    def _look_up(self, keys: Keys, trials: Indices) -> tuple[Floats, Floats]:
        rows = self._history.reshape(-1, self._history.shape[-1])
        table = rows.take(self._index(keys, trials), axis=0).astype(float)
        return table, np.where(keys < self._empty, keys >> self._shift, np.inf)

    def _index(self, keys: Keys, trials: Indices) -> Indices:
        """Where the history holds these records."""
        keys = np.ascontiguousarray(keys, dtype=np.intp)
        length, _, count, _ = self._history.shape
        slots = (self._tick - (keys >> self._shift)) % length
        return (slots * self._trials + trials) * count + (keys & self._rank_bits)
