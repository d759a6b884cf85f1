"""All findings on a snapshot, errors first."""

import re
from collections import defaultdict
from collections.abc import Iterator

from coop_direction.doctor.obstacles import obstacle_faults, other_warnings
from coop_direction.doctor.snapshot import Finding, Snapshot, error, listed, warning
from coop_direction.doctor.swarm import swarm_faults
from coop_direction.doctor.wiring import wiring_faults

# Each eigen node counts the seconds for itself, so one split would be many messages.
_SPLIT = re.compile(r"^(the swarm has split[^;]*?)(?:, since [^;]*)?(; |$)")


def examine(snapshot: Snapshot) -> list[Finding]:
    if not snapshot.names:
        advice = (
            "Use the robots' ROS_DOMAIN_ID, RMW_IMPLEMENTATION, discovery and security settings."
        )
        return [error("no_robots", [], f"no robot is in ROS domain {snapshot.domain}", advice)]
    snapshot = snapshot.without_retired()
    findings = [*wiring_faults(snapshot), *swarm_faults(snapshot)]
    explained = {robot for found in findings if found.level == "error" for robot in found.robots}
    findings += obstacle_faults(snapshot)
    split = any(found.code == "split_swarm" for found in findings)
    findings += _own_warnings(snapshot, explained, split)
    return sorted(dict.fromkeys(findings), key=lambda found: found.level != "error")


def _own_warnings(snapshot: Snapshot, explained: set[str], split: bool) -> Iterator[Finding]:
    """What nodes say themselves, of a faulty sensor for one. On a robot in error it is an echo."""
    for role, processes, echoes in (
        ("robot", snapshot.newest.values(), explained),
        ("eigen", snapshot.eigens, explained),
        ("gradient", snapshot.gradients, set()),  # It knows why a robot has no readings.
    ):
        said = defaultdict(list)
        for process in processes:
            text = other_warnings(process.last) if role == "robot" else process.last.warning
            text = _SPLIT.sub("" if split else r"\1\2", text)
            if text and process.name not in echoes:
                said[text].append(process.name)
        for text, names in said.items():
            message = f"the {role} node of {listed(names)} says: {text}"
            yield warning("node_warning", names, message, "Its values are on /diagnostics.")
