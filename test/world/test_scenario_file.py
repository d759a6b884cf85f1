import pytest

from coop_direction.errors import InputError
from coop_direction.world.roster import Roster
from coop_direction.world.scenario_file import (
    assigned,
    built_in_names,
    load_scenario,
    write_scenario,
)


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "my.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return save


def test_a_file_from_windows_keeps_its_ids_and_finds_its_layout_beside_it(saved, tmp_path):
    (tmp_path / "lab.csv").write_text("id,x,y\n007,0,0\nRobot 1,1,0\nno,2,0\n")
    text = "\ufeff# Lab\r\nLayout: lab.csv\r\n\r\nsensors: [007, no]\r\nnoise: 1e-3\r\nseed:\r\n"
    roster = Roster(load_scenario(saved(text)))
    assert roster.ids == ("007", "Robot 1", "no")
    assert roster.names == ("/r007", "/rRobot_1", "/rno")
    assert roster.sensors.tolist() == [0, 2]
    assert roster.noise.tolist() == [0.001, 0.001]


def test_options_override_the_file_and_replace_what_they_contradict():
    plain = load_scenario("source-seeking")
    scenario = load_scenario("source-seeking", assigned(["target=0,1", "robot.gain=0.1"]))
    assert (scenario.target, scenario.field) == ((0, 1), None)
    assert scenario.robot == {**plain.robot, "gain": "0.1"}


@pytest.mark.parametrize("name", built_in_names())
def test_a_written_scenario_loads_as_the_same_swarm(name, tmp_path):
    scenario = load_scenario(name)
    write_scenario(scenario, tmp_path / "copy.yaml")
    assert load_scenario(tmp_path / "copy.yaml") == scenario


@pytest.mark.parametrize("name", built_in_names())
@pytest.mark.parametrize("robots", [1, 5, 30])
def test_a_built_in_scenario_takes_any_swarm_size(name, robots):
    if name == "building":
        robots = min(robots, 9)  # More would not fit in the first room.
    roster = Roster(load_scenario(name, {"robots": robots}))
    assert len(roster.ids) == robots
    assert len(roster.sensors) >= 1


BOMB = "a: &a [x,x,x,x,x,x,x,x,x]\n" + "".join(
    f"{new}: &{new} [{','.join(['*' + old] * 9)}]\n"
    for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("robts: 3", "did you mean robots"),
        ("robots: 3\nrobots: 4", "line 2: robots is given twice"),
        ("robots: [3", "line 1: not valid YAML"),
        ("- 3", "the file must be a YAML mapping"),
        ("version: 2", "version must be"),
        ("robot: {radius: 2}", "robot: radius follows from"),
        ("robot: {max_sped: 2}", "robot: unknown key 'max_sped'"),
        ("faults: [{kind: odd}]", "faults: kind must be one of stuck"),
        ("graph: line\nlayout: a.csv", "only one of layout and graph"),
        ("update: fusion\nlink_noise: 0.1", "decaying"),
        ("robots: 3".encode("utf-16"), "not UTF-8"),
        pytest.param("a: " + "[" * 100_000, "nested over", id="deep"),
        pytest.param(BOMB, "holds over", id="aliases"),
        pytest.param("#" * 1_000_001, "at most 1,000,000 bytes", id="large"),
    ],
)
def test_a_wrong_file_is_refused_by_name_and_cause(saved, text, complaint):
    with pytest.raises(InputError, match=f"my.yaml: .*{complaint}"):
        load_scenario(saved(text))
