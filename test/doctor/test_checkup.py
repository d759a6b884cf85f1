"""The doctor's judgement of states that are hard to hold real processes in."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coop_direction.cli.doctor import describe
from coop_direction.doctor.progress import progress_of
from coop_direction.doctor.snapshot import Endpoint, Process, Snapshot
from coop_direction.doctor.verdict import examine
from coop_direction.network.names import name_id
from coop_direction.orders.order import label_of
from coop_direction.robot.status import Status, parse, write
from coop_direction.spectrum.split import SplitWatch


def robot(name, x, neighbors="", during=(0, 4), was_at=None, warning="", **changes):
    values = {
        "swarm": "swarm",
        "update": "decaying",
        "dimensions": "2",
        "radius": "3.0",
        "position": f"{x} 0 0 0",
        "position_age": "0.05",
        "position_source": "odom",
        "drive": "off",
        "neighbors": neighbors,
        "readings": "9",
        **changes,
    }
    earlier = {**values, "readings": "5" if values["readings"] == "9" else values["readings"]}
    if was_at is not None:
        earlier["position"] = f"{was_at} 0 0 0"
    return Process(
        name, parse(Status, earlier), parse(Status, {**values, "warning": warning}), *during
    )


def findings(*robots, **more):
    more = {"robot_nodes": {r.name: [f"{r.name}/robot"] for r in robots}, **more}
    eigens = [Process(r.name, Status(), Status(), 0, 4) for r in robots]
    return examine(Snapshot(robots, **{"eigens": eigens, **more}))


def codes(*robots, **more):
    return [(found.code, *found.robots) for found in findings(*robots, **more)]


A, B = robot("/a", 0, "/b"), robot("/b", 2, "/a", readings="0")


def test_a_sensor_next_door_is_in_reach():
    assert codes(A, B) == []
    assert describe(["/a", "/b"], []).endswith("Nothing is wrong.")


def test_a_robot_that_is_held_or_retired_may_be_apart_and_a_retired_one_may_have_no_position():
    assert ("split_swarm", "/c") in codes(A, B, robot("/c", 30, readings="0"))
    assert codes(A, B, robot("/c", 30, readings="0", state="held")) == []
    lost = {"position_age": "60", "warning": "no position"}
    assert codes(A, B, robot("/c", 30, retired=label_of(name_id("/c")), **lost)) == []
    assert codes(A, B, robot("/c", 30, state="held", **lost)) == [("no_odometry", "/c")]


def test_the_goal_topic_is_not_taken_for_a_robots_pose():
    lost = robot("/a", 0, position_source="pose", position_age="60")
    kind = "geometry_msgs/PoseStamped"
    ends = [Endpoint("/a/robot", topic, kind, False) for topic in ("/swarm/goal", "/a/pose")]
    (found,) = findings(lost, endpoints=[*ends, Endpoint("/rviz", "/swarm/goal", kind, True)])
    assert found.message.endswith("nothing publishes /a/pose")
    assert "/swarm/goal" not in found.advice


def test_the_findings_the_order_and_what_a_hundred_robots_do_fit_a_screen():
    said = {"findings": "1 2 0.5, -8 4 0.25", "order": "go 3 4", "covered": "0.42"}
    robots = [
        robot(f"/r{n}", n, state="going", motion=f"behind /r{n - 1}" if n > 50 else "ahead", **said)
        for n in range(99)
    ]
    robots.append(robot("/left", 0, state="held", order="seek", findings="9 9 1"))
    statuses = {each.name: each.last for each in robots}
    lines = describe(list(statuses), [], progress_of(statuses)).splitlines()
    assert lines[1:5] == [
        "finding  source 1 is within 0.50 m of (1.00, 2.00), with 95% certainty",
        "finding  source 2 is within 0.25 m of (-8.00, 4.00), with 95% certainty",
        "order    go 3 4",
        "covered  42% of the ground",
    ]
    assert lines[5].startswith("doing    going (ahead): /r0, /r1, ")
    assert lines[5].endswith(" and 43 more")
    assert lines[9:] == ["         held: /left", "Nothing is wrong."]


def test_a_restart_is_not_a_duplicate_name():
    assert codes(robot("/a", 0, during=(0, 1)), robot("/a", 0, during=(2, 4))) == []
    twins = robot("/a", 0, during=(0, 3)), robot("/a", 0, during=(2, 4))
    assert codes(*twins) == [("duplicate_name", "/a")]
    assert codes(A, B, eigen_nodes={"/b": ["/b/eigen"] * 2}) == [("duplicate_name", "/b")]


def test_robots_that_pass_each_other_do_not_claim_one_spot():
    assert codes(A, robot("/b", 0.05, "/a", was_at=1)) == []
    assert codes(A, robot("/b", 0.05, "/a")) == [("same_spot", "/a", "/b")]


def test_robots_with_fixed_neighbours_need_no_position_or_common_radius():
    fixed = {"fixed_neighbors": "true", "position": "", "position_age": ""}
    assert codes(robot("/a", 0, "/b", **fixed), robot("/b", 0, "/a", radius="1", **fixed)) == []


def test_robots_in_range_that_do_not_hear_each_other_point_to_the_network():
    split, unheard = findings(robot("/a", 0), robot("/b", 1))
    assert (split.code, unheard.code) == ("split_swarm", "unheard")
    assert "closer" not in split.advice
    assert codes(A, robot("/b", 1)) == [("unheard", "/b")]


def test_two_swarms_are_judged_apart():
    assert codes(A, B, robot("/c", 0, swarm="other", radius="9")) == [
        ("several_swarms", "/a", "/b", "/c")
    ]


@pytest.mark.parametrize(("key", "value"), [("update", "fusion"), ("dimensions", "3")])
def test_the_odd_one_out_is_named(key, value):
    odd = robot("/0", 4, "/b", **{key: value})
    assert (f"unequal_{key}", "/0") in codes(odd, A, robot("/b", 2, "/a /0"))


def test_a_sensor_that_reads_rarely_is_a_warning_and_one_that_has_gone_is_an_error():
    ends = [
        Endpoint(node, "/a/gradient", "geometry_msgs/Vector3Stamped", publishes)
        for node, publishes in (("/a/robot", False), ("/a/sensor", True))
    ]
    rare = robot("/a", 0, readings="3")
    assert codes(rare, endpoints=ends) == [("idle_sensor", "/a")]
    assert codes(rare, endpoints=ends[:1]) == [("no_sensor", "/a")]
    (never,) = findings(robot("/a", 0, readings="0"), endpoints=ends)
    assert "/a/gradient has a publisher" in never.advice


def test_a_sensor_is_missed_only_if_some_robot_in_reach_needs_one():
    passenger = robot("/a", 0, "/b", readings="0", needs_sensor="false")
    assert codes(passenger, robot("/b", 2, "/a", readings="0", needs_sensor="false")) == []
    assert codes(passenger, B) == [("no_sensor", "/a", "/b")]


def test_a_controller_may_do_without_a_sensor_but_its_failure_is_an_error():
    steered = {"readings": "0", "drive": "driving", "controller": "barrier:PullApart"}
    (found,) = findings(robot("/a", 0, **steered))
    assert (found.level, found.code) == ("warning", "no_estimate")
    assert codes(robot("/a", 0, "/b", **steered), B) == [("no_sensor", "/a", "/b")]
    failure = "barrier:PullApart, on robot /a at tick 3, raised KeyError"
    failed = robot("/a", 0, warning=failure, failure=failure, needs_sensor="false", **steered)
    (found,) = findings(failed)
    assert (found.level, found.code, found.message) == ("error", "controller_failed", failure)


def test_the_eigen_nodes_vector_is_not_taken_for_a_sensor():
    ends = [
        Endpoint(node, "/a/spectrum/connectivity_gradient", "geometry_msgs/Vector3Stamped", sends)
        for node, sends in (("/a/robot", False), ("/a/eigen", True))
    ]
    gone = robot("/a", 0, readings="3", controller="mine:Own")
    assert codes(gone, endpoints=ends, eigen_nodes={"/a": ["/a/eigen"]}) == [("no_estimate", "/a")]


def test_a_split_is_told_once_whether_or_not_the_lost_robots_still_report():
    def eigen(name, seconds, more=""):
        watch = SplitWatch()
        for time, size in ((0, 3), (2, 3), (3, 2), (3 + seconds, 2)):
            watch.note(time, size, 0)
        return Process(name, Status(), Status(warning=watch.warning + more), 0, 4)

    eigens = [eigen("/a", 6), eigen("/b", 7)]
    (lost,) = findings(A, B, eigens=eigens)
    assert lost.robots == ("/a", "/b")
    assert lost.message.endswith("2 of 3 are in reach")
    eigens[1:] = [eigen("/b", 7, "; dropping messages"), eigen("/c", 7)]
    split, other = findings(A, B, robot("/c", 30), eigens=eigens)
    assert split.code == "split_swarm"
    assert other.message == "the eigen node of /b says: dropping messages"


def test_a_second_commander_and_a_missing_heartbeat_and_eigen_node_are_warnings():
    ends = [
        Endpoint(node, "/a/cmd_vel", "geometry_msgs/Twist", publishes)
        for node, publishes in (("/a/robot", True), ("/teleop", True), ("/a/base", False))
    ]
    found = findings(robot("/a", 0, drive="not enabled"), endpoints=ends, eigens=[])
    assert [f.code for f in found] == ["rival_command", "not_enabled", "no_eigen_node"]
    assert {f.level for f in found} == {"warning"}


def test_a_node_in_the_graph_that_does_not_report_is_named():
    assert codes(robot_nodes={"/a": ["/a/robot"]}) == [("silent_robot", "/a")]


def test_a_nodes_own_warning_is_passed_on_as_plain_text():
    found = findings(robot("/a", 0, warning="sensor /a is faulty\x1b[2J"))
    assert "says: sensor /a is faulty?[2J" in describe(["/a"], found)


junk = st.sampled_from(["", "nan", "inf", "-1", "0", "1e999", "1 2", "nan 0 0 0", "/a /zz", "é"])


@given(st.dictionaries(st.sampled_from(sorted(write(A.last))), junk))
def test_values_that_do_not_parse_cannot_hide_another_robots_fault(values):
    values.pop("swarm", None)
    strange = parse(Status, {**write(A.last), **values})
    lost = robot("/lost", 50, position_age="60")
    assert ("no_odometry", "/lost") in codes(Process("/a", strange, strange, 4, 4), B, lost)


def test_a_gradient_node_s_reason_for_having_no_readings_is_passed_on():
    says = Process("/a", Status(), Status(warning="the scalar stays at 1023"), 0, 4)
    found = findings(robot("/a", 0, readings="0"), gradients=[says])
    assert "the gradient node of /a says: the scalar stays at 1023" in [f.message for f in found]


@pytest.mark.parametrize(
    ("drive", "state", "code"),
    [
        ("not enabled", "needs_motion", "needs_motion"),
        ("driving", "needs_motion", "needs_motion"),
        ("off", "needs_motion", "no_sensor"),
        ("not enabled", "", "no_sensor"),
    ],
)
def test_a_scalar_that_needs_motion_is_an_error_only_if_its_robot_cannot_drive(drive, state, code):
    node = Process("/a", Status(), Status(state=state), 0, 4)
    carrier = robot("/a", 0, "/b", readings="0", drive=drive)
    assert set(codes(carrier, B, gradients=[node])) - {("not_enabled", "/a")} == {
        (code, "/a", "/b")
    }


@pytest.mark.parametrize(
    ("offered", "advice"),
    [
        ("sensor_msgs/Illuminance", "Set scalar_type to Illuminance."),
        ("std_msgs/Int32", "Set scalar_type to std_msgs/Int32.FIELD"),
        ("olfaction_msgs/GasSensor", "Set scalar_type to GasSensor."),
    ],
)
def test_a_scalar_of_another_type_is_named_with_what_to_do(offered, advice):
    ends = [
        Endpoint("/a/gradient", "/a/light", "std_msgs/Float64", False),
        Endpoint("/a/driver", "/a/light", offered, True),
    ]
    (found,) = findings(A, B, endpoints=ends, gradient_nodes={"/a": ["/a/gradient"]})
    assert f"/a/driver sends {offered} on /a/light" in found.message
    assert found.advice.startswith(advice)


def test_an_anemometer_of_another_type_is_told_what_to_send():
    ends = [
        Endpoint("/a/gradient", "/a/wind", "geometry_msgs/Vector3Stamped", False),
        Endpoint("/a/driver", "/a/wind", "olfaction_msgs/Anemometer", True),
    ]
    (found,) = findings(A, B, endpoints=ends, gradient_nodes={"/a": ["/a/gradient"]})
    assert "points where the air goes" in found.advice


@pytest.mark.parametrize(
    ("samples", "warning", "other", "expected"),
    [
        ((5, 9), "", "wind_only", []),
        ((5, 9), "", "needs_motion", [("unequal_gas", "/b")]),
        ((5, 5), "", "gas", [("idle_sensor", "/a", "/b")]),
        ((0, 0), "", "wind_only", [("no_sensor", "/a", "/b")]),
        ((5, 5), "no scalar", "gas", [("no_sensor", "/a", "/b"), ("node_warning", "/a")]),
    ],
)
def test_a_gas_swarm_is_judged_by_its_samples(samples, warning, other, expected):
    first, last = (Status(state="gas", readings=count, warning=warning) for count in samples)
    nodes = [Process("/a", first, last, 0, 4), Process("/b", Status(), Status(state=other), 0, 4)]
    assert codes(robot("/a", 0, "/b", readings="0"), B, gradients=nodes) == expected


def test_several_publishers_of_the_clock_matter_to_the_robots_that_follow_it():
    follower = Endpoint("/a/robot", "/clock", "rosgraph_msgs/Clock", False)
    bridge = Endpoint("/bridge", "/clock", "rosgraph_msgs/Clock", True)
    assert codes(A, B, endpoints=[follower, bridge]) == []
    assert codes(A, B, endpoints=[bridge, bridge]) == []
    assert codes(A, B, endpoints=[follower, bridge, bridge]) == [("several_clocks", "/a")]


@pytest.mark.parametrize(
    ("said", "ending"),
    [
        ("", "offers /a/odom"),
        ("no position", "offers /a/odom"),
        ("no position yet: waiting for odom", "offers /a/odom"),
        ("no position yet: waiting for odom; its stamps repeat", "(it says: its stamps repeat)"),
    ],
)
def test_a_robot_with_no_position_is_quoted_only_for_a_reason(said, ending):
    ends = [
        Endpoint(node, "/a/odom", "nav_msgs/Odometry", publishes)
        for node, publishes in (("/a/robot", False), ("/a/base", True))
    ]
    (found,) = findings(robot("/a", 0, position_age="", warning=said), endpoints=ends)
    assert found.message.endswith(ending)
