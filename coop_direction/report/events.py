"""What happened in a run, found in its frames and scenario."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csgraph

from coop_direction.errors import InputError
from coop_direction.motion.states import State
from coop_direction.report.series import STATES, Series
from coop_direction.world import graphs
from coop_direction.world.schedule import ScheduledOrder

MOST_OF_A_KIND = 30
_NAMED = 3
_HESITATION = 2.0  # seconds; a shorter halt is no event
_REPEAT = 0.1  # The same thing of the same robot is news again after this share of the run.


class Event(NamedTuple):
    """`kind` is a key of `look.EVENTS`. `frame` is the first one that shows it."""

    time: float
    frame: int
    kind: str
    text: str
    robots: tuple[int, ...]  # Those that it happened to; none if to all.


def find_events(series: Series) -> tuple[list[Event], int]:
    """In order of time, and how many later ones of a frequent kind are left out."""
    if not len(series.time):
        return [], 0
    finders = (_arrival, _scheduled, _orders, _splits, _absences, _faults, _stops)
    found = sorted(event for finder in finders for event in finder(series))
    kinds: dict[str, list[Event]] = {}
    for event in found:
        kinds.setdefault(event.kind, []).append(event)
    kept = sorted(event for own in kinds.values() for event in own[:MOST_OF_A_KIND])
    return kept, len(found) - len(kept)


def place_of(event: Event, series: Series) -> tuple[float, float]:
    """The middle of its robots, or where they were last seen. NaN if that is unknown."""
    robots = list(event.robots) or series.present[event.frame]
    for places in series.poses[event.frame :: -1, :, :2]:
        if len(known := places[robots][np.isfinite(places[robots]).all(axis=1)]):
            return float(known[:, 0].mean()), float(known[:, 1].mean())
    return np.nan, np.nan


def _at(series: Series, time: float, kind: str, text: str, robots: Sequence[int] = ()) -> Event:
    frame = min(int(np.searchsorted(series.time, time - 1e-9)), len(series.time) - 1)
    return Event(float(time), frame, kind, text, tuple(robots))


def _names(series: Series, robots: Sequence[int]) -> str:
    more = f" and {len(robots) - _NAMED:,} more" if len(robots) > _NAMED else ""
    ids = ", ".join(series.record.ids[robot] for robot in robots[:_NAMED])
    return f"robot{'s' * (len(robots) > 1)} {ids}{more}"


def _onsets(series: Series, holds: NDArray[np.bool_], kind: str, text: str) -> Iterator[Event]:
    """An event for each frame in which something, (F, n), begins to hold of some robots."""
    begins = holds & ~np.vstack([np.zeros_like(holds[:1]), holds[:-1]])
    told_at = np.full(holds.shape[1], -np.inf)
    for frame in np.flatnonzero(begins.any(axis=1)):
        time = series.time[frame]
        news = np.flatnonzero(begins[frame] & (time - told_at > _REPEAT * series.time[-1])).tolist()
        told_at[news] = time
        if news:
            words = text.replace("{}", _names(series, news), 1)
            yield _at(series, time, kind, words[0].upper() + words[1:], news)


def _arrival(series: Series) -> Iterator[Event]:
    if series.arrival_time is not None:
        text = f"The swarm arrives, within {series.arrival_distance:.3g} m of the source"
        yield _at(series, series.arrival_time, "arrival", text)
    settled = (series.in_state(State.SETTLED) | ~series.members).all(axis=1)
    if (settled := settled & series.members.any(axis=1)).any():
        yield _at(series, series.time[settled.argmax()], "settled", "Every robot has settled")


def _scheduled(series: Series) -> Iterator[Event]:
    scenario, end = series.record.scenario, series.time[-1]
    start, by, rate = (_number(scenario, key) for key in ("turn_at", "turn_by", "turn_rate"))
    if (by or rate) and start <= end:
        how = [f"by {by:g}°"] * bool(by) + [f"at {rate:g}° a second"] * bool(rate)
        yield _at(series, start, "turn", f"The true direction turns {', then '.join(how)}")
    for time in np.unique(series.death_times[series.death_times <= end]):
        robots = np.flatnonzero(series.death_times == time).tolist()
        yield _at(series, time, "death", f"Death of {_names(series, robots)}", robots)
    for key, owner, part in (
        ("faults", "sensor", "sensor"),
        ("position_faults", "robot", "position"),
    ):
        faults = scenario.get(key)
        for fault in faults if isinstance(faults, list) else ():
            known = isinstance(fault, Mapping) and fault.get(owner) in series.record.ids
            if known and (start := _number(fault, "start")) <= end:
                robots = [series.record.ids.index(fault[owner])]
                text = (
                    f"The {part} of {_names(series, robots)} goes wrong: {fault.get('kind')!s:.40}"
                )
                yield _at(series, start, "injected", text, robots)


def _orders(series: Series) -> Iterator[Event]:
    ids, orders = series.record.ids, series.record.scenario.get("orders")
    for stored in orders if isinstance(orders, (list, tuple)) else ():
        with contextlib.suppress(InputError):
            order = ScheduledOrder.load(stored if isinstance(stored, Mapping) else {})
            if order.at < series.time[-1]:
                robots = [ids.index(order.robot)] if order.robot in ids else []
                yield _at(series, order.at, "order", f"Order: {order.words:.80}", robots)


def _number(values: Mapping[str, Any], key: str) -> float:
    value = values.get(key)
    return float(value) if isinstance(value, (int, float)) and abs(value) < 1e30 else 0.0


def _splits(series: Series) -> Iterator[Event]:
    count = len(series.record.ids)
    for frame in np.flatnonzero(np.diff(series.split, prepend=False)).tolist():
        time = series.time[frame]
        if not series.split[frame]:
            if series.members[frame].sum() > 1 and np.isfinite(series.true_connectivity[frame]):
                yield _at(series, time, "joined", "The swarm is in one piece")
            continue
        adjacency = graphs.adjacency(count, series.member_links(frame))
        present = np.flatnonzero(series.members[frame])
        labels = csgraph.connected_components(adjacency, directed=False)[1][present]
        apart = present[labels != np.bincount(labels).argmax()].tolist()
        verb = "splits into" if (series.true_connectivity[:frame] > 0).any() else "starts in"
        text = f"The swarm {verb} {len(set(labels))} parts"
        yield _at(series, time, "split", f"{text}, with {_names(series, apart)} cut off", apart)


def _absences(series: Series) -> Iterator[Event]:
    gone = np.maximum.accumulate(series.present) & ~series.present
    living = series.time[:, None] < series.death_times
    return _onsets(series, gone & living, "absence", "Nothing more is known of {}")


def _faults(series: Series) -> Iterator[Event]:
    return _onsets(series, series.faulty, "faulty", "The sensor of {} is named as faulty")


def _stops(series: Series) -> Iterator[Event]:
    has_moved = np.maximum.accumulate(series.in_state(*(s for s in STATES if s.kind == "moving")))
    for state in STATES:
        stands = series.in_state(state) & series.present
        if state is State.PARKED:
            stands &= has_moved
        elif state is State.NO_SIGNAL:  # Many a robot hears none in its first moments.
            stands = _lasting(series, stands, _REPEAT * series.time[-1])
        elif state in (State.BLOCKED, State.SENSORS_DISAGREE):
            stands = _lasting(series, stands, _HESITATION)
        elif state.kind != "fault":
            continue
        yield from _onsets(series, stands, "stopped", f"{{}}: {state.meaning}")


def _lasting(series: Series, holds: NDArray[np.bool_], seconds: float) -> NDArray[np.bool_]:
    """Where something holds, and goes on holding for this long or to the end."""
    lapses = np.cumsum(~holds, axis=0)
    return holds & (lapses[np.searchsorted(series.time, series.time + seconds) - 1] == lapses)
