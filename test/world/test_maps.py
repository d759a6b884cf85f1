"""Nav2 maps. The expected cells follow the rules in nav2_map_server's map_io.cpp."""

import math
import pickle

import numpy as np
import pytest
from floor_plans import floor_with, free_places, saved, speckled
from PIL import Image

from coop_direction.errors import InputError
from coop_direction.sim.loop import Loop
from coop_direction.world.maps import read_map
from coop_direction.world.roster import Roster
from coop_direction.world.scenario_file import load_scenario

KEYS = {
    "image": "map.png",
    "resolution": 0.5,
    "origin": [1, 2, 0],
    "negate": 0,
    "occupied_thresh": 0.65,
    "free_thresh": 0.196,
}
SHADES = np.array([[0, 50, 100, 128, 205, 254]], np.uint8)


def write(folder, pixels=SHADES, **keys):
    keys = {key: value for key, value in {**KEYS, **keys}.items() if value is not None}
    Image.fromarray(pixels).save(folder / "map.png")
    (folder / "map.yaml").write_text("".join(f"{key}: {value}\n" for key, value in keys.items()))
    return folder / "map.yaml"


@pytest.mark.parametrize(
    ("keys", "cells"),
    [
        ({}, [100, 100, -1, -1, -1, 0]),
        ({"free_thresh": 0.25, "mode": "Trinary"}, [100, 100, -1, -1, 0, 0]),
        ({"negate": 1}, [0, -1, -1, -1, 100, 100]),
        ({"negate": "true", "a_key_of_another_tool": 3}, [0, -1, -1, -1, 100, 100]),
        ({"mode": "scale", "free_thresh": 0.2, "occupied_thresh": 0.8}, [100, 100, 68, 50, 0, 0]),
        ({"mode": "raw"}, [0, 50, 100, -1, -1, -1]),
    ],
)
def test_shades_become_the_map_servers_cells(tmp_path, keys, cells):
    assert read_map(write(tmp_path, **keys)).cells.tolist() == [cells]


def test_colour_sixteen_bits_and_pgm_give_the_same_cells_and_transparency_is_unknown(tmp_path):
    expected = read_map(write(tmp_path)).cells.tolist()
    for pixels in (np.dstack([SHADES] * 3), SHADES.astype(np.uint16) * 257):
        assert read_map(write(tmp_path, pixels)).cells.tolist() == expected
    (tmp_path / "map.pgm").write_bytes(b"P5\n# CREATOR: a saver\n6 1\n255\n" + SHADES.tobytes())
    assert read_map(write(tmp_path, image=tmp_path / "map.pgm")).cells.tolist() == expected
    veiled = np.dstack([SHADES, np.array([[254, 255, 255, 255, 255, 255]], np.uint8)])
    assert read_map(write(tmp_path, veiled)).cells.tolist() == [[-1, *expected[0][1:]]]


def test_the_images_last_row_lies_at_the_origin_and_yaw_turns_it(tmp_path):
    pixels = np.array([[0, 0, 0], [0, 0, 254]], np.uint8)
    level = read_map(write(tmp_path, pixels))
    assert (level.is_free(2.25, 2.25), level.is_free(2.25, 2.75)) == (True, False)
    turned = read_map(write(tmp_path, pixels, origin=[1, 2, math.pi / 2]))
    assert (turned.is_free(0.75, 3.25), turned.is_free(2.25, 2.25)) == (True, False)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        *(({key: None}, f"has no {key}") for key in KEYS),
        ({"image": "lost.pgm"}, "image: there is no file .*lost.pgm"),
        ({"image": "map.yaml"}, "image: .* is not a whole"),
        ({"resolution": 0}, "resolution must be"),
        ({"resolution": ".nan"}, "resolution must be"),
        ({"origin": [1, 2]}, "origin must be a list of 3"),
        ({"origin": "[1, 2"}, "not valid YAML"),
        ({"mode": "binary"}, "mode must be one of"),
        ({"free_thresh": 0.7}, "free_thresh must not be above"),
        ({"free_thresh": 0}, "no cell is free"),
    ],
)
def test_a_malformed_map_is_refused_by_file_and_key(tmp_path, keys, cause):
    with pytest.raises(InputError, match=f"map.yaml: .*{cause}"):
        read_map(write(tmp_path, **keys))


def test_an_image_that_is_cut_short_or_too_large_is_refused(tmp_path):
    path = write(tmp_path, image="map.pgm")
    for side, cause in ((40, "not a whole"), (8001, "has over"), (90_000, "has over")):
        (tmp_path / "map.pgm").write_bytes(f"P5 {side} {side} 255\n".encode() + bytes(9))
        with pytest.raises(InputError, match=cause):
            read_map(path)
    with pytest.raises(InputError, match="YAML file, not its image"):
        read_map(tmp_path / "map.pgm")


def test_a_plan_survives_being_written_and_being_sent_to_a_worker(tmp_path):
    floor = speckled(2)
    saved(floor, tmp_path)
    for copy in (read_map(tmp_path / "floor.yaml"), pickle.loads(pickle.dumps(floor))):
        assert (copy.cells == floor.cells).all()
        assert (copy.resolution, copy.origin) == (floor.resolution, floor.origin)


@pytest.mark.parametrize("seed", range(3))
def test_clearance_is_the_distance_to_the_nearest_cell_that_is_not_free(seed):
    floor = speckled(seed)
    rows, columns = np.nonzero(~np.pad(floor.free, 1))
    for place in free_places(floor, 40, seed):
        spot = floor.to_grid(place) + 0.5 + 0.5j
        beyond = np.maximum(np.abs([columns - spot.real, rows - spot.imag]) - 0.5, 0)
        expected = np.hypot(*beyond).min() * floor.resolution
        assert floor.clearance(place.real, place.imag, 2.0) == pytest.approx(expected)


def test_a_scenario_finds_its_map_beside_it_and_tells_the_robots_unless_asked_not_to(tmp_path):
    path = saved(floor_with(9, 9), tmp_path)
    (tmp_path / "mine.yaml").write_text("map: floor.yaml\ncenter: [4, 4]\nrobots: 2\n")
    assert Roster(load_scenario(tmp_path / "mine.yaml")).parameters(0).map == path
    blind = Roster(load_scenario(tmp_path / "mine.yaml", {"known_map": False}))
    assert (blind.briefing.floor, blind.floor.is_free(4, 4)) == (None, True)
    with pytest.raises(InputError, match=r"robot 0 would start at -0\.9, 4, in a wall"):
        Roster(load_scenario(tmp_path / "mine.yaml", {"center": [0, 4]}))
    with pytest.raises(InputError, match=r"map: lost\.yaml: there is no such file"):
        Roster(load_scenario(None, {"map": "lost.yaml"}))


def test_robots_with_no_safety_filter_drive_into_the_walls_and_each_contact_counts(tmp_path):
    walls = saved(floor_with(8, 4, [(2, 0, 2.05, 4), (3.5, 0, 3.55, 4)]), tmp_path)
    robot = {"safety_filter": False, "max_speed": 1.0, "gain": 1.0}
    given = {"map": walls, "known_map": False, "robots": 1, "center": [1, 2], "noise": 0}
    scenario = load_scenario(None, {**given, "duration": 5, "measure_prob": 1, "robot": robot})
    assert Loop(Roster(scenario)).run().contacts == 2
