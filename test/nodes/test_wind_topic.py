import numpy as np
import pytest
from geometry_msgs.msg import Vector3Stamped
from visualization_msgs.msg import MarkerArray

from coop_direction.nodes.marker_shapes import TOPIC
from coop_direction.report.record import read_record

SCENARIO = """
robots: 2
seed: 1
duration: 5
field: {wind_file: wind.csv, sources: [{at: [0, 9]}]}
sensors: [0]
anemometers: [1]
robot: {base: differential, max_speed: 0.01, max_turn_rate: 0.01}
"""


def test_the_world_publishes_the_wind_in_the_bodys_frame_and_its_puffs(ros, tmp_path):
    (tmp_path / "wind.csv").write_text("time,u,v\n0,3,0\n9,3,0\n")
    (tmp_path / "leak.yaml").write_text(SCENARIO)
    winds, arrays = ros.collect(Vector3Stamped, "/r1/wind"), ros.collect(MarkerArray, TOPIC, 10)
    ros.start("swarm", scenario=str(tmp_path / "leak.yaml"))
    world = ros.start("world", scenario=str(tmp_path / "leak.yaml"), out=str(tmp_path / "run"))
    ros.wait(lambda: len(winds) > 5)
    assert ros.node.count_publishers("/r0/wind") == 0
    ros.wait(lambda: ros.status("/r1", "gradient"))
    ros.wait(lambda: world.poll() is not None)
    assert world.returncode == 0, ros.output(world)

    yaw = read_record(tmp_path / "run").frames[0].poses[1, 3]
    assert abs(yaw) > 0.7  # Or the two frames could not be told apart.
    felt = np.mean([complex(wind.vector.x, wind.vector.y) for wind in winds])
    assert felt == pytest.approx(3 * np.exp(-1j * yaw), abs=0.9)
    assert {wind.header.frame_id for wind in winds} == {"base_link"}
    puffs = next(marker for marker in arrays[-1].markers if marker.ns == "field").points
    assert np.mean([(at.x, at.y) for at in puffs], axis=0) == pytest.approx((180, 9), abs=1)
