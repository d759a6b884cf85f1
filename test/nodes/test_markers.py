"""What RViz is sent."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from visualization_msgs.msg import MarkerArray

from coop_direction.nodes.field_markers import FieldMarkers
from coop_direction.world.roster import Roster
from coop_direction.world.scenario_file import load_scenario
from coop_direction.world.world import World

VIEW = yaml.safe_load((Path(__file__).parents[2] / "config" / "swarm.rviz").read_text())
TOPIC = VIEW["Visualization Manager"]["Displays"][-1]["Topic"]["Value"]
FRAME = VIEW["Visualization Manager"]["Global Options"]["Fixed Frame"]


def layer(arrays, name):
    return [marker for array in arrays[-1:] for marker in array.markers if marker.ns == name]


def xy(point):
    return (point.x, point.y)


def test_robots_links_and_estimates_are_drawn_in_the_worlds_frame(ros):
    arrays = ros.collect(MarkerArray, TOPIC, 10)
    ros.start("markers")
    for name, x in (("/a", 1.0), ("/b", 3.0)):
        ros.odometry(name)
        ros.start("robot", name, origin=[x, 5.0, 0.0])
    ros.gradient("/a", 0.0, 2.0)
    ros.wait(lambda: len(layer(arrays, "estimates")) == 2 and layer(arrays, "links")[0].points)
    assert sorted(xy(robot.pose.position) for robot in layer(arrays, "robots")) == [(1, 5), (3, 5)]
    assert [xy(point) for point in layer(arrays, "links")[0].points] == [(1, 5), (3, 5)]
    assert sorted(label.text for label in layer(arrays, "names")) == ["/a", "/b"]
    assert xy(layer(arrays, "estimates")[0].points[1]) == pytest.approx((0, 1), abs=1e-3)
    assert {marker.header.frame_id for marker in arrays[-1].markers} == {FRAME}


def test_the_field_is_brightest_at_its_source(ros):
    robot = {"obstacles": [5, 1, 0.5], "arena": [-4, -3, 16, 9]}
    markers = FieldMarkers(ros.node, World(Roster(load_scenario("gazebo", {"robot": robot}))))
    arrays, times = ros.collect(MarkerArray, TOPIC, 10), iter(range(10**6))
    ros.node.create_timer(0.2, lambda: markers.update(next(times)))
    ros.wait(lambda: arrays)
    (field,), (source,) = layer(arrays, "field"), layer(arrays, "source")
    brightest = field.points[np.argmax([color.r for color in field.colors])]
    assert xy(brightest) == pytest.approx((12, 5), abs=field.scale.x)
    assert xy(source.pose.position) == pytest.approx((12, 5), abs=1e-3)
    assert [marker.scale.x for marker in layer(arrays, "obstacles")] == [1.0]
    assert xy(layer(arrays, "arena")[0].points[2]) == (16, 9)
