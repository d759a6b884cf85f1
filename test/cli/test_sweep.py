import csv
import json
import subprocess
import sys

import pytest

from coop_direction import api
from coop_direction.cli.main import main
from coop_direction.report import sweep_figure

SMALL = ["sweep", "--robots", "4", "--still", "--duration", "2", "--trials", "2"]
GRID = [*SMALL, "--vary", "noise=0.1,1", "--vary", "update=decaying,fusion", "--seeds", "2"]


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
