import os
import runpy
from pathlib import Path

import numpy as np
import pytest

from coop_direction import api

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def test_simulate_gives_the_last_trial_as_arrays(tmp_path):
    layout = tmp_path / "layout.csv"
    layout.write_text("id,x,y\na,0,0\nb,1,0\nc,9,9\n")
    result = api.simulate(layout=layout, still=True, target=np.array([0, 2]), noise=0, duration=4)
    assert result.ids == ("a", "b", "c")
    assert result.times[-1] == 4
    assert result.positions[-1].tolist() == [[0, 0, 0], [1, 0, 0], [9, 9, 0]]
    np.testing.assert_allclose(result.errors[-1], [0, 0, np.nan], atol=1e-12)
    assert result.summary["estimates"] == {
        "a": pytest.approx([0, 2]),
        "b": pytest.approx([0, 2]),
        "c": None,
    }


@pytest.mark.parametrize("engine", ["agents", "batch"])
def test_the_curves_of_all_trials_end_on_the_summary(engine):
    result = api.simulate(robots=4, still=True, duration=7, trials=3, engine=engine)
    assert result.error_curves.shape == (3, len(result.curve_times)) == (3, 35)
    for key, curves in (("", result.error_curves), ("central_", result.central_curves)):
        assert np.sqrt((curves[:, -1] ** 2).mean()) == pytest.approx(
            result.summary[key + "rms_error"]
        )
    frame = result.times.tolist().index(result.curve_times[20])
    assert result.error_curves[-1, 20] == pytest.approx(np.sqrt((result.errors[frame] ** 2).mean()))


class Scripted:
    """Says `rule.value` from the third tick on."""

    def __init__(self, parameters, name, boot):
        self.value = parameters.rule.get("value", np.nan)

    def step(self, tick):
        return api.Belief([self.value, 0], 1.0, None) if tick.now > 0.15 else None

    def encode(self, budget):
        return b""

    def decode(self, payload):
        return None

    def status(self):
        return {}


TINY = {"robots": 2, "still": True, "duration": 1}


def test_a_sweep_varies_a_rules_own_settings():
    rows = api.sweep(vary={"rule.value": ["3", 0.5]}, update=Scripted, **TINY)
    assert [row["rms_error"] for row in rows] == [2, 0.5]


def test_a_rule_that_gives_nan_fails_by_robot_and_tick():
    with pytest.raises(api.InputError, match=r"robot /r0 at tick 3, gave the estimate \[nan"):
        api.simulate(update=Scripted, **TINY)
    with pytest.raises(api.InputError, match=r"1 of 2 runs failed.*rule.value=1e\+30.*tick 3"):
        api.sweep(vary={"rule.value": [1e30, 1]}, update=Scripted, **TINY)


@pytest.mark.parametrize("handicap", [{"link_noise": 1}, {"initial": (50, 60)}], ids=str)
def test_no_rule_escapes_link_noise_or_a_bad_start(handicap, monkeypatch):
    with pytest.raises(api.InputError, match=f"would escape {next(iter(handicap))}"):
        api.simulate(update=Scripted, **handicap, **TINY)
    monkeypatch.syspath_prepend(EXAMPLES)
    keys = {"update": "smoothing:Smoothing", "noise": 0, "measure_prob": 1, **TINY}
    assert api.simulate(**keys).summary["rms_error"] == 0
    assert api.simulate(**keys, **handicap).summary["rms_error"] > 0.1


def test_ones_own_rule_steers_without_error_bars(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    result = api.simulate(update="smoothing:Smoothing", robots=2, radius=1, duration=25)
    assert (result.positions[-1] - result.positions[0])[:, 0].min() > 5


def test_bad_options_are_named():
    with pytest.raises(api.InputError, match="did you mean robots"):
        api.simulate(robts=3)
    with pytest.raises(api.InputError, match="list of values"):
        api.sweep(vary={"update": "fusion"})
    with pytest.raises(api.InputError, match="list of values"):
        api.sweep(vary={"noise": 0.5})


def test_eigenpairs_of_a_path_laplacian():
    matrix = 2 * np.eye(8) - np.eye(8, k=1) - np.eye(8, k=-1)
    solution = api.eigenpairs(matrix, agents=2)
    assert solution.eigenvalues[0] == pytest.approx(2 - 2 * np.cos(np.pi / 9))


def test_the_example_runs_and_every_rule_follows_the_turn(monkeypatch, capsys):
    monkeypatch.syspath_prepend(EXAMPLES)
    runpy.run_path(str(EXAMPLES / "compare_updates.py"))
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert [line[0] for line in lines[1:4]] == ["decaying", "fusion", "Smoothing"]
    assert all(float(error) < 0.4 for line in lines[1:4] for error in line[1:])


def test_ones_own_rule_runs_in_real_nodes(ros):
    from geometry_msgs.msg import TwistWithCovarianceStamped

    ros.env["PYTHONPATH"] = os.pathsep.join([str(EXAMPLES), ros.env.get("PYTHONPATH", "")])
    for x, name in enumerate(("/a", "/b")):
        ros.start("robot", name, update="smoothing:Smoothing", **{"rule.gain": 0.25})
        ros.odometry(name, x)
    ros.gradient("/a", 0.0, 3.0)
    estimates = ros.collect(TwistWithCovarianceStamped, "/b/estimate")
    ros.wait(lambda: estimates and "gain" in ros.status("/b"))
    assert ros.status("/b")["gain"] == "0.25"
    assert estimates[-1].twist.twist.linear.y == pytest.approx(3.0)
