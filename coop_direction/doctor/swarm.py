"""Faults that show only when the robots are looked at together."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import cKDTree

from coop_direction.doctor.snapshot import (
    Finding,
    Process,
    Snapshot,
    error,
    listed,
    warning,
)
from coop_direction.motion.states import State
from coop_direction.network.neighborhood import POSITION_LIFETIME
from coop_direction.network.pose import Point
from coop_direction.robot.status import Status
from coop_direction.sensing.slope.agent import GAS, NEEDS_MOTION, WIND_ONLY

SAME_SPOT = 0.1
"""Metres: less than the width of the smallest base. A small radius shrinks it in proportion."""

_WELL_INSIDE = 0.8  # Of the radius. Nearer its edge, reports of different ages may disagree.
_VECTOR = "geometry_msgs/Vector3Stamped"

_MUST_AGREE = {
    "radius": ("unequal_radii", "Give all one radius: a link needs the smaller of two."),
    "update": ("unequal_update", "Give all one update: they cannot read each other's state."),
    "dimensions": (
        "unequal_dimensions",
        "Give all one value: they cannot read each other's state.",
    ),
}


def swarm_faults(snapshot: Snapshot) -> Iterator[Finding]:
    swarms = _grouped(snapshot.newest.values(), "swarm")
    if len(swarms) > 1:
        message = f"robots of different swarms ignore each other: {_tally(swarms)}"
        advice = "If they belong together, give all the same `swarm`."
        yield warning("several_swarms", snapshot.newest, message, advice)
    for robots in swarms.values():
        yield from _disagreements(robots)
        yield from _unequal_gas(snapshot, {robot.name for robot in robots})
        yield from _geometry(robots)
        links = [(robot.name, other) for robot in robots for other in robot.last.neighbors]
        held = {robot.name for robot in robots if robot.last.state == State.HELD}
        # A held robot is meant to be left behind.
        parts = _joined([robot.name for robot in robots], links)
        parts = [part for part in parts if not held.issuperset(part)]
        if len(parts) > 1:
            yield _split(snapshot, parts)
        yield from _sensors(snapshot, parts)


def _grouped(robots: Iterable[Process], key: str) -> dict[str, list[Process]]:
    groups = defaultdict(list)
    for robot in robots:
        groups[str(getattr(robot.last, key))].append(robot)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def _tally(groups: dict[str, list[Process]]) -> str:
    return "; ".join(
        f"{value} for {listed([robot.name for robot in robots])}"
        for value, robots in list(groups.items())[:6]
    )


def _joined(names: Sequence[str], links: Iterable[tuple[str, str]]) -> list[list[str]]:
    """The connected parts, largest first. Links to other names are left out."""
    index = {name: at for at, name in enumerate(names)}
    ends = np.array([(index[a], index[b]) for a, b in links if b in index], int).reshape(-1, 2)
    matrix = sparse.coo_matrix((np.ones(len(ends)), tuple(ends.T)), (len(names), len(names)))
    parts = defaultdict(list)
    for name, label in zip(names, csgraph.connected_components(matrix)[1], strict=True):
        parts[label].append(name)
    return sorted(parts.values(), key=len, reverse=True)


def _disagreements(robots: Sequence[Process]) -> Iterator[Finding]:
    for key, (code, advice) in _MUST_AGREE.items():
        groups = _grouped((r for r in robots if key != "radius" or not r.last.fixed_neighbors), key)
        if len(groups) > 1:
            odd = [robot.name for group in list(groups.values())[1:] for robot in group]
            yield error(code, odd, f"{key} is {_tally(groups)}", advice)


def _unequal_gas(snapshot: Snapshot, names: Collection[str]) -> Iterator[Finding]:
    states = {node.name: node.last.state for node in snapshot.gradients if node.name in names}
    gas = [name for name, state in states.items() if state == GAS]
    if gas and (rest := [name for name, state in states.items() if state not in (GAS, WIND_ONLY)]):
        message = f"gas is true for {listed(gas)}, and false for {listed(rest)}"
        yield error("unequal_gas", rest, message, "Give all one value: their samples do not mix.")


def _located(robot: Process) -> bool:
    reports = (robot.first, robot.last)
    lifetime = max(POSITION_LIFETIME, robot.last.position_timeout)
    fresh = all(r.position and r.position_age <= lifetime for r in reports)
    return fresh and not robot.last.fixed_neighbors and robot.last.radius > 0


def _places(statuses: Iterable[Status]) -> list[Point]:
    return [status.position[:3] for status in statuses if status.position]


def _geometry(robots: Sequence[Process]) -> Iterator[Finding]:
    robots = [robot for robot in robots if _located(robot)]
    if len(robots) < 2:
        return
    by_name = {robot.name: robot for robot in robots}
    radius = min(robot.last.radius for robot in robots)
    for crowd in _joined(list(by_name), _near(robots, min(SAME_SPOT, radius / 20))):
        if len(crowd) > 1:
            x, y, _ = _places([by_name[crowd[0]].last])[0]
            advice = "Odometry starts at zero on every robot: set each one's `origin`."
            yield error(
                "same_spot", crowd, f"{listed(crowd)} claim one spot, ({x:g}, {y:g})", advice
            )
    heard = {robot.name: {*robot.first.neighbors, *robot.last.neighbors} for robot in robots}
    pairs = _near(robots, _WELL_INSIDE * radius)
    pairs += [(other, one) for one, other in pairs]
    if deaf := [(one, other) for one, other in pairs if other not in heard[one]]:
        message = listed([f"{one} does not hear {other}" for one, other in deaf], most=3)
        advice = "Unless another finding explains it, check their network and DDS discovery."
        yield warning("unheard", {one for one, _ in deaf}, f"{message}, though in range", advice)


def _near(robots: Sequence[Process], distance: float) -> list[tuple[str, str]]:
    """Pairs that are this close in both their first and last reports, so not just in passing."""
    first = cKDTree(_places(robot.first for robot in robots)).query_pairs(distance)
    last = cKDTree(_places(robot.last for robot in robots)).query_pairs(distance)
    return [(robots[one].name, robots[other].name) for one, other in sorted(first & last)]


def _split(snapshot: Snapshot, parts: list[list[str]]) -> Finding:
    shown = " | ".join(listed(part, most=4) for part in parts[:6]) + " | ..." * (len(parts) > 6)
    rest = [name for part in parts[1:] for name in part]
    advice = "Mend the other findings first."
    inside, outside = (
        [snapshot.newest[name] for name in names if _located(snapshot.newest[name])]
        for names in (parts[0], rest)
    )
    if inside and outside:
        tree = cKDTree(_places(robot.last for robot in inside))
        gaps, nearest = tree.query(_places(robot.last for robot in outside))
        at = int(gaps.argmin())
        one, other = inside[nearest[at]], outside[at]
        radius = min(robot.last.radius for robot in (one, other))
        if gaps[at] > radius:
            advice = (
                f"{other.name} is {gaps[at]:.3g} m from {one.name}, and the radius is "
                f"{radius:g} m. Bring them closer, raise it, or check `origin`."
            )
    return error("split_swarm", rest, f"the swarm is in {len(parts)} parts: {shown}", advice)


def _sensors(snapshot: Snapshot, parts: list[list[str]]) -> Iterator[Finding]:
    blind, idle, waiting, steered, noseless = (list[str]() for _ in range(5))
    unmoved = {node.name for node in snapshot.gradients if node.last.state == NEEDS_MOTION}
    for part in parts:
        robots = [snapshot.newest[name] for name in part]
        needy = [r for r in robots if r.last.needs_sensor]
        if not needy or any(r.last.readings > r.first.readings for r in robots):
            continue
        # A gas gives no gradient readings, so it is the gradient nodes' samples that count.
        noses = [n for n in snapshot.gradients if n.name in part and n.last.state == GAS]
        if any(nose.last.readings > nose.first.readings for nose in noses):
            continue
        if noses:
            sound = any(nose.last.readings and not nose.last.warning for nose in noses)
            (idle if sound else noseless).extend(part)
        elif any(r.last.readings > 0 and _sensor_topics(snapshot, [r.name]) for r in robots):
            idle += part
        elif all(r.last.controller for r in needy):
            steered += part
        elif any(r.name in unmoved and r.last.drive != "off" for r in robots):
            waiting += part
        else:
            blind += part
    if blind:
        advice = "Publish geometry_msgs/Vector3Stamped on some robot's `gradient`."
        if topics := _sensor_topics(snapshot, blind):
            advice = f"{listed(topics)} has a publisher, but no usable reading has come."
        yield error("no_sensor", blind, f"no sensor is in reach of {listed(blind)}", advice)
    if noseless:
        message = f"no gas sensor in reach of {listed(noseless)} gives samples"
        advice = "See what the gradient nodes say, and check scalar_topic and scalar_type."
        yield error("no_sensor", noseless, message, advice)
    if steered:
        message = f"no gradient reading is in reach of {listed(steered)}"
        advice = "If the controller does not use `estimate`, set needs_sensor to false."
        yield warning("no_estimate", steered, message, advice)
    if waiting:
        message = f"the scalar sensors in reach of {listed(waiting)} give no slope until they move"
        advice = "Once enabled, the robots move a little by themselves to measure it."
        yield warning("needs_motion", waiting, message, advice)
    if idle:
        message = f"no new reading came in reach of {listed(idle)} while listening"
        advice = "If readings are rare, listen longer with --duration."
        yield warning("idle_sensor", idle, message, advice)


def _sensor_topics(snapshot: Snapshot, robots: Collection[str]) -> set[str]:
    inputs = (own for name in robots for own in snapshot.ends(name, _VECTOR))
    # A robot with a controller takes a vector from its eigen node too.
    eigens = {node for nodes in snapshot.eigen_nodes.values() for node in nodes}
    return {end.topic for own in inputs for end in snapshot.facing(own) if end.node not in eigens}
