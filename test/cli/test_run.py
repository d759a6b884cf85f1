import json
import math
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from coop_direction.cli.main import main
from coop_direction.report.record import read_record
from coop_direction.report.record_samples import read_record_samples

COMMAND = [sys.executable, "-m", "coop_direction", "run"]


def until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def udp_addresses(pid):
    """The local address of each of a process's UDP sockets, as /proc spells it."""
    own = {os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir()}
    rows = [line.split() for line in Path(f"/proc/{pid}/net/udp").read_text().splitlines()[1:]]
    return [row[1].partition(":")[0] for row in rows if f"socket:[{row[9]}]" in own]


@pytest.fixture
def running(tmp_path):
    """A long run that has recorded some frames, and the process that holds most of its robots."""
    command = [*COMMAND, "--robots", "3", "--duration", "60", "--out", str(tmp_path / "run")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            until(lambda: frames(tmp_path / "run") > 3)
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
            yield process, int(children)
        finally:
            process.kill()


def frames(folder):
    try:
        return len(read_record(folder).frames)
    except ValueError:
        return 0


@pytest.mark.ros
@pytest.mark.parametrize("executor", ["", "standard"])
def test_real_nodes_learn_and_every_eigen_node_finds_the_line_s_connectivity(
    tmp_path, monkeypatch, executor
):
    if executor:
        monkeypatch.setenv("COOP_DIRECTION_EXECUTOR", executor)
    layout = tmp_path / "line.txt"
    layout.write_text("id x y\n" + "".join(f"{i:03} {2 * i} 0\n" for i in range(5)))
    options = "--still --sensors 000 --measure-prob 1 --noise 0.05 --target -1,2 --duration 5"
    command = [*COMMAND, "--layout", "line.txt", *options.split(), "--json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    assert (summary["robots"], summary["ticks"]) == (5, 50)
    last = read_record(tmp_path / summary["out"]).frames[-1]
    assert list(summary["estimates"].values()) == last.estimates.tolist()
    assert last.states == ("parked",) * 5
    assert summary["estimates"]["004"] == pytest.approx([-1, 2], abs=0.15)
    assert list(summary["algebraic_connectivity"].values()) == pytest.approx(
        [2 - 2 * math.cos(math.pi / 5)] * 5
    )
    samples = read_record_samples(tmp_path / summary["out"])
    assert (len(samples), samples.places.any()) == (50, False)
    assert samples.values.mean(axis=0) == pytest.approx([-1, 2], abs=0.05)
    assert 0 <= summary["missed_ticks"] <= 1
    assert (tmp_path / summary["out"] / "figure.png").stat().st_size > 10_000


@pytest.mark.ros
def test_a_run_keeps_to_loopback_and_ctrl_c_leaves_a_record_and_no_process(running, tmp_path):
    process, child = running
    assert {*udp_addresses(process.pid), *udp_addresses(child)} == {"0100007F"}
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert not alive(child)
    assert frames(tmp_path / "run") > 3


@pytest.mark.ros
def test_killing_the_launcher_leaves_no_orphan(running):
    process, child = running
    assert alive(child)
    process.kill()
    until(lambda: not alive(child))


@pytest.mark.ros
def test_losing_robots_fails_the_run_aloud(running):
    process, child = running
    os.kill(child, signal.SIGKILL)
    assert f"node process {child} ended" in process.communicate(timeout=60)[1]
    assert process.returncode == 1


@pytest.mark.slow
@pytest.mark.ros
def test_more_robots_than_localhost_discovery_has_processes_for_all_take_part(tmp_path):
    command = [*COMMAND, "--robots", "36", "--still", "--duration", "3", "--json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=250)
    assert done.returncode == 0, done.stderr
    values = json.loads(done.stdout)["algebraic_connectivity"].values()
    assert len(values) == 36
    assert all(value > 0 for value in values)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--noise -1", "noise must be a number at least 0"),
        ("--graph torus", "graph must be one of complete, star, line, lollipop"),
        ("--stepsize fast", "power:P"),
        ("--trials 3", "trials is for `simulate`"),
        ("--layout missing.csv", "missing.csv"),
        ("--set robot.gian=1", "did you mean gain"),
        ("nowhere", "neither a file nor a built-in scenario"),
    ],
)
def test_bad_input_is_one_plain_line_and_leaves_nothing(
    options, complaint, capsys, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert main(["run", *options.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert complaint in line
    assert not list(tmp_path.iterdir())


@pytest.mark.ros
def test_with_humble_s_executor_no_node_of_a_crowded_process_goes_unheard(tmp_path):
    # That executor takes one message of a topic each time round, and /diagnostics has the most.
    options = "--robots 36 --still --duration 4 --processes 1 --json"
    environment = {**os.environ, "COOP_DIRECTION_EXECUTOR": "standard"}
    done = subprocess.run(
        [*COMMAND, *options.split()], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    # Whether they agree by now depends on the machine's load. The line's test checks the values.
    assert sum(value is not None for value in summary["algebraic_connectivity"].values()) == 36
    assert set(summary["states"].values()) == {"parked"}
