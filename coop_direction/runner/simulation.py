"""The one list of a simulated swarm's processes, for `run`, `gazebo` and the launch files.

The world node is not on it: a command runs that in its own process, and a launch file adds it.
This module does not import ROS.
"""

from collections.abc import Sequence
from pathlib import Path

from coop_direction.runner.gazebo_commands import GazeboCommands
from coop_direction.runner.processes import NodeProcess, Program
from coop_direction.world.roster import Roster
from coop_direction.world.scenario_file import write_scenario


class Simulation:
    """A swarm in the built-in world. Its files go in `folder`."""

    command = "run"
    poses = ""
    """Each robot's true odometry, when a simulator moves the robots."""
    sim_time = False

    def __init__(self, roster: Roster, folder: Path) -> None:
        self.roster = roster
        self.scenario = {"scenario": str(folder / "scenario.yaml")}
        self.environment: dict[str, str] = {}
        self._simulator: list[NodeProcess | Program] = []
        write_scenario(roster.scenario, Path(self.scenario["scenario"]))

    def processes(
        self, shares: Sequence[tuple[float, float]] = ((0.0, 1.0),)
    ) -> list[NodeProcess | Program]:
        """The simulator's processes, and a swarm node for each share of the robots."""
        swarms = [
            NodeProcess("swarm_node", {**self.scenario, "share": share}, name=f"swarm_{number}")
            for number, share in enumerate(shares, 1)
        ]
        whole = [NodeProcess("swarm_node", self.scenario)]
        return [*self._simulator, *(whole if list(shares) == [(0.0, 1.0)] else swarms)]


class TurtlesimSimulation(Simulation):
    command = "turtlesim"
    poses = "odom"

    def __init__(self, roster: Roster, folder: Path) -> None:
        super().__init__(roster, folder)
        self._simulator = [
            NodeProcess("turtlesim_node", package="turtlesim"),
            NodeProcess("turtlesim_adapter", self.scenario),
        ]


class GazeboSimulation(Simulation):
    """`prefix` is a conda environment; without one, ROS's Gazebo and bridge run."""

    command = "gazebo"
    poses = "odom"
    sim_time = True

    def __init__(
        self, roster: Roster, folder: Path, prefix: Path | None, gui: bool = False
    ) -> None:
        gazebo = GazeboCommands(roster, folder, prefix)
        super().__init__(roster, folder)
        self.environment = gazebo.environment
        self._simulator = [
            Program("gazebo", gazebo.server()),
            gazebo.bridge(self.scenario["scenario"]),
            *([Program("gazebo_window", gazebo.window(), essential=False)] if gui else []),
            NodeProcess("watchdog_node", {"robots": roster.names}),
        ]
