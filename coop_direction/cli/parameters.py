"""`coop-direction parameters`: the tables of settings, as a file to start from or as docs."""

import argparse
import json
from collections.abc import Iterable

from coop_direction.robot.parameters import RobotParameters
from coop_direction.sensing.slope.parameters import SlopeParameters
from coop_direction.settings import Row, rows
from coop_direction.spectrum.parameters import EigenParameters
from coop_direction.world.faults import Death, LidarFault, PositionFault, SensorFault
from coop_direction.world.scenario import Scenario
from coop_direction.world.schedule import ScheduledOrder

_SECTIONS = {
    "robot_node": RobotParameters,
    "eigen_node": EigenParameters,
    "gradient_node": SlopeParameters,
    "Scenario keys": Scenario,
    "Each of a scenario's `faults`": SensorFault,
    "Each of a scenario's `position_faults`": PositionFault,
    "Each of a scenario's `lidar_faults`": LidarFault,
    "Each of a scenario's `deaths`": Death,
    "Each of a scenario's `orders`": ScheduledOrder,
}
_PREFACE = """\
# Parameters and scenario keys

`coop-direction parameters --markdown` writes this page from the tables that check the values.
Without the option it prints `config/default.yaml`, a parameter file to start from.

Nodes read their parameters once, at start, and refuse an unknown name or a wrong value.
`5` serves for `5.0`. ROS cannot read a list that mixes the two, so write `[1.0, 0.5, 0.0]`.
One file keyed `/**` serves all of a robot's nodes, in any namespace.
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--markdown", action="store_true", help="print the reference page instead")


def execute(arguments: argparse.Namespace) -> int:
    print(reference_page() if arguments.markdown else parameter_file(), end="")
    return 0


def parameter_file() -> str:
    lines = ["# Printed by `coop-direction parameters`.", "/**:", "  ros__parameters:"]
    for row in {row.name: row for row in rows(RobotParameters) + rows(EigenParameters)}.values():
        unset = "# " if row.default in (None, (), {}) else ""  # ROS has no empty value.
        lines += [f"    # {row.rule.doc}", f"    {unset}{row.name}: {json.dumps(row.default)}"]
    return "\n".join(lines) + "\n"


def reference_page() -> str:
    sections = (f"## {title}\n\n{_table(rows(table))}" for title, table in _SECTIONS.items())
    return "\n".join([_PREFACE, *sections])


def _table(table: Iterable[Row]) -> str:
    lines = ["| Name | Default | Meaning | Allowed |", "|---|---|---|---|"]
    for row in table:
        default = "" if row.default in (None, (), {}, "") else f"`{json.dumps(row.default)}`"
        lines.append(f"| `{row.name}` | {default} | {row.rule.doc} | {row.allowed} |")
    return "\n".join(lines) + "\n"
