import io

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.patches import Circle, Rectangle
from PIL import Image
from PIL.ImageColor import getrgb
from records import FIXTURES, eventful_record, line_frame, record_of, room

from coop_direction.report import headline
from coop_direction.report.animation import write_gif
from coop_direction.report.export import write_csv
from coop_direction.report.figure import compose, draw
from coop_direction.report.look import WALL
from coop_direction.report.page import render_page
from coop_direction.report.record import read_record
from coop_direction.report.series import Series

NAN = np.nan
SILENT = {
    "estimates": np.full((3, 2), NAN),
    "stepsizes": np.full(3, NAN),
    "central": np.full(2, NAN),
}
ABSENT = {**SILENT, "poses": np.full((3, 4), NAN), "links": np.empty((0, 2), int)}
ODD_RUNS = {
    "no frames": record_of([]),
    "one robot, one frame, one dimension": record_of([line_frame(0.0, 1, 1)], ids=[r"$\oops$ 山"]),
    "32 dimensions": record_of([line_frame(float(t), 3, 32) for t in range(3)]),
    "no estimates, then nobody": record_of([line_frame(0.0, **SILENT), line_frame(1.0, **ABSENT)]),
    "10,000 robots": record_of([line_frame(float(t), 10_000) for t in range(2)]),
}


@pytest.mark.filterwarnings("error::RuntimeWarning", "error:Glyph")
@pytest.mark.parametrize("name", ODD_RUNS)
def test_odd_runs_still_give_a_figure_a_page_and_a_table(name):
    record, picture, table = ODD_RUNS[name], io.BytesIO(), io.BytesIO()
    draw(record, picture)
    write_csv(record, table)
    assert Image.open(picture).size == (1625, 832)
    assert headline.title(record) in render_page(record).decode()
    assert table.getvalue().count(b"\n") == 1 + len(record.ids) * len(record.frames)


def test_the_figure_plots_the_error_beside_the_central_servers():
    _, error, connectivity = compose(record_of([line_frame(t) for t in (0.0, 1.0, 3.0)])).axes
    lines = {line.get_label(): line.get_ydata() for line in (*error.lines, *connectivity.lines)}
    np.testing.assert_allclose(lines["robots, rms"], [1, 0.5, 0.25])
    np.testing.assert_allclose(lines["central server"], 0.01)
    np.testing.assert_allclose([lines["true"], lines["eigen nodes, median"]], 1)


def test_the_map_shows_the_arena_the_obstacles_and_the_source():
    axes = compose(read_record(FIXTURES / "record-v1")).axes[0]
    shapes = {type(patch): patch for patch in axes.patches}
    assert shapes[Rectangle].get_bbox().extents.tolist() == [-3, -3, 8, 4]
    assert (*shapes[Circle].center, shapes[Circle].radius) == (3, -2, 0.5)
    stars = [line.get_xydata().tolist() for line in axes.lines if line.get_marker() == "*"]
    assert stars == [[[6, 2]]]


def test_the_figure_plots_the_distance_and_explains_its_events():
    figure = compose(eventful_record())
    np.testing.assert_allclose(figure.axes[1].lines[0].get_ydata(), np.arange(10, -1, -1))
    keys = {text.get_text() for text in figure.axes[0].get_legend().get_texts()}
    assert {"source", "arrival", "death", "sensor named faulty"} <= keys


def test_the_figure_and_the_animation_show_the_walls_of_a_turned_floor_plan():
    record, gif = record_of([line_frame(1.0)], floor=room()), io.BytesIO()
    figure = compose(record)
    (canvas := FigureCanvasAgg(figure)).draw()
    picture = np.asarray(canvas.buffer_rgba())[::-1]
    spots = figure.axes[0].transData.transform([(2.75, 3), (2.25, 3)]).astype(int)
    assert [tuple(picture[y, x, :3]) for x, y in spots] == [getrgb(WALL), getrgb("white")]
    write_gif(record, gif)
    near = np.abs(np.array(Image.open(gif).convert("RGB")) - np.array(getrgb(WALL))).max(axis=2) < 9
    assert near.mean() > 0.01


def test_a_robot_that_knows_nothing_counts_as_zero_and_an_absent_one_not_at_all():
    poses = np.array([[0.0] * 4, [1.0] * 4, [NAN] * 4])
    estimates = np.array([[1.0, 0.0], [NAN, NAN], [NAN, NAN]])
    series = Series(record_of([line_frame(1.0, poses=poses, estimates=estimates)]))
    assert series.rms_error[0] == pytest.approx(0.5**0.5)


def test_in_a_split_swarm_each_robots_truth_is_that_of_its_own_part():
    links = np.array([[0, 2], [1, 3], [2, 4]])
    series = Series(record_of([line_frame(1.0, 6, links=links, true_connectivity=0.0)]))
    np.testing.assert_allclose(series.part_connectivity[0], [1, 2, 1, 2, 1, 0])


def test_counters_that_jump_once_a_second_give_a_steady_rate():
    frames = [line_frame(tick / 8, messages=30 * (tick // 8)) for tick in range(80)]
    np.testing.assert_allclose(Series(record_of(frames)).rate("messages")[16:], 30)
