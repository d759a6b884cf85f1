"""The measured map and the ground covered, for RViz."""

import math
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

from coop_direction.nodes.marker_shapes import TOPIC, Color, marker, rgba
from coop_direction.report.live_survey import Entries, LiveSurvey, Tiles, measured_map

PERIOD = 3.0
"""Seconds from the end of one drawing to the start of the next."""

_LIFETIME = 20  # seconds, which outlast a slow fit
_COVERED = (0.3, 0.6, 0.35, 0.6)
_LOW, _HIGH = np.array([0.15, 0.15, 0.45, 0.95]), np.array([0.6, 1.0, 1.0, 0.95])


class SurveyMarkers:
    """Fitting the map and building its thousands of points happen on a thread, off the tick."""

    def __init__(self, node: Node, frame: str) -> None:
        self._frame = frame
        self._publisher = node.create_publisher(MarkerArray, TOPIC, 1)
        self._survey: LiveSurvey | None = None
        self._thread = ThreadPoolExecutor(1, "map")
        self._drawing: Future[list[Marker]] | None = None
        self._drawn: list[Marker] = []
        self._due, self._edits = -math.inf, 0

    def hear(self, at: float, radius: float, samples: Entries) -> None:
        if samples:
            self._survey = self._survey or LiveSurvey(radius)
            self._survey.hear(at, samples)

    def update(self, now: float) -> None:
        """Call every tick. Nothing is fitted while nobody looks, or while no sample is new."""
        survey = self._survey
        if self._drawing:
            if self._drawing.done():
                self._drawn, self._drawing = self._drawing.result(), None
                self._publish(now)
        elif survey and now >= self._due and self._publisher.get_subscription_count():
            if survey.logbook.edits == self._edits:
                self._publish(now)
            else:
                self._edits, entries = survey.logbook.edits, survey.logbook.entries()
                self._drawing = self._thread.submit(
                    self._draw, entries, survey.covered(), survey.swath
                )

    def _publish(self, now: float) -> None:
        self._publisher.publish(MarkerArray(markers=self._drawn))
        self._due = now + PERIOD

    def _draw(self, entries: Entries, ground: Tiles, swath: float) -> list[Marker]:
        if not len(ground.centers):
            return []
        # Both lie under the robots and over a simulation's true field. The ground shows between
        # the map's narrower tiles.
        drawn = [self._tiles("covered", ground, 1.0, -0.04, _COVERED)]
        if measured := measured_map(entries, ground, swath):
            tiles, heights = measured
            drawn.append(self._tiles("measured", tiles, 0.8, -0.02, (1.0, 1.0, 1.0, 1.0)))
            drawn[-1].colors = [rgba(_LOW + height * (_HIGH - _LOW)) for height in heights]
        return drawn

    def _tiles(self, layer: str, tiles: Tiles, width: float, z: float, color: Color) -> Marker:
        """`width` and `z` are in tiles."""
        pitch = tiles.pitch
        points = [(x, y, z * pitch) for x, y in tiles.centers.tolist()]
        scale = (width * pitch, width * pitch, pitch / 100)
        made = marker(self._frame, layer, Marker.CUBE_LIST, scale, color, points=points)
        made.lifetime.sec = _LIFETIME
        return made
