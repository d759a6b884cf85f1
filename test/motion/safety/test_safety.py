"""Swarms of pilots, judged on their true positions."""

import numpy as np
import pytest
from pilot_swarm import Swarm, grid

from coop_direction.motion.parameters import MotionParameters

BASES = pytest.mark.parametrize("base", ["holonomic", "differential"])
BRISK = {"max_speed": 0.7, "max_acceleration": 1.5, "radius": 2.5, "gain": 1.0}
EAST = (1.0, 0.0)


def inwards(swarm):
    return list(100 * (swarm.places.mean(axis=0) - swarm.places))


def outwards(swarm):
    return [-wish for wish in inwards(swarm)]


def hostile_run(seed):
    """Random limits, delays and loss; the robots scatter, crowd together and pull apart."""
    random = np.random.default_rng(seed)
    delay, response = random.integers(0, 2, 2).tolist()
    limits = {
        "base": ("holonomic", "differential")[seed % 2],
        "max_speed": random.choice([0.2, 0.5, 1, 2]),
        "max_acceleration": random.choice([0.5, 1, 3]),
        "latency": (delay + response) / 10,
        "position_error": random.choice([0, 0.02]),
        "gain": 1000,
    }
    radius = MotionParameters(**limits).least_radius * random.choice([1, 1.5, 2.5])
    radio = {"loss": random.choice([0, 0.3]), "delay": delay, "response": response}
    swarm = Swarm(grid(4, 2, 0.6 * radius), radius=radius, seed=seed, **radio, **limits)
    swarm.run(1.5, None)
    return swarm.run(5, list(random.normal(size=(8, 2)))).run(6, inwards).run(8, outwards)


@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(6, 200))]
)
def test_no_estimates_make_robots_touch_split_or_exceed_their_acceleration(seed):
    swarm = hostile_run(seed)
    changes = np.linalg.norm(np.diff(np.array(swarm.commands)[:, :, :3], axis=0), axis=-1)
    assert swarm.distances().min() >= 0.3
    assert swarm.always_connected()
    assert 0 < changes.max() <= swarm.limits[0].max_acceleration / 10 + 1e-9


def test_without_the_filter_the_same_estimates_collide_and_split():
    swarm = Swarm(grid(4, 2, 1.5), safety_filter=False, **BRISK).run(6, inwards).run(8, outwards)
    assert swarm.distances().min() < 0.3
    assert not swarm.always_connected()


@BASES
@pytest.mark.parametrize("head_start", [0.0, 0.4, 0.8, 1.2, 1.6])
def test_strangers_that_meet_head_on_at_the_least_radius_stop_in_time(base, head_start):
    limits = {"base": base, "max_speed": 2.0, "gain": 2.0, "latency": 0.2}
    radius = MotionParameters(**limits).least_radius
    swarm = Swarm([(0, 0), (25 + head_start, 0)], radius=radius, delay=1, response=1, **limits)
    swarm.poses[:, 3] = (0, np.pi)
    swarm.run(14, [EAST, (-1, 0)])
    assert 0.3 <= swarm.distances().min() < 1.5


def test_a_slow_wide_robot_is_given_its_own_distance_by_a_fast_one():
    each = {1: {"safety_distance": 0.8, "max_speed": 0.1}}
    swarm = Swarm([(0, 0), (2, 0)], each=each, **BRISK).run(8, [EAST, (-1, 0)])
    assert 0.8 <= swarm.distances().min() < 1.2


def test_flying_robots_keep_apart_and_together_in_height_too():
    swarm = Swarm([(0, 0, 0), (0, 0.01, 2)], dimensions=3, **BRISK)
    swarm.run(4, [(0, 0, 1), (0, 0, -1)]).run(6, [(0, 0, -1), (0, 0, 1)])
    assert 0.3 <= swarm.distances().min() < 0.7
    assert 2.0 < swarm.distances()[-1, 0, 1] <= 2.5


@pytest.mark.parametrize(("stated", "safe"), [(0.3, True), (0.0, False)])
def test_drifting_odometry_is_safe_if_its_error_is_stated(stated, safe):
    start = np.array(grid(2, 2, 2.0))
    swarm = Swarm(start, position_error=stated, radius=4.0)
    worst = (start - start.mean(axis=0)) / np.sqrt(2) * 0.3  # each is nearer than it believes
    for share in np.linspace(0, 1, 30):
        swarm.errors = share * worst
        swarm.run(0.1, None)
    assert (swarm.run(8, inwards).distances().min() >= 0.3) == safe


def test_a_link_that_the_swarm_can_spare_is_free_to_break():
    swarm = Swarm([(0, 0), (1, 0.6), (2, 0)], **BRISK).run(8, [(-1, 0), (0, 0), EAST])
    assert swarm.distances()[-1, 0, 2] > 4
    assert swarm.always_connected()


def test_a_robot_that_is_held_says_by_whom_unless_the_other_lets_go():
    held = Swarm([(0, 0), (1, 0)], **BRISK).run(12, [None, EAST])
    assert held.pilots[1].status()["warning"] == "blocked by the link to /r0"
    free = Swarm([(0, 0), (1, 0)], each={0: {"keep_connected": False}}, **BRISK)
    assert free.run(12, [None, EAST]).places[1, 0] > 8


def test_a_link_is_kept_within_the_smaller_of_two_radii():
    swarm = Swarm([(0, 0), (1, 0)], each={1: {"radius": 9.0}}, **BRISK).run(8, [None, EAST])
    assert 2.0 < swarm.distances()[:, 0, 1].max() <= 2.5


def test_a_link_that_has_slipped_is_pulled_back():
    swarm = Swarm([(0, 0), (2, 0)], **BRISK).run(1, None)
    swarm.poses = swarm.poses + np.array([[0, 0, 0, 0], [0.65, 0, 0, 0]])
    assert swarm.run(3, None).distances()[-1, 0, 1] <= 2.5


@BASES
def test_robots_that_start_too_close_move_apart_and_go_on(base):
    swarm = Swarm([(0, 0), (0.2, 0), (0.1, 0.15)], base=base).run(20, EAST)
    distances = swarm.distances().min(axis=(1, 2))
    assert distances.min() == pytest.approx(distances[0])
    assert distances[-1] > 0.34
    assert swarm.places[:, 0].min() > 3


def test_separation_outranks_a_link():
    # /r1 can leave the disabled /r0 only by going further from /r2, which is at the radius.
    swarm = Swarm([(0, 0), (0.15, 0), (-2.3, 0)], each={0: {"keep_connected": False}}, **BRISK)
    swarm.disabled = {0, 2}
    distances = swarm.run(6, None).distances()[-1]
    assert distances[0, 1] >= 0.34
    assert distances[1, 2] > 2.5


@BASES
def test_a_swarm_slides_along_the_arena_and_rounds_obstacles(base):
    obstacles = [4, 1.0, 0.5, 7, 2.2, 1.0]
    swarm = Swarm(
        grid(3, 2, 1.3), base=base, arena=[-1, -3, 14, 3], obstacles=obstacles, loss=0.3, **BRISK
    )
    path = np.array(swarm.run(32, (1, 0.3)).history)[:, :, :2]
    assert path.max(axis=(0, 1)) == pytest.approx((13.75, 2.75), abs=0.1)
    for x, y, radius in np.reshape(obstacles, (-1, 3)):
        assert np.linalg.norm(path - (x, y), axis=-1).min() >= radius + 0.15
    assert swarm.places[:, 0].min() > 9
    assert swarm.always_connected()


@BASES
@pytest.mark.parametrize("place", [{"arena": [1, -5, 9, 5]}, {"obstacles": [-0.2, 0, 1]}])
def test_a_robot_that_starts_where_it_may_not_be_drives_out(base, place):
    swarm = Swarm([(0, 0)], base=base, **place).run(10, None)
    x, y = swarm.places[0]
    assert 0.15 < (x - 1 if "arena" in place else np.hypot(x + 0.2, y) - 1) < 0.4
    assert not np.any(swarm.commands[-1])


def test_followers_that_press_the_first_robot_into_a_corner_leave_it_room():
    burger = {"max_speed": 0.22, "max_acceleration": 0.5, "position_error": 0.1, "latency": 0.2}
    corner = [1.2, 0.4, 0.35, 1.2, -0.4, 0.35]
    places = [(0, 0), (-0.8, 0.5), (-0.8, -0.5)]
    swarm = Swarm(places, base="differential", radius=2.5, obstacles=corner, **burger)
    swarm.poses[:, 3] = 0.0
    assert swarm.run(40, EAST).places[:, 0].min() > 2
    assert swarm.distances().min() >= 0.3


def test_an_obstacle_dead_ahead_among_a_thousand_is_passed():
    others = [value for index in range(999) for value in (index - 500, 30, 0.4)]
    path = np.array(Swarm([(0, 0)], obstacles=[20, 0, 1, *others], **BRISK).run(40, EAST).history)
    assert np.linalg.norm(path[:, 0, :2] - (20, 0), axis=-1).min() >= 1.15
    assert path[-1, 0, 0] > 24


@BASES
def test_a_swarm_caught_on_both_sides_of_a_wide_obstacle_frees_itself(base):
    swarm = Swarm(grid(2, 3, 1.5), base=base, obstacles=[6, 1.5, 2.2], **BRISK).run(60, EAST)
    assert swarm.places[:, 0].min() > 9
    assert swarm.always_connected()
