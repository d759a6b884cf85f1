"""Samples on their way from a simulation, through its record, to a user's file."""

import csv
import json

import numpy as np
import pytest
from records import about, line_frame

from coop_direction.cli.main import main
from coop_direction.errors import InputError
from coop_direction.report.record import RecordWriter
from coop_direction.report.record_samples import read_record_samples
from coop_direction.sim.trials import simulate
from coop_direction.world import sample_log
from coop_direction.world.roster import Roster
from coop_direction.world.sample_log import SampleLog
from coop_direction.world.sampling import empty_log
from coop_direction.world.scenario_file import load_scenario

ROWS = np.array([[0, 0.1, 100, 0, 0, 1e-12 / 3], [0, 0.2, np.nan, np.nan, np.nan, -70]])


def sampled(engine="agents", **keys):
    frames, rows = [], []
    roster = Roster(load_scenario(None, {"robots": 3, "duration": 1, **keys}))
    simulate(roster, frames.append, engine=engine, on_samples=rows.append)
    return frames, np.concatenate(rows)


def write(folder, rows=ROWS, ids=("a", "b", "c"), datum=None):
    described = SampleLog(ids, ("value",), rows[:0], descend=True)
    with RecordWriter(folder, {**about(ids), "datum": datum}, samples=described) as writer:
        for row in rows:
            writer.add_samples(row[None])
        writer.add(line_frame(1.0))
        writer.finish({})
    return folder


def test_both_engines_keep_the_same_readings_of_the_last_trial():
    keys = {"still": True, "sensors": [0, 2], "measure_prob": 0.5, "target": [3, -4]}
    agents, batch = (sampled(engine, **keys, trials=3)[1] for engine in ("agents", "batch"))
    np.testing.assert_array_equal(agents, batch)
    assert set(agents[:, 0]) == {0, 2}
    assert 4 < len(agents) < 16
    assert agents[:, 5:].mean(axis=0) == pytest.approx([3, -4], abs=0.7)
    assert not np.isin(sampled(**keys)[1][:, 5], agents[:, 5]).any()


def test_a_scalar_is_kept_raw_at_its_mount_and_at_the_place_that_the_robot_believes():
    jump = {"robot": 1, "kind": "jump", "by": [0, 7], "start": 0.45}
    keys = {"sensing": "scalar", "noise": 0, "measure_prob": 1, "sensors": [1], "target": [2, 3]}
    robot = {"mount": [0.5, 0], "logarithm": True}
    frames, rows = sampled(**keys, robot=robot, position_faults=[jump])
    poses = np.array([frame.poses[1] for frame in frames[:-1]])
    true = poses[:, :2] + 0.5 * np.column_stack([np.cos(poses[:, 3]), np.sin(poses[:, 3])])
    np.testing.assert_allclose(rows[:, 1], np.arange(10) / 10)
    np.testing.assert_allclose(rows[1:, 5], true @ (2, 3))
    np.testing.assert_allclose(rows[1:, 2:4], true + (rows[1:, 1:2] > 0.45) * [0, 7], atol=1e-12)


def test_a_layout_in_degrees_gives_the_run_its_datum(tmp_path):
    pytest.importorskip("pyproj")
    (layout := tmp_path / "layout.csv").write_text("lon,lat\n15.2,59.25\n")
    assert empty_log(Roster(load_scenario(None, {"layout": str(layout)}))).datum == (59.25, 15.2)


def test_the_csv_keeps_every_digit_of_a_value_and_an_id_as_text(tmp_path):
    run, out = write(tmp_path / "run", ids=("=1+1", "b", "c")), tmp_path / "out.csv"
    assert main(["report", str(run), "--samples", str(out)]) == 0
    header, first, second = csv.reader(out.read_text().splitlines())
    assert header == ["id", "time", "x", "y", "value"]
    assert (first[0], float(first[4])) == ("'=1+1", ROWS[0, 5])
    assert second[1:] == ["0.2", "", "", "-70.0"]
    out.write_text("mine")
    assert main(["report", str(run), "--samples", str(out)]) == 2
    assert out.read_text() == "mine"


def test_geojson_is_in_degrees_and_needs_a_datum(tmp_path, capsys):
    pytest.importorskip("pyproj")
    out = tmp_path / "out.geojson"
    assert main(["report", str(write(tmp_path / "flat")), "--samples", str(out)]) == 2
    assert "needs a datum" in capsys.readouterr().err
    assert main(["report", str(write(tmp_path / "run", datum=[0, 10])), "--samples", str(out)]) == 0
    placed, lost = json.loads(out.read_text())["features"]
    assert placed["geometry"]["coordinates"] == pytest.approx([10 + 100 / 111_319.49, 0], abs=1e-8)
    assert lost["geometry"] is None
    assert lost["properties"] == {"id": "a", "time": 0.2, "x": None, "y": None, "value": -70}


def test_samples_stop_at_the_limit_and_both_run_and_record_say_so(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(sample_log, "MAX_BYTES", 3 * 48 + 10)
    log = read_record_samples(write(tmp_path, np.tile(ROWS, (3, 1))))
    assert (len(log), log.descend) == (3, True)
    assert list(log.notes) == caplog.messages == [sample_log.overflow_note(1)]


def test_samples_that_are_cut_short_damaged_or_absent_are_named(tmp_path):
    file = write(tmp_path) / "samples.f64"
    whole = file.read_bytes()
    file.write_bytes(whole[:-1])
    assert read_record_samples(tmp_path).notes == (
        "samples.f64 has been cut short: it ends at 0.1 s.",
    )
    for stored, cause in ((whole[8:], "damaged: sample 1"), (b"", "no sensor took a reading")):
        file.write_bytes(stored)
        with pytest.raises(InputError, match=cause):
            read_record_samples(tmp_path)
    file.unlink()
    assert main(["report", str(tmp_path)]) == 0
