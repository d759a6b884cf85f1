"""A floor plan for RViz. It is published once, and kept for whoever subscribes later."""

import array
import math

from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from coop_direction.motion.floor import FloorPlan

TOPIC = "/swarm/map"


def publish_map(node: Node, floor: FloorPlan, frame: str) -> None:
    grid = OccupancyGrid()
    grid.header.frame_id = frame
    grid.info.resolution = floor.resolution
    grid.info.height, grid.info.width = floor.cells.shape
    corner, turn = grid.info.origin.position, grid.info.origin.orientation
    corner.x, corner.y, yaw = floor.origin
    turn.z, turn.w = math.sin(yaw / 2), math.cos(yaw / 2)
    grid.data = array.array("b", floor.cells.tobytes())
    kept = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    node.create_publisher(OccupancyGrid, TOPIC, kept).publish(grid)
