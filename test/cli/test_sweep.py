import csv
import json
import os
import subprocess
import sys

import numpy as np
import pytest

from coop_direction import api
from coop_direction.cli.main import main
from coop_direction.report import sweep_figure
from coop_direction.world.scenario_file import load_scenario

SMALL = ["sweep", "--robots", "4", "--still", "--duration", "2", "--trials", "2"]
GRID = [*SMALL, "--vary", "noise=0.1,1", "--vary", "update=decaying,fusion", "--seeds", "2"]
DRIVING = ["sweep", "source-seeking", "--robots", "4", "--duration", "3"]
CONTROLLERS = """
class East:
    def __init__(self, parameters, name):
        self.speed = float(parameters.control.get("speed", 0.2))

    def steer(self, view):
        return self.speed, 0.0


class Scatter:
    def __init__(self, parameters, name):
        self.way = 1.0 if name.endswith("0") else -1.0

    def steer(self, view):
        return self.way, 0.0


class Broken(East):
    def steer(self, view):
        return 1 / 0
"""


@pytest.fixture
def controllers(tmp_path, monkeypatch):
    (tmp_path / "swept.py").write_text(CONTROLLERS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    yield
    sys.modules.pop("swept", None)


def read(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_sweep_writes_one_row_a_run_with_the_numbers_of_simulate(tmp_path, capsys):
    out = tmp_path / "new" / "sweep.csv"
    assert main([*GRID, "--seed", "7", "--workers", "1", "--out", str(out), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"runs": 8, "out": str(out)}
    rows = read(out)
    assert [(r["noise"], r["update"], r["seed"]) for r in rows] == [
        (noise, update, seed)
        for noise in ("0.1", "1")
        for update in ("decaying", "fusion")
        for seed in ("7", "8")
    ]
    alone = api.simulate(
        robots=4, still=True, duration=2, trials=2, noise=1, update="fusion", seed=8
    )
    assert float(rows[-1]["rms_error"]) == alone.summary["rms_error"]


@pytest.mark.parametrize("how", [[], pytest.param(["--dask", "local"], marks=pytest.mark.slow)])
def test_the_file_is_the_same_for_any_workers(tmp_path, how):
    if how:
        pytest.importorskip("distributed")
    one, two = tmp_path / "one.csv", tmp_path / "two.csv"
    assert main([*GRID, "--workers", "1", "--out", str(one)]) == 0
    command = [sys.executable, "-m", "coop_direction", *GRID, "--workers", "2", *how]
    subprocess.run([*command, "--out", str(two)], check=True, timeout=600)
    assert one.read_bytes() == two.read_bytes()


def test_lists_and_node_parameters_can_be_varied_and_text_stays_text(tmp_path):
    out = tmp_path / "sweep.csv"
    varied = ["target=[1,0], [0,-2,1]", "robot.swarm=-a", "turn-by=-90"]
    words = [word for text in varied for word in ("--vary", text)]
    assert main([*SMALL, *words, "--workers", "1", "--out", str(out)]) == 0
    assert [(r["target"], r["robot.swarm"], r["turn_by"]) for r in read(out)] == [
        ("[1,0]", "'-a", "-90"),
        ("[0,-2,1]", "'-a", "-90"),
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--vary", "noise"], "KEY=A,B"),
        (["--vary", "nois=1,2"], "did you mean noise"),
        (["--vary", "noise=-2,-1"], "with noise=-2: noise must be"),
        (["--vary", "noise=1", "--vary", "noise=2"], "given twice"),
        (["--vary", "update=missing:Rule"], "cannot load missing:Rule"),
        (["--vary", "field.width=1"], "robot.KEY"),
        (["--vary", "noise=1,2", "--sensor-noise", "1"], "overrule"),
        (["--figure", "errors.doc"], "must end in .png"),
        (["--panels", "distance,speed"], "--panels takes some of error,distance"),
        (["--vary", "control.gain=1,2"], "without a controller"),
        (["--vary", "controller="], "KEY=A,B"),
        (["--seeds", "0"], "at least 1"),
        (["--seeds", "100001"], "at most 100,000 runs"),
    ],
)
def test_a_bad_sweep_is_refused_before_it_starts(tmp_path, capsys, words, message):
    out = tmp_path / "sweep.csv"
    assert main([*SMALL, *words, "--out", str(out)]) == 2
    assert message in capsys.readouterr().err
    assert not out.exists()


def test_an_invalid_combination_is_skipped_with_a_warning(tmp_path, caplog):
    out = tmp_path / "sweep.csv"
    varied = ["--vary", "update=decaying,fusion", "--vary", "link_noise=0,0.1"]
    assert main([*SMALL, *varied, "--workers", "1", "--out", str(out)]) == 0
    assert len(read(out)) == 3
    assert "update=fusion, link_noise=0.1: fusion is for digital links" in caplog.text


def test_the_figure_shows_each_rules_mean_beside_the_server(tmp_path):
    vary = {"noise": [0.1, 1], "update": ["decaying", "fusion"]}
    rows = api.sweep(vary=vary, robots=4, still=True, duration=3, trials=3, curves=True)
    _, noisy = sweep_figure.draw(rows, list(vary), "").axes
    assert noisy.get_title() == "noise=1"
    assert [line.get_label() for line in noisy.lines] == ["decaying", "fusion", "central server"]
    assert noisy.lines[1].get_ydata() == pytest.approx(rows[3]["error_curves"].mean(axis=0))
    assert main([*SMALL, "--workers", "1", "--out", str(tmp_path / "a.csv"), "--figure"]) == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_an_existing_file_is_kept(tmp_path, capsys):
    out = tmp_path / "sweep.csv"
    out.write_text("mine")
    assert main([*SMALL, "--out", str(out)]) == 2
    assert "never overwritten" in capsys.readouterr().err
    assert out.read_text() == "mine"


@pytest.mark.parametrize("baseline", ["none", ""])
def test_controllers_are_compared_with_one_run_of_the_guidance(tmp_path, controllers, baseline):
    one, two = tmp_path / "one.csv", tmp_path / "two.csv"
    varied = ["--vary", f"controller={baseline},swept:East", "--vary", "control.speed=0,0.2"]
    assert main([*DRIVING, *varied, "--workers", "1", "--out", str(one)]) == 0
    guided, standing, moving = rows = read(one)
    assert [(row["controller"], row["control.speed"]) for row in rows] == [
        ("none", ""),
        ("swept:East", "0"),
        ("swept:East", "0.2"),
    ]
    plain = api.simulate("source-seeking", robots=4, duration=3).summary
    assert float(guided["source_distance"]) == plain["source_distance"]
    assert standing["source_distance"] != moving["source_distance"]
    assert list(guided)[-5:-2] == ["finding_radius", "source_distance", "arrival_time"]
    command = [sys.executable, "-m", "coop_direction", *DRIVING, *varied, "--workers", "2"]
    subprocess.run([*command, "--out", str(two)], check=True, timeout=600)
    assert one.read_bytes() == two.read_bytes()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--vary", "controller=swept:West"], "cannot load swept:West"),
        (["--controller", "swept:East", "--vary", "control.speed=fast"], "raised ValueError"),
    ],
)
def test_a_controller_is_built_before_any_run(tmp_path, capsys, controllers, words, message):
    assert main([*DRIVING, *words, "--out", str(tmp_path / "sweep.csv")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "sweep.csv").exists()


def test_a_controller_that_fails_is_named_and_the_others_go_on(tmp_path, capsys, controllers):
    out, varied = tmp_path / "sweep.csv", ["--vary", "controller=swept:Broken,swept:East"]
    assert main([*DRIVING, *varied, "--workers", "1", "--out", str(out), "--figure"]) == 2
    said = capsys.readouterr().err
    assert "1 of 2 runs failed, the first with controller=swept:Broken" in said
    assert "ZeroDivisionError" in said
    assert [row["controller"] for row in read(out)] == ["swept:East"]
    assert out.with_suffix(".png").exists()


def test_the_curves_follow_the_true_distance_and_connectivity_into_a_split(controllers):
    from swept import Scatter

    free = {"keep_connected": False, "base": "holonomic"}
    options = {"robots": 4, "duration": 20, "trials": 2, "robot": free}
    vary = {"controller": [None, Scatter]}
    guided, row = rows = api.sweep("source-seeking", vary=vary, curves=True, **options)
    result = api.simulate("source-seeking", controller=Scatter, **options)
    places = result.positions[np.searchsorted(result.times, row["curve_times"] - 1e-9)]
    squares = ((places[:, :, None] - places[:, None]) ** 2).sum(axis=-1)
    weights = np.maximum(1 - squares / load_scenario("source-seeking").radius ** 2, 0)
    for key, links in (("connectivity_curves", np.sign(weights)), ("weighted_curves", weights)):
        laplacians = np.eye(4) * links.sum(axis=-1, keepdims=True) - links
        assert row[key][-1] == pytest.approx(np.linalg.eigvalsh(laplacians)[:, 1], abs=1e-9)
        assert row[key][-1, 0] > 0 == row[key][-1, -1]
    assert np.median(guided["distance_curves"][:, -1]) == guided["source_distance"]

    far, linked = sweep_figure.draw(rows, list(vary), "", ["distance", "connectivity"]).axes
    assert [line.get_label() for line in far.lines] == ["built-in guidance", "swept:Scatter"]
    assert far.lines[0].get_ydata() == pytest.approx(guided["distance_curves"].mean(axis=0))
    assert linked.lines[1].get_ydata() == pytest.approx(row["connectivity_curves"].mean(axis=0))


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        (["source-seeking"], {"RMS error"}),
        (["source-seeking", "--vary", "controller=none"], {"source, m", "weighted"}),
        (["--controller", "swept:East"], {"weighted"}),
        (["--panels", "error,distance"], {"RMS error", "source, m", "no source"}),
    ],
)
def test_the_panels_are_chosen_or_suit_the_sweep(tmp_path, controllers, words, shown):
    figure = tmp_path / "sweep.svg"
    files = ["--out", str(tmp_path / "sweep.csv"), "--figure", str(figure)]
    assert main(["sweep", *words, "--robots", "4", "--duration", "1", *files]) == 0
    labels = ("RMS error", "source, m", "weighted", "no source")
    assert {label for label in labels if label in figure.read_text()} == shown


def test_both_engines_give_the_same_curves_of_a_still_swarm():
    options = {"robots": 5, "still": True, "duration": 2, "trials": 3, "curves": True}
    (agents,) = api.sweep("source-seeking", engine="agents", workers=2, **options)
    (batch,) = api.sweep("source-seeking", engine="batch", **options)
    for key in ("distance_curves", "connectivity_curves", "weighted_curves"):
        assert batch[key].shape == batch["error_curves"].shape
        assert batch[key] == pytest.approx(agents[key])
