import dataclasses
import json
import shutil
import signal
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from records import FIXTURES, about, line_frame, room

from coop_direction.errors import InputError, RunError
from coop_direction.report.record import RecordWriter, read_record
from coop_direction.report.record_samples import read_record_samples
from coop_direction.report.series import Series
from coop_direction.survey.samples import Finding
from coop_direction.world.scenario_file import load_scenario


def write(folder, frames):
    with RecordWriter(folder, about()) as writer:
        for frame in frames:
            writer.add(frame)
        writer.finish({"rms_error": 0.25})


def test_frames_come_back_as_they_were_written(tmp_path):
    unknown = {"estimates": np.full((3, 2), np.nan), "true_connectivity": np.nan}
    frames = [line_frame(0.5, **unknown), line_frame(1.0, links=np.empty((0, 2), int))]
    frames += [line_frame(2.0, states=("settled", "", "blocked"), faulty=(2,)), line_frame(2.0)]
    frames += [line_frame(3.0, finding=Finding(1.5, -2.0, 0.25))] * 2 + [line_frame(4.0)]
    write(tmp_path, frames)
    record = read_record(tmp_path)
    assert (record.ids, record.sensors, record.radius) == (("a", "b", "c"), (0,), 1.5)
    assert record.summary == {"rms_error": 0.25}
    for written, read in zip(frames, record.frames, strict=True):
        np.testing.assert_equal(dataclasses.asdict(read), dataclasses.asdict(written))
    assert "NaN" not in (tmp_path / "frames.jsonl").read_text()


@pytest.mark.parametrize(
    "name", ["run.json", "frames.jsonl", "samples.f64", "figure.png", "report.html"]
)
def test_nothing_that_a_run_would_write_is_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="never overwritten"):
        RecordWriter(tmp_path, about())
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}


def test_of_many_runs_that_start_at_once_one_gets_the_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("os.path.lexists", lambda _: False)  # Each looked before any had written.

    def start(index):
        try:
            with RecordWriter(tmp_path, about([str(index)])):
                return [str(index)]
        except InputError:
            return []

    with ThreadPoolExecutor(8) as pool:
        winners = [robot for won in pool.map(start, range(8)) for robot in won]
    assert winners == list(read_record(tmp_path).ids)


def test_a_run_that_could_not_start_leaves_the_folder_free(tmp_path):
    with pytest.raises(RunError), RecordWriter(tmp_path, about()):
        raise RunError
    write(tmp_path, [line_frame(1.0)])
    assert len(read_record(tmp_path).frames) == 1


def test_a_record_cut_off_at_any_byte_opens_with_its_whole_frames(tmp_path):
    write(tmp_path, [line_frame(1.0), line_frame(2.0)])
    (tmp_path / "summary.json").unlink()
    whole = (tmp_path / "frames.jsonl").read_bytes()
    for size in range(len(whole)):
        (tmp_path / "frames.jsonl").write_bytes(whole[:size])
        record = read_record(tmp_path)
        assert len(record.frames) == whole[:size].count(b"}")
        assert record.summary is None


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_simulation_leaves_a_record_that_opens(tmp_path, stop):
    command = ["simulate", "--robots", "3", "--still", "--duration", "9000", "--out", str(tmp_path)]
    frames, deadline = tmp_path / "frames.jsonl", time.monotonic() + 120
    with subprocess.Popen(
        [sys.executable, "-m", "coop_direction", *command],
        # A shell that runs the tests in the background makes them ignore SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not (frames.exists() and frames.read_bytes().count(b"\n") >= 2):
            if process.poll() is not None or time.monotonic() > deadline:
                break
            time.sleep(0.02)
        process.send_signal(stop)
    record = read_record(tmp_path)
    assert len(record.frames) >= 2
    assert read_record_samples(tmp_path).times[-1] > record.frames[-1].time - 5
    assert record.summary is None


def test_the_writer_keeps_no_frames(tmp_path):
    with RecordWriter(tmp_path, about()) as writer:
        tracemalloc.start()
        for tick in range(100):
            writer.add(line_frame(float(tick), robots=100))
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert held < (tmp_path / "frames.jsonl").stat().st_size / 10


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{oops", "Expecting"),
        ('{"links": [[0, 3]]}', "links must index"),
        ('{"poses": [[0, 0, 0, 0]]}', "poses must have the shape"),
        ('{"states": ["settled"]}', "a word for each robot"),
        ('{"faulty": [3]}', "faulty must index"),
        ('{"finding": [0, 0, -1]}', "finding must be"),
        ('{"time": 0.5}', "backwards"),
        ('{"messages": null}', "int"),
        ("[" * 100_000, "recursion"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_frame_is_named_by_its_line(tmp_path, line, cause):
    write(tmp_path, [line_frame(1.0)])
    with (tmp_path / "frames.jsonl").open("a") as file:
        file.write(line + "\n")
    with pytest.raises(InputError, match=f"line 2 is damaged: .*{cause}"):
        read_record(tmp_path)


def test_the_floor_plan_is_kept_in_the_record_and_a_damaged_one_is_named(tmp_path):
    with RecordWriter(tmp_path, about(), room()) as writer:
        writer.add(line_frame(1.0))
    floor = read_record(tmp_path).floor
    np.testing.assert_array_equal(floor.cells, room().cells)
    assert (floor.resolution, floor.origin) == (0.5, room().origin)
    head = json.loads((tmp_path / "run.json").read_text())
    for damage in ({"cells": "AAAA"}, {"shape": [10**6, 10**6]}, {"resolution": 0}):
        (tmp_path / "run.json").write_text(json.dumps({**head, "floor": head["floor"] | damage}))
        with pytest.raises(InputError, match=r"run\.json is damaged"):
            read_record(tmp_path)


def test_a_finished_run_that_has_lost_frames_says_so(tmp_path):
    folder = shutil.copytree(FIXTURES / "record-v1", tmp_path / "run")
    lines = (folder / "frames.jsonl").read_text().splitlines()
    (folder / "frames.jsonl").write_text("\r".join(lines[:5]))
    assert read_record(folder).notes == ("frames.jsonl has been cut short: it ends at 1 s of 4 s.",)


def test_another_format_version_is_refused_by_name(tmp_path):
    folder = shutil.copytree(FIXTURES / "record-v1", tmp_path / "run")
    head = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps({**head, "version": 4}))
    with pytest.raises(InputError, match="format version 4"):
        read_record(folder)


def test_a_record_of_format_version_1_opens_and_agrees_with_its_summary():
    record = read_record(FIXTURES / "record-v1")
    series = Series(record)
    assert record.ids == ("0", "1", "2", "3")
    assert series.time[[0, -1]].tolist() == [0.2, 4.0]
    assert (record.frames[-1].states, record.frames[-1].faulty, record.floor) == ((), (), None)
    assert series.arrival_distance == record.radius
    assert series.present[-1].tolist() == [True, True, True, False]
    assert series.rms_error[-1] == pytest.approx(record.summary["rms_error"])


def test_a_scenario_of_format_version_1_opens():
    scenario = load_scenario(str(FIXTURES / "scenario-v1.yaml"), {})
    assert (scenario.robots, scenario.sensors, scenario.noise) == (4, ("0", "2"), 0.1)
    assert scenario.field.sources[0].at == (6, 2)
    assert scenario.robot_parameters().obstacles == (3, -2, 0.5)
