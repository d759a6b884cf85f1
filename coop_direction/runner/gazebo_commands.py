"""The files and commands of a Gazebo run. This module does not import ROS."""

import os
import shutil
import sys
from pathlib import Path

import yaml

from coop_direction.errors import InputError
from coop_direction.runner.processes import NodeProcess, Program
from coop_direction.runner.tether import tether
from coop_direction.world.gazebo.bridge import bridge_entries
from coop_direction.world.gazebo.scene import WALLS_FILE, walls_mesh, world_sdf
from coop_direction.world.roster import Roster

# What a sourced ROS sets for its own Gazebo and Python, which conda's must not see.
_FOREIGN = (
    "LD_LIBRARY_PATH",
    "PYTHONPATH",
    "GZ_CONFIG_PATH",
    "GZ_SIM_SYSTEM_PLUGIN_PATH",
    "GZ_SIM_PHYSICS_ENGINE_PATH",
)


class GazeboCommands:
    """Writes into `folder`. `prefix` is a conda environment; without one, ROS's Gazebo runs."""

    def __init__(self, roster: Roster, folder: Path, prefix: Path | None) -> None:
        self._prefix = prefix and prefix.expanduser().resolve()
        self._gazebo = self._find()
        self.world_file = folder / "world.sdf"
        self.bridge_file = folder / "bridge.yaml"
        self.world_file.write_text(world_sdf(roster), encoding="utf-8")
        if roster.floor:
            (folder / WALLS_FILE).write_bytes(walls_mesh(roster.floor))
        self._lidars = roster.scenario.has_lidars
        entries = bridge_entries(roster.names, self._lidars)
        self.bridge_file.write_text(yaml.safe_dump(entries), encoding="utf-8")
        partition = os.environ.get("GZ_PARTITION") or f"coop_direction_{os.getpid()}"
        self.environment = {
            f"{brand}_{key}": value
            for brand in ("GZ", "IGN")
            for key, value in (("IP", "127.0.0.1"), ("PARTITION", partition))
        }
        """Keeps Gazebo's traffic on loopback, and apart from any other Gazebo's."""

    def server(self) -> list[str]:
        rendering = ["--headless-rendering"] if self._lidars else []  # A lidar is a camera to it.
        return [*tether(), *self._gazebo, "-s", "-r", *rendering, str(self.world_file)]

    def window(self) -> list[str]:
        return [*tether(), *self._gazebo, "-g"]

    def bridge(self, scenario_file: str) -> NodeProcess | Program:
        """What carries messages between Gazebo and ROS: ros_gz's bridge, or with conda our own."""
        if self._prefix is None:
            topics = {"config_file": str(self.bridge_file)}
            return NodeProcess("parameter_bridge", topics, package="ros_gz_bridge")
        # Gazebo's bindings need a newer C++ library than the system's, which ROS would load first.
        library = self._prefix / "lib" / "libstdc++.so.6"
        files = {"scenario": scenario_file, "bindings": str(self._bindings(self._prefix))}
        adapter = NodeProcess("gazebo_adapter", files).command()
        return Program("gazebo_adapter", ["env", f"LD_PRELOAD={library}", *adapter])

    def _find(self) -> list[str]:
        if self._prefix is None:
            if os.environ.get("ROS_DISTRO") == "humble" and shutil.which("ign"):
                return ["ign", "gazebo"]  # Fortress
            if shutil.which("gz"):
                return ["gz", "sim"]
            raise InputError("gz is not on PATH: install ros_gz, or give gazebo:=CONDA_PREFIX")
        if not (self._bindings(self._prefix) / "gz" / "transport").is_dir():
            raise InputError(
                f"{self._prefix} has no Gazebo for {self._bindings(self._prefix).parent.name}; "
                "`make gazebo` installs one in .gazebo"
            )
        path = f"PATH={self._prefix / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
        return ["env", *(f"-u{name}" for name in _FOREIGN), path, "gz", "sim"]

    @staticmethod
    def _bindings(prefix: Path) -> Path:
        version = f"python{sys.version_info.major}.{sys.version_info.minor}"
        return prefix / "lib" / version / "site-packages"
