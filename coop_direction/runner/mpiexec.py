"""Runs a subcommand again under mpiexec, on this machine alone.

The usual launchers, Hydra and Open MPI's, listen on every interface even for local ranks.
MPICH's `mpiexec.gforker` forks its ranks and talks to them over socket pairs, so we use only that.
"""

import contextlib
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence

from coop_direction.errors import InputError
from coop_direction.matrix.parameters import OWN_GROUP
from coop_direction.runner.tether import tether

_RANK_VARIABLES = ("PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK")
_LOOPBACK = {"FI_TCP_IFACE": "lo", "FI_SOCKETS_IFACE": "lo", "UCX_TLS": "self,sm"}


def launched_rank() -> int | None:
    """This process's rank if mpiexec or srun started it."""
    return next((int(os.environ[name]) for name in _RANK_VARIABLES if name in os.environ), None)


def relaunch(words: Sequence[str], ranks: int) -> int:
    # The mpiexec beside this Python belongs to the library that its mpi4py loads.
    search = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", "")])
    launcher = shutil.which("mpiexec.gforker", path=search)
    if launcher is None or importlib.util.find_spec("mpi4py") is None:
        raise InputError(
            "to start ranks, MPI needs mpi4py and MPICH's mpiexec.gforker: install the package's "
            f"`mpi` extra, or put your own `mpiexec -n {ranks}` before this command"
        )
    # When a rank dies, the launcher interrupts the others. Left to live, they can say which agents
    # it held, and then they end the whole process group.
    deaf = ["sh", "-c", 'trap "" INT QUIT; exec "$@"', "sh", *tether()]
    program = [*deaf, sys.executable, "-m", "coop_direction", *words]
    environment = {**os.environ, **_LOOPBACK, OWN_GROUP: "1"}
    environment.pop("MPIEXEC_USE_PORT", None)
    with subprocess.Popen(
        [*tether(), launcher, "-n", str(ranks), *program],
        stdin=subprocess.DEVNULL,
        env=environment,
        start_new_session=True,
    ) as job:

        def end(*_: object) -> None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)

        previous = signal.signal(signal.SIGTERM, end)
        try:
            status = job.wait()
        finally:
            end()
            signal.signal(signal.SIGTERM, previous)
    return status if status in (0, 2) else 1
