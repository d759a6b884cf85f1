from pathlib import Path

import numpy as np
import pytest

from coop_direction import api

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
NAME = "surge_cast:SurgeCast"


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)


def path(level, seconds, arena=(-30, -30, 30, 30)):
    """Where a lone robot is at each second, in a wind from +x, if its sensor shows `level(t)`."""
    parameters = api.RobotParameters(controller=NAME, drive=True, arena=arena)
    controller = api.make_controller(parameters, "r0")
    places = [np.zeros(2)]
    for now in np.arange(0, seconds, 0.1):
        view = api.ControllerView(now, tuple(places[-1]), scalar=level(now), wind=(-0.5, 0.0))
        places.append(places[-1] + 0.1 * np.array(controller.steer(view)))
    return np.array(places[::10])


def test_it_surges_upwind_on_a_rise():
    assert path(lambda t: t - 50, 10)[-1] == pytest.approx([3, 0], abs=0.2)


def test_a_high_level_that_falls_is_no_gas():
    x, y = path(lambda t: 50 - t, 10)[-1]
    assert abs(y) > 1.5 * x > 0


def test_it_casts_ever_wider_when_the_gas_is_lost():
    x, y = path(lambda t: min(t, 3), 130).T
    turns = y[11:-1][np.diff(np.sign(np.diff(y[10:]))) != 0]
    assert np.abs(turns) == pytest.approx([3, 6, 9], abs=0.4)
    assert x.max() < 3.5


def test_after_a_stray_hit_it_searches_the_whole_arena_and_turns_at_its_edges():
    places = path(lambda t: min(t, 1), 500, arena=(-12, -5, 12, 5))
    assert places.min(axis=0) == pytest.approx([-10.2, -3.2], abs=0.4)
    assert places.max(axis=0) == pytest.approx([10.2, 3.2], abs=0.4)


def test_a_robot_that_is_held_back_tries_the_other_side():
    controller = api.make_controller(api.RobotParameters(controller=NAME, drive=True), "r0")
    first, *_, last = (
        controller.steer(api.ControllerView(now, (0.0, 0.0), wind=(-0.5, 0.0)))
        for now in np.arange(0, 3, 0.1)
    )
    assert first[1] * last[1] < 0


def test_a_linked_swarm_finds_the_plume_and_follows_it_to_the_leak():
    field = {"kind": "turbulent", "wind": [-0.5, 0], "sources": [{"at": [14, 11]}]}
    result = api.simulate("gas-leak", controller=NAME, field=field, center=[5, 5], duration=60)
    assert np.linalg.norm(result.positions[..., :2] - (14, 11), axis=-1).min() < 1
    assert result.summary["connected_fraction"] == 1
