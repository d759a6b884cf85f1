"""Writes the SDF world of a scenario: its robots, obstacles, walls and source."""

import math
from collections.abc import Iterator
from pathlib import Path
from string import Template
from xml.sax.saxutils import escape

import numpy as np

from coop_direction.motion.floor import FloorPlan
from coop_direction.world import lidar
from coop_direction.world.roster import Roster
from coop_direction.world.truth import Truth

ROBOT_DIAMETER = 0.24
"""Of the body in robot.sdf, m."""

WALLS_FILE = "walls.stl"
"""The mesh of a map's walls, which lies beside the world file."""

_HEIGHT = 0.3
_WALL = 0.1
_RENDERER = (
    '<plugin filename="gz-sim-sensors-system" name="gz::sim::systems::Sensors">'
    "<render_engine>ogre2</render_engine></plugin>"
)
_SENSING, _PLAIN, _SOLID, _SOURCE = "0.9 0.5 0 1", "0.1 0.4 0.8 1", "0.4 0.4 0.4 1", "0.8 0.1 0.1 1"


def world_sdf(roster: Roster) -> str:
    robot = _template("robot.sdf")
    frame = escape(roster.parameters(0).world_frame)
    has_lidars = roster.scenario.has_lidars
    robots = [
        robot.substitute(
            name=name.lstrip("/"),
            x=float(x),
            y=float(y),
            color=_SENSING if index in roster.sensors else _PLAIN,
            world_frame=frame,
            lidar=_lidar(name.lstrip("/")) if has_lidars else "",
        )
        for index, (name, (x, y, _)) in enumerate(zip(roster.names, roster.start, strict=True))
    ]
    parts = [*[_RENDERER] * has_lidars, *robots, *_scenery(roster)]
    return _template("world.sdf").substitute(models="\n".join(parts))


def walls_mesh(floor: FloorPlan) -> bytes:
    """Binary STL: the face of each wall, and a strip one cell wide along its top."""
    starts, ends = floor.edges().T
    outwards = 1j * (ends - starts) / np.abs(ends - starts)
    back = -floor.resolution * outwards

    def at(places: np.ndarray, z: float) -> np.ndarray:
        return np.column_stack([places.real, places.imag, np.full(len(places), z)])

    low, high = -_HEIGHT / 2, _HEIGHT / 2
    face = (at(ends, low), at(starts, low), at(starts, high), at(ends, high))
    top = (at(ends, high), at(starts, high), at(starts + back, high), at(ends + back, high))
    triangles = [
        np.hstack([normal, corners[0], corners[second], corners[second + 1]])
        for normal, corners in ((at(outwards, 0), face), (at(0 * starts, 1), top))
        for second in (1, 2)
    ]
    records = np.zeros(4 * len(starts), [("numbers", "<f4", 12), ("spare", "<u2")])
    records["numbers"] = np.concatenate(triangles)
    return bytes(80) + len(records).to_bytes(4, "little") + records.tobytes()


def _lidar(name: str) -> str:
    return _template("lidar.sdf").substitute(
        name=name,
        rate=lidar.RATE,
        beams=lidar.BEAMS,
        half_angle=math.pi * (1 - 1 / lidar.BEAMS),
        range_min=lidar.RANGE_MIN,
        range_max=lidar.RANGE_MAX,
        noise=lidar.NOISE,
    )


def _template(name: str) -> Template:
    return Template((Path(__file__).parent / name).read_text(encoding="utf-8"))


def _scenery(roster: Roster) -> Iterator[str]:
    # A ROS name has no dash, so none of these can be a robot's name.
    parameters = roster.parameters(0)
    for index, (x, y, radius) in enumerate(parameters.discs):
        post = _cylinder(max(radius, 0.001), _HEIGHT)  # Physics takes no shape without width.
        yield _fixture(f"obstacle-{index}", x, y, post)
    if roster.floor:
        yield _fixture("map-walls", 0, 0, f"<mesh><uri>{WALLS_FILE}</uri></mesh>")
    if parameters.arena:
        left, bottom, right, top = parameters.arena
        across, along = _box(right - left + 2 * _WALL, _WALL), _box(_WALL, top - bottom)
        x, y = (left + right) / 2, (bottom + top) / 2
        yield _fixture("wall-left", left - _WALL / 2, y, along)
        yield _fixture("wall-right", right + _WALL / 2, y, along)
        yield _fixture("wall-bottom", x, bottom - _WALL / 2, across)
        yield _fixture("wall-top", x, top + _WALL / 2, across)
    if (source := Truth(roster.scenario).source(0.0)) is not None:
        yield _fixture("source-mark", source[0], source[1], _cylinder(0.3, 0.002), solid=False)


def _cylinder(radius: float, height: float) -> str:
    return f"<cylinder><radius>{radius}</radius><length>{height}</length></cylinder>"


def _box(width: float, depth: float) -> str:
    return f"<box><size>{width} {depth} {_HEIGHT}</size></box>"


def _fixture(name: str, x: float, y: float, shape: str, solid: bool = True) -> str:
    color, z = (_SOLID, _HEIGHT / 2) if solid else (_SOURCE, 0)
    geometry = f"<geometry>{shape}</geometry>"
    collision = f'<collision name="collision">{geometry}</collision>' if solid else ""
    return (
        f'<model name="{name}"><static>true</static><pose>{x} {y} {z} 0 0 0</pose>'
        f'<link name="link">{collision}<visual name="visual">{geometry}'
        f"<material><ambient>{color}</ambient><diffuse>{color}</diffuse></material>"
        "</visual></link></model>"
    )
