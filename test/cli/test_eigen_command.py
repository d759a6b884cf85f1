import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from matrix_examples import grid_laplacian, grid_spectrum
from scipy.sparse import save_npz

from coop_direction.cli.main import main

COMMAND = [sys.executable, "-m", "coop_direction", "eigen"]


@pytest.fixture
def grid(tmp_path):
    save_npz(tmp_path / "grid.npz", grid_laplacian(8))
    return str(tmp_path / "grid.npz")


def answer(*words):
    done = subprocess.run([*words, "--json"], capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_json_holds_the_eigenvalues_and_the_vectors_are_saved_once(grid, tmp_path, capsys):
    words = ["eigen", grid, "--k", "2", "--largest", "--json", "--vectors", str(tmp_path / "v.npy")]
    assert main(words) == 0
    result, vectors = json.loads(capsys.readouterr().out), np.load(tmp_path / "v.npy")
    assert result["converged"]
    assert result["eigenvalues"] == pytest.approx(grid_spectrum(8)[:-3:-1])
    left = np.linalg.norm(grid_laplacian(8) @ vectors - vectors * result["eigenvalues"], axis=0)
    assert result["residuals"] == pytest.approx(left, rel=1e-3)
    assert main(words) == 2
    assert "never overwritten" in capsys.readouterr().err


def test_an_unconverged_answer_says_so_and_exits_1(grid, capsys):
    assert main(["eigen", grid, "--max-iterations", "2"]) == 1
    assert "NOT CONVERGED" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["--agents", "0"], 2, "agents must be a whole number at least 1"),
        (["--loss", "30"], 2, "loss must be"),
        (["--ranks", "2"], 2, "--transport mpi"),
        (["--outages", "3@0.2"], 1, "agent 3"),
    ],
)
def test_a_failure_is_one_line_that_names_the_cause(grid, capsys, words, status, cause):
    assert main(["eigen", grid, *words]) == status
    out, err = capsys.readouterr()
    assert not out
    assert cause in err.splitlines()[-1]


@pytest.mark.parametrize("method", ["lobpcg", pytest.param("neural", marks=pytest.mark.slow)])
@pytest.mark.parametrize("transport", ["mpi", pytest.param("ros", marks=pytest.mark.ros)])
def test_every_transport_gives_the_local_answer(grid, capsys, transport, method):
    pytest.importorskip("mpi4py" if transport == "mpi" else "rclpy")
    words = [grid, "--agents", "4", "--method", method, "--loss", "0.1", "--delay", "0.005"]
    main(["eigen", *words, "--json"])
    local, other = (
        json.loads(capsys.readouterr().out),
        answer(*COMMAND, *words, "--transport", transport),
    )
    assert other["eigenvalues"] == pytest.approx(grid_spectrum(8)[:1], rel=1e-9)
    for key in ("eigenvalues", "residuals", "iterations", "published_estimate"):
        assert other.get(key) == local.get(key)


@pytest.fixture
def mpiexec():
    pytest.importorskip("mpi4py")
    if not (launcher := Path(sys.executable).with_name("mpiexec.gforker")).exists():
        pytest.skip("needs program: mpiexec")
    return [str(launcher)]


def test_under_mpiexec_spare_ranks_leave_and_one_answer_is_printed(grid, mpiexec):
    result = answer(*mpiexec, "-n", "3", *COMMAND, grid, "--transport", "mpi", "--agents", "2")
    assert result["eigenvalues"] == pytest.approx(grid_spectrum(8)[:1], rel=1e-9)


@pytest.mark.usefixtures("mpiexec")
def test_bad_input_under_mpi_gives_one_message_and_exits_2(tmp_path):
    words = [*COMMAND, str(tmp_path / "absent.mtx"), "--transport", "mpi", "--ranks", "2"]
    done = subprocess.run(words, capture_output=True, text=True, timeout=240)
    assert (done.returncode, done.stdout, done.stderr.count("absent.mtx")) == (2, "", 1)


def descendants(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [found for child in map(int, children) for found in (child, *descendants(child))]


@pytest.mark.usefixtures("mpiexec")
def test_neither_the_launcher_nor_a_rank_listens_beyond_loopback(tmp_path):
    os.mkfifo(tmp_path / "slow.mtx")
    words = [tmp_path / "slow.mtx", "--transport", "mpi", "--ranks", "2"]
    # The pipe opens once MPI has started and rank 0 is reading.
    with subprocess.Popen([*COMMAND, *words]) as job, open(tmp_path / "slow.mtx", "w"):
        family = descendants(job.pid)
        held = {os.readlink(fd) for pid in family for fd in Path(f"/proc/{pid}/fd").iterdir()}
        tables = [Path("/proc/net", kind) for kind in ("tcp", "udp", "tcp6", "udp6")]
        lines = [line for t in tables if t.exists() for line in t.read_text().splitlines()[1:]]
    addresses = {row[1][:-5] for row in map(str.split, lines) if f"socket:[{row[9]}]" in held}
    assert len(family) >= 3
    assert addresses <= {"0100007F"}


def process_of_rank(job, rank):
    mark = f"PMI_RANK={rank}".encode()
    family = descendants(job.pid)
    return next(p for p in family if mark in Path(f"/proc/{p}/environ").read_bytes().split(b"\0"))


@pytest.mark.slow
@pytest.mark.usefixtures("mpiexec")
@pytest.mark.parametrize("sign", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_frozen_rank_is_named_with_its_agents(tmp_path, sign):
    save_npz(tmp_path / "grid.npz", grid_laplacian(400))
    words = ["--transport", "mpi", "--ranks", "3", "--agents", "6", "--timeout", "8", "--k", "6"]
    with subprocess.Popen(
        [*COMMAND, tmp_path / "grid.npz", *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as job:
        try:
            job.stderr.read(1)  # The progress line shows that the ranks are at work.
            family = descendants(job.pid)
            os.kill(process_of_rank(job, 2), sign)
            out, err = job.communicate(timeout=120)
        finally:
            job.terminate()
    assert (job.returncode, out) == (1, b"")
    assert b"no word from rank 2 (agent 4, agent 5)" in err
    assert b"rank 1 (" not in err
    deadline = time.monotonic() + 30
    while any(Path(f"/proc/{pid}/cwd").exists() for pid in family):
        assert time.monotonic() < deadline, "a rank was left behind"
        time.sleep(0.1)


@pytest.mark.slow
@pytest.mark.usefixtures("mpiexec")
def test_ranks_wait_for_a_slow_read_but_not_for_a_dead_reader(tmp_path):
    os.mkfifo(tmp_path / "slow.mtx")
    words = [tmp_path / "slow.mtx", "--transport", "mpi", "--ranks", "2", "--timeout", "4"]
    with subprocess.Popen([*COMMAND, *words], stderr=subprocess.PIPE) as job:
        try:
            with open(tmp_path / "slow.mtx", "w"):  # Opens once rank 0 is reading.
                time.sleep(6)
                assert job.poll() is None
                os.kill(process_of_rank(job, 0), signal.SIGKILL)
            assert b"no word from rank 0 (agent 0," in job.communicate(timeout=120)[1]
        finally:
            job.terminate()
