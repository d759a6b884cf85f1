"""What the doctor makes of a robot's word on its lidar and its way."""

import numpy as np
import pytest

from coop_direction.cli.doctor import describe
from coop_direction.doctor.snapshot import Process, Snapshot
from coop_direction.doctor.verdict import examine
from coop_direction.network.pose import Pose
from coop_direction.robot.status import Status
from coop_direction.sensing.lidar import Fault, Lidar, Scan


def _warning_of_a_lidar_that_sees_a_post():
    lidar = Lidar(0.7, 0.0, 0.15)
    lidar.locate(0.0, Pose(0.0, 0.0, 0.0, 0.0))
    for now in range(4):
        lidar.hear(now, Scan(np.array([0.11, 2.0]), 0.0, 3.0, 0.1, 3.5))
    return lidar.warning(3)


SEES_ITSELF = _warning_of_a_lidar_that_sees_a_post()
SAID = [
    (f"stopped, since {Fault.BLANK.value}", "error", "no_scan", "Uncover"),
    (f"stopped, since {Fault.LATE.value}", "error", "no_scan", "raise scan_timeout"),
    (f"stopped, since {Fault.CEASED.value}", "error", "no_scan", "still sends"),
    (f"stopped, since {Fault.OWN_BODY.value}", "error", "no_scan", "scan_ignore"),
    (SEES_ITSELF, "warning", "lidar_sees_robot", "part of the robot"),
    ("blocked by a wall", "warning", "blocked", "Clear its way"),
    ("blocked by the link to /b", "warning", "blocked", "does not follow"),
]


def findings(readings=9, position_age=0.1, **fields):
    first = Status(position_age=position_age, position_source="odom", **fields)
    robot = Process("/a", first, first._replace(readings=readings), 0, 4)
    return examine(Snapshot([robot], [Process("/a", Status(), Status(), 0, 4)]))


@pytest.mark.parametrize(("said", "level", "code", "remedy"), SAID)
def test_each_is_shown_once_with_its_remedy(said, level, code, remedy):
    drive = "stale scan" if code == "no_scan" else "driving"
    state = "blocked" if code == "blocked" else "following"
    (found,) = findings(warning=said, drive=drive, state=state)
    assert (found.level, found.code, found.message) == (level, code, f"/a: {said}")
    assert remedy in found.advice


@pytest.mark.parametrize("said", [said for said, *_ in SAID])
@pytest.mark.parametrize("fault", [{"readings": 0}, {"position_age": 60}], ids=str)
def test_another_error_of_the_robot_does_not_hide_it(said, fault):
    assert describe(["/a"], findings(warning=f"no position; {said}", **fault)).count(said) == 1


def test_the_rest_of_a_warning_is_still_passed_on():
    found = findings(warning=f"{SEES_ITSELF}; the sensors disagree; blocked by /b; dropping")
    assert [each.code for each in found] == ["lidar_sees_robot", "blocked", "node_warning"]
    assert found[-1].message.endswith("says: the sensors disagree; dropping")


@pytest.mark.parametrize(
    ("fields", "code"), [({"state": "blocked"}, "blocked"), ({"drive": "stale scan"}, "no_scan")]
)
def test_a_robot_that_stands_and_gives_no_reason_is_not_called_sound(fields, code):
    assert [found.code for found in findings(**fields)] == [code]
