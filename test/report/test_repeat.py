import pytest

from coop_direction.report.repeat import shortest_arguments
from coop_direction.world.scenario_file import assigned, load_scenario


@pytest.mark.parametrize(
    ("name", "assignments"),
    [
        ("building", ["seed=3"]),
        (None, ["layout=lab.csv", "sensors=a,b"]),
        (None, ['deaths=[{"robot": "5", "at": 8.0}]', 'rule={"gain": "2"}']),
        ("plume", ["robot.obstacles=1,2,0.5"]),
    ],
)
def test_the_arguments_are_those_that_a_user_would_type(name, assignments):
    words = shortest_arguments(load_scenario(name, assigned(assignments)), "simulate")
    assert {*words} - {"--set"} == {name, *assignments} - {None}


def test_folders_are_left_out_and_gazebo_is_always_told_its_scenario():
    scenario = load_scenario(None, {"layout": "/home/ada/lab.csv"})
    assert shortest_arguments(scenario, "run") == ["--set", "layout=lab.csv"]
    assert shortest_arguments(scenario, "gazebo")[:1] != ["--set"]
