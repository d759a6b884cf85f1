"""Works out the nodes of spectrum.launch.py, before any starts. It does not import ROS.

A passenger is a robot node and an eigen node on a robot that somebody else's controller drives.
The robot node only finds the neighbours, so whatever a file says of motion is left out.
"""

import dataclasses
import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from coop_direction.errors import InputError
from coop_direction.motion.parameters import MotionParameters
from coop_direction.network.parameters import NetworkParameters
from coop_direction.runner.processes import NodeProcess
from coop_direction.runner.profiles import ROWS, Resolved, full_namespace, resolve
from coop_direction.settings import rows
from coop_direction.spectrum.parameters import EigenParameters

_OWN = {row.name for row in rows(NetworkParameters)} | {"position_error", "base"}
_MOTION = {row.name for row in rows(MotionParameters)} - _OWN
_POSITION = ("position_source", "origin", "world_frame", "base_frame")
_EIGEN = [row.name for row in rows(EigenParameters) if row.name != "simulated_loss"]
_PARAMETERS = ("radius", *_POSITION, *_EIGEN, "use_sim_time")
_TOPICS = {"odom": "nav_msgs/Odometry", "pose": "geometry_msgs/PoseStamped"}
_TOPIC = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)
_SHARE = 10  # robots a process, so that fast poses or a busy `/tf` are spread over the cores
_PROCESSES = 8  # on one clock. DDS discovery fails at some tens of processes a host.

ARGUMENTS = {
    "namespace": ("", "The robot's name, or several names, as in r1,r2,r3."),
    **{
        f"{topic}_topic": (
            "",
            f"The {kind} to read, if not `{topic}`. `{{name}}` stands for each robot's name. "
            "Or list one topic for each robot.",
        )
        for topic, kind in _TOPICS.items()
    },
    "params_file": ("", "A ROS parameter file. A section such as `/r1/**` is for one robot."),
    **{name: ("", ROWS[name].rule.doc) for name in _PARAMETERS},
}
"""Each launch argument's default and description. An empty one leaves the matter to the file."""


class Passenger(NamedTuple):
    """`topics` gives the actual name of each input that was renamed."""

    namespace: str
    parameters: Resolved
    topics: Mapping[str, str]


def passengers(given: Mapping[str, str], outer: str = "") -> list[Passenger]:
    """From the launch `ARGUMENTS` that are `given`, under the namespace `outer`."""
    names = _items(given.get("namespace", "")) or [""]
    namespaces = [full_namespace(name, outer) for name in names]
    _check_names(namespaces)
    arguments = {name: given[name] for name in _PARAMETERS if given.get(name)}
    arguments["needs_sensor"] = "false"
    if "origin" in arguments and len(names) > 1:
        raise InputError(
            "origin is for one robot; give each of several its own in params_file, "
            f"in a section such as `{namespaces[0]}/**:`"
        )
    named = {
        topic: _topics(f"{topic}_topic", text, names, namespaces)
        for topic in _TOPICS
        if (text := given.get(f"{topic}_topic"))
    }
    if list(named) == ["pose"]:
        arguments.setdefault("position_source", "pose")
    files = [Path(given["params_file"]).expanduser()] if given.get("params_file") else []
    found = [
        Passenger(
            namespace,
            resolve(namespace, files, arguments, ignored=_MOTION),
            {topic: actual[index] for topic, actual in named.items()},
        )
        for index, namespace in enumerate(namespaces)
    ]
    _check_used(given, {each.parameters.robot.position_source for each in found})
    return found


def shared_processes(
    robots: Sequence[Passenger], remappings: Mapping[str, str], folder: Path
) -> list[tuple[NodeProcess, bool]]:
    """A few processes that host all the robots, each with whether it uses simulated time.

    `remappings` are for every robot. The processes read their robots from files in `folder`.
    """
    processes: list[tuple[NodeProcess, bool]] = []
    for sim_time in (False, True):
        alike = [each for each in robots if each.parameters.use_sim_time == sim_time]
        count = min(math.ceil(len(alike) / _SHARE), _PROCESSES)
        for index in range(count):
            share = alike[index * len(alike) // count : (index + 1) * len(alike) // count]
            # Named after a robot, so that the nodes of two launches do not share a name.
            name = "passengers" + share[0].namespace.replace("/", "_")
            manifest = folder / f"{len(processes)}.json"
            manifest.write_text(json.dumps([_entry(each, remappings) for each in share]))
            process = NodeProcess("passengers_node", {"manifest": str(manifest)}, name=name)
            processes.append((process, sim_time))
    return processes


def _entry(passenger: Passenger, remappings: Mapping[str, str]) -> dict[str, object]:
    return {
        "namespace": passenger.namespace,
        "robot": dataclasses.asdict(passenger.parameters.robot),
        "eigen": dataclasses.asdict(passenger.parameters.eigen),
        "remappings": {**passenger.topics, **remappings},
    }


def _items(text: str) -> list[str]:
    return re.findall(r"""[^\s,\[\]'"]+""", text)


def _check_names(namespaces: Sequence[str]) -> None:
    if "/" in namespaces:
        raise InputError("name the robot, as in namespace:=r1, or several, as in namespace:=r1,r2")
    if twice := _repeated(namespaces):
        raise InputError(f"namespace: {twice:.80} is given twice")


def _topics(argument: str, text: str, names: Sequence[str], namespaces: Sequence[str]) -> list[str]:
    """Each robot's topic, by its full name."""
    patterns = _items(text)
    if len(patterns) not in (1, len(names)):
        raise InputError(
            f"{argument} must be one topic, or one for each of the {len(names)} in namespace, "
            f"not {len(patterns)}"
        )
    patterns *= len(names) // len(patterns)
    topics = []
    for pattern, name, namespace in zip(patterns, names, namespaces, strict=True):
        topic = pattern.replace("{name}", (name or namespace).strip("/"))
        if not _TOPIC.fullmatch(topic):
            raise InputError(
                f"{argument} must be a ROS name such as /mocap/{{name}}/pose, not {topic!r:.80}"
            )
        topics.append(full_namespace(topic, namespace))
    if twice := _repeated(topics):
        raise InputError(
            f"{argument}: several robots would read {twice:.80}; "
            "write {name} where the robot's name goes, or list one topic for each"
        )
    return topics


def _check_used(given: Mapping[str, str], sources: set[str]) -> None:
    """An argument with no effect is a sign that the robots would be misplaced."""
    users = {
        "odom_topic": {"odom", "gps"},
        "pose_topic": {"pose"},
        "origin": {"odom", "gps", "fixed"},
    }
    for argument, able in users.items():
        if given.get(argument) and not able & sources:
            raise InputError(
                f"{argument} has no effect with position_source {' or '.join(sorted(sources))}"
            )


def _repeated(names: Sequence[str]) -> str | None:
    name, count = Counter(names).most_common(1)[0]
    return name if count > 1 else None
