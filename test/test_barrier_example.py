import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from coop_direction import api

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
SCENARIO = EXAMPLES / "barrier.yaml"


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)


def test_it_is_short():
    assert len((EXAMPLES / "barrier.py").read_text().splitlines()) < 60


@pytest.mark.parametrize("loss", [0, 0.3])
def test_the_barrier_holds_the_halves_at_its_floor_and_without_it_they_part(loss):
    vary = {"control.barrier": [True, False]}
    held, torn = api.sweep(SCENARIO, vary=vary, curves=True, loss=loss, duration=25)
    assert held["connected_fraction"] == 1
    assert np.min(held["weighted_curves"]) == pytest.approx(0.2, abs=0.02)
    assert torn["connected_fraction"] < 0.2


def test_the_plain_barrier_lets_a_swarm_follow_its_estimate():
    options = {"controller": "barrier:Barrier", "field": {"sources": [{"at": [6, 2], "width": 6}]}}
    summary = api.simulate(SCENARIO, duration=40, noise=0.02, **options).summary
    assert summary["arrived"] == summary["connected_fraction"] == 1


def test_it_holds_real_nodes_together(tmp_path):
    path = os.pathsep.join(filter(None, [str(EXAMPLES), os.environ.get("PYTHONPATH")]))
    words = ["run", str(SCENARIO), "--robots", "4", "--duration", "12", "--json"]
    done = subprocess.run(
        [sys.executable, "-m", "coop_direction", *words],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": path},
        capture_output=True,
        text=True,
        timeout=150,
    )
    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    assert summary["connected_fraction"] == 1
    # The square's sides and diagonals are links at first. Pulling apart breaks the diagonals.
    assert summary["true_connectivity"] == pytest.approx(2)
