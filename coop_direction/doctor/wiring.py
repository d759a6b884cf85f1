"""Faults in how each robot's nodes are started and connected."""

import math
from collections import defaultdict
from collections.abc import Iterator

from coop_direction.doctor.obstacles import other_warnings
from coop_direction.doctor.snapshot import (
    GOAL,
    Endpoint,
    Finding,
    Process,
    Snapshot,
    error,
    listed,
    warning,
)
from coop_direction.network.clock import JITTER
from coop_direction.network.neighborhood import POSITION_LIFETIME
from coop_direction.sensing.position.limits import Doubt
from coop_direction.sensing.scalar_types import SCALAR_TYPES

_TWISTS = ("geometry_msgs/Twist", "geometry_msgs/TwistStamped")
_SCALARS = {f"{package}/{kind}": kind for package, kind, _ in SCALAR_TYPES.values()}
_CLOCK = "rosgraph_msgs/Clock"
_WIND = "geometry_msgs/Vector3Stamped"
_POSITIONS = {
    "odom": "nav_msgs/Odometry",
    "pose": "geometry_msgs/PoseStamped",
    "gps": "sensor_msgs/NavSatFix",
    "tf": "tf2_msgs/TFMessage",
}
_NOT_SCALARS = (_CLOCK, _WIND, *_POSITIONS.values(), "std_msgs/UInt8MultiArray")
_UNHEEDED = ("no_base", "twist_mismatch", "qos_mismatch")
_TRUST = (
    "If the position is right, call `ros2 service call {0}/trust_position std_srvs/srv/Trigger`."
)
_REMEDIES = {
    Doubt.FROZEN: "Check the tracker, the motors and twist_mux. It resumes by itself.",
    Doubt.WRONG_WAY: "Check that the pose's x axis is forward, and who else drives the base.",
    Doubt.MIRRORED: "Give the pose as REP 103 does: x forward, y left, z up, yaw to the left.",
    Doubt.LEAP: f"Check the localiser. {_TRUST}",
    Doubt.RESET: "Restart the robot node with `origin` set to where the odometry restarted.",
    Doubt.TILTED: "Stand the robot upright, check the tracker's axes, or raise max_tilt.",
    Doubt.OUTSIDE: f"Check `origin` and `arena`, or reset the odometry. {_TRUST}",
    Doubt.DRIFTED: "Run a localiser, such as AMCL, and set position_source to tf. Or put the robot "
    "back at its origin, and restart its base and its node.",
}


def wiring_faults(snapshot: Snapshot) -> Iterator[Finding]:
    yield from _silent_nodes(snapshot)
    yield from _several_clocks(snapshot)
    yield from _duplicate_names(snapshot)
    yield from (mismatches := list(_mismatches(snapshot)))
    for robot in snapshot.newest.values():
        if robot.last.failure:
            advice = "Mend the controller, and restart the robot node."
            yield error("controller_failed", [robot.name], robot.last.failure, advice)
        yield from _position(snapshot, robot)
        yield from (base := list(_base(snapshot, robot)))
        # A base that gets no commands stands still, which looks like a frozen tracker.
        unheeded = any(
            found.code in _UNHEEDED and robot.name in found.robots for found in mismatches + base
        )
        if not (unheeded and robot.last.position_doubt == Doubt.FROZEN.name.lower()):
            yield from _doubt(robot)
    if idle := [n for n, robot in snapshot.newest.items() if robot.last.drive == "not enabled"]:
        advice = "Run `coop-direction enable` when they may move."
        yield warning("not_enabled", idle, f"no heartbeat reaches {listed(idle)}", advice)
    if alone := snapshot.newest.keys() - {eigen.name for eigen in snapshot.eigens}:
        advice = "Start eigen_node in the same namespace, or the robot knows no connectivity."
        yield warning("no_eigen_node", alone, f"no eigen node reports for {listed(alone)}", advice)


def _silent_nodes(snapshot: Snapshot) -> Iterator[Finding]:
    silent = snapshot.robot_nodes.keys() - snapshot.newest.keys()
    if waiting := {name for name in silent if snapshot.own(name, _CLOCK)}:
        message = f"simulated time stands still for {listed(waiting)}"
        advice = "Start or unpause the simulator and bridge /clock, or set use_sim_time to false."
        yield error("no_clock", waiting, message, advice)
    if hung := silent - waiting:
        message = f"nothing comes on /diagnostics from {listed(hung)}"
        yield error("silent_robot", hung, message, "The node hangs, or its messages are lost.")


def _several_clocks(snapshot: Snapshot) -> Iterator[Finding]:
    followers = defaultdict(list)
    for name in snapshot.names:
        if own := snapshot.own(name, _CLOCK):
            followers[own.topic].append(name)
    for topic, names in followers.items():
        # Bridges often share a name, so it is the publishers that are counted.
        senders = [end.node for end in snapshot.by_topic[topic] if end.publishes]
        if len(senders) > 1:
            message = f"{topic} has {len(senders)} publishers: {listed(set(senders))}"
            advice = f"Bridge it only once. If they differ by over {JITTER:g} s, the robots stop."
            yield warning("several_clocks", names, message, advice)


def _duplicate_names(snapshot: Snapshot) -> Iterator[Finding]:
    starts = defaultdict(list)
    for robot in snapshot.robots:
        starts[robot.name].append(robot)
    for name in snapshot.names:
        # A restart also brings a second boot id, but only after the first has fallen silent.
        newest = max((robot.first_at for robot in starts[name]), default=0.0)
        robots = sum(robot.last_at >= newest for robot in starts[name])
        eigens = len(snapshot.eigen_nodes.get(name, ()))
        if robots > 1 or (eigens > 1 and len(starts[name]) < 2):
            nodes = f"{robots} robot" if robots > 1 else f"{eigens} eigen"
            advice = "Give each robot its own namespace, or stop the node that was left running."
            yield error("duplicate_name", [name], f"{nodes} nodes are called {name}", advice)


def _mismatches(snapshot: Snapshot) -> Iterator[Finding]:
    owners = {
        node: robot
        for nodes_of in (snapshot.robot_nodes, snapshot.eigen_nodes, snapshot.gradient_nodes)
        for robot, nodes in nodes_of.items()
        for node in nodes
    }
    for publisher, subscription, reason in snapshot.clashes:
        if robots := {owners[end.node] for end in (publisher, subscription) if end.node in owners}:
            other = publisher.node if subscription.node in owners else subscription.node
            message = f"{subscription.node} cannot hear {publisher.node} on {publisher.topic}"
            advice = f"Change the QoS of {other}."
            yield error("qos_mismatch", robots, f"{message}: {reason}", advice)
    for ends in snapshot.by_topic.values():
        if len({end.kind for end in ends}) > 1:
            for own in (end for end in ends if end.node in owners):
                for other_end in snapshot.facing(own):
                    if other_end.kind != own.kind:
                        yield _type_mismatch(snapshot, owners[own.node], own, other_end)


def _type_mismatch(snapshot: Snapshot, robot: str, own: Endpoint, other: Endpoint) -> Finding:
    sender, receiver = (own, other) if own.publishes else (other, own)
    message = (
        f"{sender.node} sends {sender.kind} on {own.topic}, "
        f"but {receiver.node} takes {receiver.kind}"
    )
    if own.kind in _TWISTS and other.kind in _TWISTS:
        stamped = str(other.kind == _TWISTS[1]).lower()
        return error("twist_mismatch", [robot], message, f"Set cmd_vel_stamped to {stamped}.")
    advice = f"Make {other.node} use {own.kind}."
    if receiver.node in snapshot.gradient_nodes.get(robot, ()):
        if receiver.kind == _WIND:
            advice = f"Republish it as a {_WIND} that points where the air goes, in m/s."
        elif receiver.kind not in _NOT_SCALARS:
            advice = (
                f"Set scalar_type to {_SCALARS[sender.kind]}."
                if sender.kind in _SCALARS
                else f"Set scalar_type to {sender.kind}.FIELD, with the field that has the value."
            )
    return error("type_mismatch", [robot], message, advice)


def _position(snapshot: Snapshot, robot: Process) -> Iterator[Finding]:
    age = robot.last.position_age
    stops = robot.last.drive == "stale position"
    needed = not robot.last.fixed_neighbors or robot.last.drive != "off"
    if not needed or (age <= max(POSITION_LIFETIME, robot.last.position_timeout) and not stops):
        return
    source = robot.last.position_source
    # TF has four topics, of which any may carry the position.
    ends = snapshot.ends(robot.name, _POSITIONS.get(source, ""))
    own = max(ends, key=lambda e: (any(snapshot.facing(e)), "static" not in e.topic), default=None)
    topic = own.topic if own else source
    since = "" if age == math.inf else f" for {age:g} s"
    what = "odometry" if source == "odom" else "position"
    message = f"{robot.name} has had no {what}{since}"
    if senders := {end.node for end in snapshot.facing(own)}:
        message += f", though {listed(senders)} offers {topic}"
        said = other_warnings(robot.last).split("; ")
        if reasons := "; ".join(part for part in said if not part.startswith("no position")):
            message += f" (it says: {reasons})"
        advice = "Check that the driver still sends, and faster than position_timeout."
    else:
        message += f": nothing publishes {topic}"
        advice = "Start the driver in the robot's namespace."
        if own and (unused := _unused_topics(snapshot, own.kind)):
            advice = f"Nobody in the swarm reads {listed(unused)}: remap {topic} if that is it."
    yield error("no_odometry", [robot.name], message, advice)


def _doubt(robot: Process) -> Iterator[Finding]:
    if doubt := Doubt.__members__.get(robot.last.position_doubt.upper()):
        message = f"{robot.name} stands, since its position is in doubt: {doubt.value}"
        advice = _REMEDIES[doubt].format(robot.name.rstrip("/"))
        yield error(f"position_{doubt.name.lower()}", [robot.name], message, advice)


def _unused_topics(snapshot: Snapshot, kind: str) -> set[str]:
    read = {end.topic for name in snapshot.names if (end := snapshot.own(name, kind))}
    offered = {end.topic for end in snapshot.endpoints if end.publishes and end.kind == kind}
    return offered - read - {GOAL}


def _base(snapshot: Snapshot, robot: Process) -> Iterator[Finding]:
    own = snapshot.own(robot.name, *_TWISTS, publishes=True)
    if own is None:
        return
    ends = snapshot.by_topic[own.topic]
    senders = {end.node for end in ends if end.publishes}
    listeners = {end.node for end in ends if not end.publishes}
    # A node on both sides is a watchdog, which is neither a base nor a rival.
    if not listeners - senders:
        advice = "Start the base's driver in the robot's namespace, or remap cmd_vel."
        yield error("no_base", [robot.name], f"no base listens to {own.topic}", advice)
    if rivals := senders - listeners - {own.node}:
        message = f"{listed(rivals)} also commands {own.topic}"
        advice = "Give each its own topic, and let twist_mux choose."
        yield warning("rival_command", [robot.name], message, advice)
