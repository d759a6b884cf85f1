"""A user's controller on the real agents: loading, its view, the guard, orders and failures."""

import dataclasses
import logging
import math
import re
from fractions import Fraction
from pathlib import Path

import controllers
import numpy as np
import pytest
from controllers import Steady

from coop_direction import api
from coop_direction.cli.main import main
from coop_direction.errors import InputError
from coop_direction.motion import share
from coop_direction.motion.safety.guard import Guard
from coop_direction.motion.steering import STOP
from coop_direction.network.pose import Pose
from coop_direction.network.wire import WireError
from coop_direction.robot.agent import RobotAgent
from coop_direction.sim.loop import Loop
from coop_direction.spectrum.agent import EigenAgent
from coop_direction.spectrum.estimate import Weighted
from coop_direction.world.roster import Roster
from coop_direction.world.scenario_file import assigned, load_scenario, write_scenario

STEADY = "controllers:Steady"
HILL = {"sources": [{"at": [3, 1], "width": 3, "strength": 10}]}


def swarm(**keys):
    return Loop(Roster(load_scenario(None, {"robots": 2, "controller": STEADY, **keys})))


def run(loop, seconds):
    for _ in range(round(10 * seconds)):
        loop.step()
    return np.array([robot.pose[:2] for robot in loop.robots.values()])


def states(loop):
    return [robot.state.value for robot in loop.robots.values()]


class Lone:
    """One robot at the origin, whose commands are its wishes."""

    def __init__(self, wish=(0, 0), **keys):
        keys = {"drive": True, "safety_filter": False, "controller": STEADY, **keys}
        self.agent, self.now = RobotAgent(api.RobotParameters(**keys), "/r1", 1), 0.0
        self.controller = Steady.made["/r1"]
        self.controller.wish = wish

    def tick(self, after=0.1):
        self.now += after
        self.agent.sense_pose(self.now, Pose(0.0, 0.0, 0.0, 0.0))
        return self.agent.tick(self.now).command

    def view(self, after=0.1):
        self.tick(after)
        return self.controller.views[-1]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"controller": "mine"}, "must be module:Class or none"),
        ({"controller": "no_such.module:A"}, "No module named 'no_such'; is its folder on"),
        ({"controller": "controllers:Absent"}, "has no attribute 'Absent'"),
        ({"controller": "controllers:Rudderless"}, "must be a class with steer"),
        ({"controller": "controllers:Fussy"}, r"/r0, raised KeyError: 'gain' \(.*rs.py, line \d+"),
        ({"still": True}, "controller needs robots that drive"),
        ({"robot": {"formation": "ring"}}, "either controller or formation"),
        ({"engine": "batch"}, "cannot simulate a controller of your own"),
    ],
)
def test_what_cannot_work_is_refused_before_the_run(keys, message):
    with pytest.raises(InputError, match=message):
        api.simulate(**{"controller": STEADY, **keys})


@pytest.mark.parametrize("key", ["controller", "update"])
@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\nimport no_such_library", r"ModuleNotFoundError: .*_library' \(.*broken.py, line 2\)"),
        ("import sys\nsys.exit(0)", r"SystemExit: 0 \(.*broken.py, line 2\)"),
        ("\nclass A(", r'broken.py", line 2 .*SyntaxError'),
    ],
)
def test_a_module_that_fails_to_import_is_blamed(key, source, message, tmp_path, monkeypatch):
    (tmp_path / "broken.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=f"{key}: cannot load broken:A: .*{message}"):
        api.simulate(**{key: "broken:A"})


def test_settings_arrive_typed_and_unaltered_through_a_nodes_scenario_file(tmp_path):
    words = [f"controller={STEADY}", "control.wish=[0.1, 0]", "control.map=a", "control.on=true"]
    write_scenario(load_scenario("source-seeking", assigned(words)), tmp_path / "s.yaml")
    parameters = load_scenario(tmp_path / "s.yaml").robot_parameters()
    assert api.make_controller(parameters, "/r1").control == {
        "wish": [0.1, 0],
        "map": "a",
        "on": True,
    }
    assert load_scenario(tmp_path / "s.yaml", {"controller": "none"}).controller is None


def test_a_controller_can_alter_neither_the_estimate_nor_another_robots_settings():
    loop = swarm(controller="controllers:Meddler", control={"seen": []}, update="fusion")
    run(loop, 3)
    assert [len(Steady.made[name].control["seen"]) for name in ("/r0", "/r1")] == [30, 30]
    assert np.abs(loop.observed().estimates).max() < 3


@pytest.mark.parametrize(
    "wish",
    [
        (0.25, 0),
        [0.25, 0.0],
        np.array([0.25, 0], np.float32),
        (np.array(0.25), np.int64(0)),
        (Fraction(1, 4), 0),
    ],
    ids=repr,
)
def test_any_two_numbers_are_a_wish(wish):
    assert Lone(wish).tick() == (0.25, 0, 0, 0)


def test_a_huge_wish_keeps_its_direction_and_a_flying_robot_may_climb():
    assert Lone((1.7e308, 1.7e308)).tick()[:2] == pytest.approx([0.3 / math.sqrt(2)] * 2)
    assert Lone((0, 0.1, 0.2), dimensions=3).tick() == (0, 0.1, 0.2, 0)
    assert Lone((0, 0.1), dimensions=3).tick() == (0, 0.1, 0, 0)


@pytest.mark.parametrize(
    "wish",
    [
        *[None, 1.0, "12", ("1", "2"), (1j, 0), {0: 1, 1: 2}, (1, 2, 3), [[1, 2]], [1, [2, 3]]],
        *[np.ones((2, 1)), (math.nan, 0), (0, math.inf), (10**400, 0), (None, 0)],
    ],
    ids=lambda wish: repr(wish)[:20],
)
def test_an_unusable_wish_stops_the_robot_for_good(wish):
    robot = Lone((0.1, 0))
    assert robot.tick() != STOP
    robot.controller.wish = wish
    assert robot.tick() == STOP
    robot.controller.wish = (0.1, 0)
    robot.agent.take_goal(robot.now, "", 5 + 0j, 0.0)
    assert [robot.tick() for _ in range(5)] == [STOP] * 5
    status = robot.agent.status(robot.now)
    assert re.match(f"controller: {STEADY}, on robot /r1 at tick 2, gave .* 2 fin", status.warning)
    assert (status.state, status.drive) == ("controller_failed", "controller failed")


@pytest.mark.parametrize(("fault", "word"), [("singular", "LinAlgError"), ("exit", "SystemExit")])
def test_an_exception_ends_a_simulation_with_the_users_own_line(fault, word, tmp_path, capsys):
    words = ["--controller", "controllers:Faulty", "--set", f"control.fault={fault}"]
    assert main(["simulate", "--robots", "2", *words, "--out", str(tmp_path / "run")]) == 2
    pattern = rf"controllers:Faulty, on robot /r1 at tick \d+, raised .*{word}.*\((.*), line (\d+)"
    file, line = re.search(pattern, capsys.readouterr().err).groups()
    assert file == controllers.__file__
    assert f'"{fault}"' in Path(file).read_text().splitlines()[int(line) - 1]


def test_the_guard_gets_the_wish_unbent_and_has_the_last_word(monkeypatch):
    calls, allow = [], Guard.allow

    def noted(guard, wish):
        calls.append((wish, allow(guard, wish)))
        return calls[-1][1]

    monkeypatch.setattr(Guard, "allow", noted)
    robot = Lone((5, 0), safety_filter=True, obstacles=(0.7, 0, 0.5))
    for _ in range(30):
        robot.agent.hear_probe(robot.now, (0.0, 1.0, 0.0))
        assert robot.tick() is calls[-1][1]
    assert {wish for wish, _ in calls} == {(5, 0, 0)}
    assert 0 < max(command.x for _, command in calls) < 0.2


@pytest.mark.parametrize(
    ("speed", "robot", "least", "most"),
    [
        (0.3, {}, 0.3, 0.6),
        (0.3, {"safety_filter": False}, -9, -1),
        (-0.3, {}, 2, 2.5),
        (-0.3, {"keep_connected": False}, 4, 9),
    ],
)
def test_robots_keep_apart_and_linked_unless_that_is_switched_off(speed, robot, least, most):
    loop = swarm(radius=2.5, control={"r0": [speed, 0], "r1": [-speed, 0]}, robot=robot)
    west, east = run(loop, 8)
    assert least < east[0] - west[0] < most


def test_it_is_not_asked_while_the_robot_may_not_move():
    robot = Lone((0.1, 0), require_enable=True)
    assert robot.tick() == STOP
    robot.agent.hear_enable(robot.now, True)
    assert robot.tick() != STOP
    assert robot.agent.tick(robot.now + 0.4).command == STOP  # The position is stale.
    assert len(robot.controller.views) == 1


def test_an_order_comes_first_until_seek_gives_the_robots_back():
    loop = swarm(control={"wish": [0.3, 0]})
    start = run(loop, 0.1)
    run(loop, 5)
    for _ in range(2):
        loop.order("go", (0, 2))
        assert math.dist(run(loop, 20).mean(axis=0), (0, 2)) < 0.4
        assert states(loop) == ["standing_by"] * 2
        loop.order("seek")
        assert run(loop, 5)[:, 0].mean() > 1
        assert states(loop) == ["controlled"] * 2
        assert loop.robots[0].status(loop.time).goal is None
    loop.order("home")
    assert np.abs(run(loop, 25) - start).max() < 0.3


def test_a_held_robot_is_left_behind_and_rejoins_when_released():
    loop = swarm(robots=3, control={"wish": [0.3, 0]}, duration=100)
    start = run(loop, 2)
    loop.order("hold", robot=0)
    moved = run(loop, 15) - start
    assert moved[0, 0] < 0.1 < 3 < moved[1, 0]
    assert states(loop) == ["held", "controlled", "controlled"]
    loop.order("release", robot=0)
    run(loop, 3)
    assert states(loop) == ["going", "listening", "listening"]
    run(loop, 25)
    assert states(loop) == ["controlled"] * 3
    assert loop.robots[0].neighbor_positions


def test_the_survey_still_finds_the_source_but_nobody_says_settled():
    keys = {"robots": 6, "sensors": list(range(6)), "field": HILL, "noise": 0.2, "duration": 60}
    loop, said = swarm(controller="controllers:Uphill", **keys), set()
    while not loop.world.finished:
        loop.step()
        said.update(states(loop))
    status = loop.robots[0].status(loop.time)
    assert math.dist(status.finding[:2], (3, 1)) < 0.5
    assert said == {"listening", "controlled"}
    assert status.settled is False
    assert math.isnan(status.covered)


def test_the_view_has_raw_scalars_and_linked_neighbours_only(tmp_path):
    (tmp_path / "line.csv").write_text("id,x,y\n0,0,0\n1,2,0\n2,0,2.4\n")
    loop = swarm(
        robots=3,
        layout=str(tmp_path / "line.csv"),
        radius=2.5,
        field=HILL,
        sensing="scalar",
        sensors=[0, 1],
        measure_prob=1,
        control={"r2": [0, 0.05]},
        robot={"logarithm": True, "keep_connected": False},
    )
    read, readings = loop.world.read, []
    loop.world.read = lambda: readings.append(read()) or readings[-1]
    run(loop, 5)
    first, last = Steady.made["/r0"].views[5], Steady.made["/r0"].views[-1]
    assert [(each.name, each.scalar is None) for each in first.neighbors] == [
        ("/r1", False),
        ("/r2", True),
    ]
    assert "/r2" in loop.robots[0].subscriptions
    assert [last.scalar] == dict(readings[-1])[0]
    assert last.neighbors == (api.NeighborView("/r1", (2, 0), *dict(readings[-2])[1]),)
    assert (last.position, last.wind) == ((0, 0), None)
    with pytest.raises(dataclasses.FrozenInstanceError):
        last.scalar = 0
    loop.world.read = list
    run(loop, 3.2)
    last = Steady.made["/r0"].views[-1]
    assert (last.scalar, last.neighbors[0].scalar) == (None, None)


def test_a_scalar_costs_bytes_only_when_it_is_told():
    plain = share.MotionShare((0, 0, 0), 1, 1, 0, 0, 0, 1, partners=(1, 2), anchor=(1, 2, 3))
    told = plain._replace(scalar=share.Scalar(-71.123456789, 0.5))
    assert share.decode(share.encode(told)) == told
    assert len(share.encode(told)) - len(share.encode(plain)) == 12
    for bad in (share.Scalar(math.nan, 0), share.Scalar(1, -1)):
        with pytest.raises(WireError):
            share.decode(share.encode(plain._replace(scalar=bad)))


@pytest.mark.parametrize(("rate", "lifetime"), [(10, 1.0), (1, 2.5)])
def test_the_weighted_connectivity_expires_and_bad_numbers_do_not_renew_it(rate, lifetime):
    robot = Lone(rate=rate)
    cues = robot.agent.cues
    cues.hear_connectivity(0.0, 0.7)
    cues.hear_gradient(0.0, (1.0, 2.0, 0.0))
    cues.hear_connectivity(0.5, -1.0)
    cues.hear_gradient(0.5, (math.nan, 0.0, 0.0))
    cues.sense_scalar(0.5, math.inf)
    view = robot.view(lifetime - 0.05)
    assert (view.weighted_connectivity, view.connectivity_gradient) == (0.7, (1, 2))
    assert view.scalar is None
    view = robot.view()
    assert (view.weighted_connectivity, view.connectivity_gradient) == (None, None)
    assert robot.agent.gate.dropped == {"bad_spectrum": 2, "bad_scalar": 1}


def test_the_simulator_works_out_the_weighted_connectivity_only_for_a_controller(monkeypatch):
    asked = []
    answer = Weighted(0.7, (1.0, 2.0, 0.0))
    monkeypatch.setattr(EigenAgent, "weighted", lambda eigen: asked.append(eigen) or answer)
    run(swarm(controller="none"), 0.5)
    assert not asked
    run(swarm(), 0.5)
    view = Steady.made["/r0"].views[-1]
    assert (view.weighted_connectivity, view.connectivity_gradient) == (0.7, (1, 2))


def test_a_swarm_too_large_for_it_is_warned_once(monkeypatch, caplog):
    monkeypatch.setattr(EigenAgent, "weighted", lambda _: None)
    monkeypatch.setattr(EigenAgent, "unserved", "too many robots")
    with caplog.at_level(logging.WARNING):
        api.simulate(controller=Steady, robots=3, duration=1, trials=3)
    assert caplog.text.count("off: too many robots") == 1
