import csv
import json
import sys

import pytest
from matplotlib.image import imread

from coop_direction.cli.main import main
from coop_direction.cli.reproduce import describe

SMALL = ["reproduce", "--robots", "5", "--trials", "3", "--workers", "1", "--json", "--out"]


def test_a_small_run_gives_figure_tables_and_summary_even_without_scikit_learn(
    tmp_path, capsys, monkeypatch
):
    for module in ("sklearn", "sklearn.neural_network"):
        monkeypatch.setitem(sys.modules, module, None)
    assert main([*SMALL, str(tmp_path)]) == 0
    printed = capsys.readouterr()
    summary = json.loads(printed.out, parse_constant=pytest.fail)
    assert summary["neural"] is None
    assert "skipped" in printed.err
    assert "100%" in printed.err
    times = summary["learning"]["ticks_to_threshold"]
    assert list(times) == ["complete", "star", "line", "lollipop"]
    assert all(each["power:0.25"] > max(each["auto"], each["fusion"]) for each in times.values())
    with (tmp_path / "learning-times.csv").open() as file:
        rows = [row for row in csv.reader(file) if row[:3] == ["line", "auto", "5"]]
    assert sorted(int(row[4]) for row in rows)[1] == times["line"]["auto"]
    assert imread(tmp_path / "learning.png").std() > 0.05
    assert "DIFFERS  the lollipop" in describe(summary)


@pytest.mark.slow
def test_the_neural_paper_runs_alone(tmp_path, capsys):
    pytest.importorskip("sklearn")
    assert main(["reproduce", "--paper", "neural", "--out", str(tmp_path)]) == 0
    files = {path.name for path in tmp_path.iterdir()}
    assert files == {"neural.png", "neural-errors.csv", "papers.json"}
    assert str(tmp_path) in capsys.readouterr().out


def test_earlier_results_are_never_overwritten(tmp_path, capsys):
    (tmp_path / "learning.png").write_text("mine")
    assert main([*SMALL, str(tmp_path)]) == 2
    assert "already holds learning.png" in capsys.readouterr().err
    assert (tmp_path / "learning.png").read_text() == "mine"


@pytest.mark.parametrize("option", ["--robots=4", "--trials=0", "--seed=-1", "--workers=0"])
def test_a_bad_number_is_refused_before_anything_is_written(tmp_path, capsys, option):
    assert main(["reproduce", option, "--out", str(tmp_path / "new")]) == 2
    assert f"{option.partition('=')[0]} must be from" in capsys.readouterr().err
    assert not (tmp_path / "new").exists()
