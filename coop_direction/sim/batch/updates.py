"""The update rules' storage for all robots and trials. Arrays are (robots, trials, ...).

The arithmetic is that of `learning.update` and `sensing`, which the robots call too.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from coop_direction.learning import update
from coop_direction.learning.fusion import MAX_SENSORS
from coop_direction.learning.rule import Belief
from coop_direction.learning.update import AGE, VECTOR, WEIGHT
from coop_direction.sensing.pooling import Pooled, pool, unsupported
from coop_direction.sensing.records import Floats, Mask
from coop_direction.sensing.sensors import Evidence
from coop_direction.sim.batch.ledger import Ledgers
from coop_direction.sim.batch.radio import Radio
from coop_direction.world.roster import Roster

_CHUNK = 64  # ticks of link noise drawn at a time


class BatchTick(NamedTuple):
    """`taken` and `readings` are (trials, sensors, ...); the rest have one row a robot."""

    radio: Radio
    taken: Mask
    readings: Floats
    positions: Floats
    present: Mask
    learning_rates: Floats


class BatchRule:
    ledgers: Ledgers

    def __init__(self, roster: Roster, trials: Sequence[int]) -> None:
        self._roster, self._sensors = roster, roster.sensors
        self._parameters = parameters = roster.scenario.robot_parameters()
        shape = (len(roster.ids), len(trials))
        self._estimates = np.zeros((*shape, parameters.dimensions))
        if roster.scenario.initial:
            for robot, slot in np.ndindex(shape):
                self._estimates[robot, slot] = roster.initial_estimate(robot, trials[slot])
        elif parameters.initial_estimate:
            self._estimates[:] = parameters.initial_estimate
        self._informed = np.full(
            shape, bool(roster.scenario.initial or parameters.initial_estimate)
        )
        self._ticks = 0
        # What each robot's records said when it last pooled them:
        self._means = np.full_like(self._estimates, np.nan)
        self._variances, self._noise, self._live_until = np.zeros((3, *shape))
        self._disputed = np.zeros(shape, dtype=bool)

    def step(self, tick: BatchTick) -> None:
        raise NotImplementedError

    @property
    def estimates(self) -> Floats:
        """NaN for a robot that has no information."""
        self._catch_up()
        return np.where(self._informed[..., None], self._estimates, np.nan)

    @property
    def last_estimates(self) -> Floats:
        """Those of the last trial, which is all that a run record needs."""
        return np.where(self._informed[:, -1, None], self._estimates[:, -1], np.nan)

    @property
    def variances(self) -> Floats:
        return self._widened(self._variances)

    @property
    def stepsizes(self) -> Floats:
        return np.full(self._informed.shape, np.nan)

    def beliefs(self) -> list[Belief | None]:
        """Each robot's, in the last trial."""
        columns = (
            self.variances,
            self.stepsizes,
            self._widened(self._noise),
            self._ticks < self._live_until,
            self._disputed,
        )
        return [
            Belief(
                estimate,
                variance,
                None if np.isnan(step) else step,
                noise,
                live,
                disputed,
                named,
            )
            if known
            else None
            for estimate, known, named, variance, step, noise, live, disputed in zip(
                self.estimates[:, -1],
                self._informed[:, -1],
                self.accusations(),
                *(column[:, -1].tolist() for column in columns),
                strict=True,
            )
        ]

    def accusations(self) -> list[tuple[str, ...]]:
        """The sensors that each robot names as faulty, in the last trial."""
        names = [self._roster.names[robot] for robot in self._sensors]
        return [
            tuple(sorted(names[sensor] for sensor in named if sensor >= 0))
            for named in self.ledgers.named(np.s_[:, -1]).tolist()
        ]

    def _catch_up(self) -> None:
        """Do any work that was left until somebody looks."""

    def _read(self, tick: BatchTick) -> Evidence | None:
        self.ledgers.relay(tick.radio)
        return self.ledgers.read(tick.taken, tick.readings, tick.positions[self._sensors])

    def _pool(self, chosen: Any) -> tuple[Pooled, Floats, Floats]:
        table, ages = self.ledgers.table(chosen)
        pooled = pool(table, ages, self._parameters.seeking)
        self._means[chosen], self._variances[chosen] = pooled.mean, pooled.variance
        self._noise[chosen], self._disputed[chosen] = pooled.noise, pooled.disputed
        self._live_until[chosen] = self._ticks + pooled.live_for
        return pooled, table, ages

    def _widened(self, variances: Floats) -> Floats:
        estimates = self.estimates
        offsets = update.squared_offset(estimates, self._means)
        return np.where(np.isnan(offsets), unsupported(estimates), variances + offsets)


class Fusion(BatchRule):
    """Records are pooled only when somebody looks, or before a robot could lose its last."""

    def __init__(self, roster: Roster, trials: Sequence[int]) -> None:
        super().__init__(roster, trials)
        self.ledgers = Ledgers(roster, len(trials), MAX_SENSORS)
        self._pooled_at = 0
        stuck = {fault.sensor for fault in roster.scenario.faults if fault.kind == "stuck"}
        self._all_stick = len(stuck) == len(roster.sensors)

    def step(self, tick: BatchTick) -> None:
        if self.ledgers.expiring or self._all_stick:
            self._catch_up()
        self._ticks += 1
        self._read(tick)

    @property
    def last_estimates(self) -> Floats:
        mean = pool(*self.ledgers.table(np.s_[:, -1])).mean
        return np.where(np.isnan(mean), super().last_estimates, mean)

    def _catch_up(self) -> None:
        if self._pooled_at != self._ticks:
            self._pooled_at = self._ticks
            backed = np.isfinite(self._pool(...)[0].mean[..., 0])
            self._informed |= backed
            np.copyto(self._estimates, self._means, where=backed[..., None])


class _Decaying(BatchRule):
    def __init__(self, roster: Roster, trials: Sequence[int]) -> None:
        super().__init__(roster, trials)
        self.ledgers = Ledgers(roster, len(trials), update.CARRIED_RECORDS, update.RELAY_TICKS)
        self._hurried = np.ones_like(self._informed)
        self._draws = np.empty(0)
        self._randoms = []
        if self._parameters.link_noise:  # The very draws of the agents, which come from the boot.
            seed, robots = roster.scenario.seed, len(roster.ids)
            boots = [
                np.random.default_rng([seed, t, 4]).integers(2**32, size=(robots, 2))
                for t in trials
            ]
            self._randoms = [np.random.default_rng(boot) for boot in np.array(boots).T[0].ravel()]

    def _pull(self, radio: Radio, rows: Floats) -> Floats:
        """`update.pull` with its link noise. Where every message arrives, it is one product."""
        self._ticks += 1
        if not radio.lossy and not self._randoms:
            return (radio.mixing() @ rows.reshape(len(rows), -1)).reshape(rows.shape)
        weights, heard = radio.weights(), radio.hear("rows", rows)
        pulled = update.pull(weights, heard, rows)
        if self._randoms:
            slot, shape = (self._ticks - 1) % _CHUNK, self._estimates.shape
            if slot == 0:
                self._draws = np.stack(
                    [r.standard_normal((_CHUNK, shape[-1])) for r in self._randoms], axis=1
                )
            draws = self._parameters.link_noise * self._draws[slot].reshape(shape)
            if self._parameters.weighs_readings:
                weights = weights * heard[..., WEIGHT]
            pulled[..., -shape[-1] :] += update.link_noise(weights, draws)
        return pulled

    def _due_for_review(self) -> Any:
        """An index of (robots, trials), or None."""
        if self._ticks % update.HURRIED_TICKS:
            return None
        due = update.review_is_due(self._ticks, self._hurried, self.ledgers.eventful())
        return ... if due.all() else np.nonzero(due) if due.any() else None


class PowerLaw(_Decaying):
    def __init__(self, roster: Roster, trials: Sequence[int], error_bars: bool) -> None:
        super().__init__(roster, trials)
        self._power, self._error_bars = self._parameters.power or 0.0, error_bars
        self._own_ticks = np.zeros(len(roster.ids))
        self._all_informed = False
        self._readings = np.zeros_like(self._estimates)
        self._measured = np.zeros_like(self._estimates[..., :1])

    def step(self, tick: BatchTick) -> None:
        radio = tick.radio
        if not self._all_informed:
            self._informed |= (radio.fresh & radio.hear("informed", self._informed)).any(axis=0)
            self._informed[self._sensors] |= tick.taken.T
            self._all_informed = bool(self._informed.all())
        self._own_ticks += tick.present
        self._readings[self._sensors] = tick.readings.swapaxes(0, 1)
        self._measured[self._sensors, :, 0] = tick.taken.T
        pulled, gains = self._pull(radio, self._estimates), self._gains()[..., None]
        self._estimates = update.paper_step(
            self._estimates, pulled, self._readings, self._measured, gains
        )
        if self._error_bars:
            self._read(tick)
            if (due := self._due_for_review()) is not None:
                self._hurried[due] = np.isnan(self._pool(due)[0].mean[..., 0])

    @property
    def stepsizes(self) -> Floats:
        return np.where(self._informed, 4 * self._gains(), np.nan)

    def _gains(self) -> Floats:
        return update.power_gain(np.maximum(self._own_ticks, 1), self._power)[:, None]


class Auto(_Decaying):
    def __init__(self, roster: Roster, trials: Sequence[int]) -> None:
        super().__init__(roster, trials)
        guesses = update.GUESS * self._informed
        self._evidence = update.as_evidence(guesses, 0 * guesses, self._estimates)

    def step(self, tick: BatchTick) -> None:
        evidence, noisy = self._evidence, bool(self._randoms)
        readings = np.zeros_like(evidence)
        if (taken := self._read(tick)) is not None:
            trials, sensors = np.nonzero(tick.taken)
            readings[self._sensors[sensors], trials] = update.as_evidence(*taken)
        beta = update.damping(evidence, tick.learning_rates[:, None, None]) if noisy else 1.0
        evidence = update.weighted_step(evidence, self._pull(tick.radio, evidence), readings, beta)
        if (due := self._due_for_review()) is not None:
            pooled, table, ages = self._pool(due)
            kept = np.ones(self._hurried.shape)
            evidence[due], restarted, kept[due] = update.review(
                evidence[due], pooled, table, ages, noisy
            )
            self._hurried[due] = restarted | np.isnan(pooled.mean[..., 0])
            self.ledgers.discount(kept)
        self._evidence = evidence

    @property
    def last_estimates(self) -> Floats:
        self._catch_up()
        return super().last_estimates

    @property
    def stepsizes(self) -> Floats:
        ages = update.per_weight(self._evidence)[..., AGE]
        return update.stepsize(np.where(update.informed(self._evidence[..., WEIGHT]), ages, np.nan))

    def _catch_up(self) -> None:
        self._estimates = update.per_weight(self._evidence)[..., VECTOR]
        self._informed = update.informed(self._evidence[..., WEIGHT])
