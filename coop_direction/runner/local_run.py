"""A whole scenario on real nodes on this machine, shared among this process and children."""

import itertools
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from coop_direction.nodes.lifecycle import hosting
from coop_direction.nodes.swarm import host_swarm
from coop_direction.nodes.world import WorldNode
from coop_direction.runner.isolation import private_domain
from coop_direction.runner.processes import Children
from coop_direction.runner.simulation import Simulation
from coop_direction.world.frames import Frame
from coop_direction.world.sample_log import OnSamples

_WORLD_COST = 0.33  # of the CPU that its robots take


def run_locally(
    simulate: Callable[[Path], Simulation],
    processes: int | None,
    on_frame: Callable[[Frame], None],
    on_ticks: Callable[[int], object],
    on_samples: OnSamples,
) -> dict[str, Any]:
    """The robots are shared among `processes`, this one included. With None, a child has all."""
    with private_domain() as environment, tempfile.TemporaryDirectory() as folder:
        simulation = simulate(Path(folder))
        roster, edges = simulation.roster, _edges(processes) if processes else [0.0, 1.0]
        if roster.scenario.controller:  # One that hangs here would leave nobody to end the run.
            edges = np.linspace(0.0, 1.0, max(len(edges), 2)).tolist()
        os.environ.update(environment)
        with hosting([]) as host, Children(simulation.environment) as children:
            for process in simulation.processes(list(itertools.pairwise(edges))):
                children.start(process.command(simulation.sim_time))
            if edges[0]:
                host_swarm(host, host.guest("swarm_0", "/"), roster, (0.0, edges[0]))
            node = host.guest("world", "/", simulation.sim_time)
            world = WorldNode(node, roster, simulation.poses)
            return world.run(host, on_frame, on_ticks, on_samples, children.check)


def _edges(processes: int) -> list[float]:
    """Where each process's share of the swarm ends. The first also has the world to run."""
    first = max(0.0, (1 + _WORLD_COST) / processes - _WORLD_COST)
    return np.linspace(first, 1.0, processes).tolist()
