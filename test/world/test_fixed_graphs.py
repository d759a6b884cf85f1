"""Rings, random graphs and edge lists, and the options that researchers set them with."""

import numpy as np
import pytest

from coop_direction.errors import InputError
from coop_direction.theory.analysis import analyze
from coop_direction.world.edges import read_edges
from coop_direction.world.graphs import is_connected, named_links
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario
from coop_direction.world.scenario_file import assigned, load_scenario


def test_a_ring_has_the_spectrum_of_a_cycle():
    found = analyze(Roster(Scenario(graph="ring", robots=9)), 0.1)
    assert found["algebraic_connectivity"] == pytest.approx(2 - 2 * np.cos(2 * np.pi / 9))


def test_a_random_graph_is_connected_and_follows_its_seed_and_chance():
    links = named_links("random", 200, 1, 0.1)
    assert is_connected(links, np.ones(200, dtype=bool))
    assert len(np.unique(links, axis=0)) == len(links) == pytest.approx(1990, abs=150)
    assert np.array_equal(links, named_links("random", 200, 1, 0.1))
    assert not np.array_equal(links[:50], named_links("random", 200, 2, 0.1)[:50])
    assert np.array_equal(named_links("random", 6, 0, 1), named_links("complete", 6))
    assert len(named_links("random", 1)) == 0
    with pytest.raises(InputError, match="connected"):
        named_links("random", 50, 0, 0.001)


@pytest.mark.parametrize(
    "text",
    [
        "10 2\n2 1\n",
        "# a path\n10\t2\n2\t10\n1\t2",
        "\ufeffSource,Target,Type\r\n10,2,Undirected\r\n2,1,Undirected\r\n",
        "to,from\n10,2\n2,1\n",
        "Node 1;Node 2\n10;2\n\n2;1\n",
        "10 2 {}\n2 1 {'weight': 1, 'color': 'red'}\n",
    ],
)
def test_an_edge_list_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "path.txt").write_bytes(text.encode())
    (tmp_path / "scenario.yaml").write_text("edges: path.txt")
    roster = Roster(load_scenario(tmp_path / "scenario.yaml"))
    assert (roster.ids, roster.links().tolist()) == (("1", "2", "10"), [[0, 1], [1, 2]])
    assert roster.parameters(1).neighbors == ("/r1", "/r10")
    assert not roster.scenario.moves


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n3\n", "line 2: expected the ids of two robots"),
        ("1,2\n2,2\n", "line 2: '2' is linked to itself"),
        ("from,to\n", "lists no link"),
        ("left,right\n1,2\n", "a header"),
    ],
)
def test_a_bad_edge_list_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "edges.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_edges(str(tmp_path / "edges.csv"))


def test_set_takes_mappings_and_lists_of_them():
    words = ["field={sources: [{at: [3, 4]}]}", "faults=[{sensor: 0, kind: reversed}]"]
    words += ["robot={max_speed: 0.2}", "robot.base=differential", "rule.gains=[1, 0.5]"]
    scenario = load_scenario(None, assigned([*words, "rule={fast: true, name: a}"]))
    robot = scenario.robot_parameters()
    assert (scenario.field.sources[0].at, scenario.faults[0].kind) == ((3, 4), "reversed")
    assert (robot.max_speed, robot.base) == (0.2, "differential")
    assert robot.rule == {"gains": [1, 0.5], "fast": True, "name": "a"}
    with pytest.raises(InputError, match="field: line 1: not valid YAML"):
        assigned(["field={sources: ["])


def test_a_profile_gives_a_body_which_the_robot_key_overrides():
    robot = Scenario(profile="turtlebot4", robot={"latency": 0.1}).robot_parameters()
    assert (robot.base, robot.max_speed, robot.latency) == ("differential", 0.306, 0.1)
    assert not robot.require_enable
    demo = load_scenario("source-seeking", {"profile": "turtlebot3_burger"}).robot_parameters()
    assert demo.max_speed == 0.22
    assert demo.obstacles
