"""Draws a whole world from a seed: a scenario, as one could write it in a file.

Each matter has its own random stream, so adding a draw leaves the others of a seed as they were.
"""

import cmath
import math
import random
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from floor_plans import floor_with, saved

from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario
from coop_direction.world.truth import Truth

_LIMITS = ("max_speed", "max_turn_rate", "max_acceleration", "safety_distance", "position_error")
# The base's limits, then its latency, the swarm's radius and the ticks a second.
BASES = {
    "holonomic": ("holonomic", (0.3, 2.0, 1.0, 0.3, 0.02), 0.1, 2.5, 10),
    "burger": ("differential", (0.22, 2.84, 0.5, 0.3, 0.1), 0.2, 2.5, 10),
    "turtlebot4": ("differential", (0.306, 1.9, 0.5, 0.45, 0.1), 0.2, 3.0, 10),
    "rover": ("differential", (0.9, 2.5, 2.0, 0.35, 0.02), 0.1, 3.0, 10),
    "boat": ("differential", (1.5, 0.5, 0.3, 5.0, 1.0), 0.5, 50.0, 2),
}
_PROFILES = {"burger": "turtlebot3_burger", "turtlebot4": "turtlebot4"}
_FIELDS = {"gaussian": 66, "plume": 8, "moving": 5, "far": 7, "ramp": 8, "flat": 6}
_SCALAR_ONLY = ("radio", "lamp", "counts")
_HARD = (*_SCALAR_ONLY, "narrow ridge", "far start", "fading")
_HIDDEN_SHARE, _ORDERED_SHARE = 0.15, 0.2
_HARD_SHARE = 0.38  # of the open Gaussian worlds, which makes a quarter of all open ones


class Drawn(NamedTuple):
    """`traits` name what was drawn. `signal` is the slope at the start over the noise.

    For a scalar the slope is taken over one radius. For a fading source it is what will be left
    when a swarm could be there.
    """

    keys: dict[str, Any]
    traits: list[str]
    signal: float

    def roster(self) -> Roster:
        return Roster(Scenario.load(self.keys))


def draw(seed: int, folder: Path) -> Drawn:
    """A floor plan, if the world has one, is saved in `folder`."""
    world = _Draft(seed, folder)
    for matter in (
        world.swarm,
        world.walls,
        world.field,
        world.hidden_source,
        world.hard_field,
        world.noise,
        world.scalars,
        world.instruments,
        world.surroundings,
        world.sensor_faults,
        world.radio,
        world.positions,
        world.wheels,
        world.lidars,
        world.orders,
    ):
        matter(random.Random(f"{matter.__name__} {seed}"))
    return Drawn(world.keys, world.traits, world.signal)


def _pair(point: complex) -> list[float]:
    return [round(point.real, 3), round(point.imag, 3)]


def _log_uniform(choose: random.Random, low: float, high: float) -> float:
    return float(f"{math.exp(choose.uniform(math.log(low), math.log(high))):.3g}")


class _Draft:
    def __init__(self, seed: int, folder: Path) -> None:
        self.folder = folder
        self.keys: dict[str, Any] = {"seed": seed}
        self.traits: list[str] = []

    def swarm(self, choose: random.Random) -> None:
        name = choose.choices(list(BASES), (3, 3, 1, 2, 1))[0]
        base, limits, latency, self.radius, rate = BASES[name]
        self.robot = {"base": base, **dict(zip(_LIMITS, limits, strict=True)), "latency": latency}
        count = choose.choices((1, 2, 3, 4, 5, 6, 9, 12), (5, 20, 31, 23, 10, 7, 3, 1))[0]
        self.ids = [str(robot) for robot in range(count)]
        self.sensors = sorted(choose.sample(self.ids, choose.randint(1, min(count, 4))))
        spacing = round(self.radius * choose.uniform(0.45, 0.65), 2)
        self.center = cmath.rect(self.radius * choose.uniform(0, 2), choose.uniform(0, math.tau))
        self.extent = spacing * (math.ceil(math.sqrt(count)) - 1) * 0.8
        self.distance = self.extent + self.radius * choose.uniform(1.2, 2.5)
        self.way = cmath.rect(1, choose.uniform(0, math.tau))
        self.source = self.center + self.distance * self.way
        self.travel = self.distance / self.robot["max_speed"]
        self.keys |= {
            "robots": count,
            "sensors": self.sensors,
            "radius": self.radius,
            "spacing": spacing,
            "center": _pair(self.center),
            "rate": rate,
            "duration": round(3 * self.travel + 600 / rate),
            "robot": self.robot,
        }
        if name in _PROFILES:
            self.keys["profile"] = _PROFILES[name]
        self.traits.append(name)

    def walls(self, choose: random.Random) -> None:
        """Two rooms and a door, with the swarm in one and the source in the other."""
        if "boat" in self.traits or len(self.ids) > 6 or choose.random() > 0.12:
            return
        room = self.extent + 1.5
        self.center, self.distance = complex(room, room + 1.5), 2 * room
        self.way = cmath.rect(1, choose.uniform(-0.2, 0.2))
        self.source = self.center + self.distance * self.way
        self.travel = 1.3 * self.distance / self.robot["max_speed"]
        width, height = round(4 * room + 0.5, 1), round(2 * room + 3, 1)
        door, half = self.center.imag + choose.uniform(-1.2, 1.2), choose.uniform(0.5, 0.8)
        x = 2 * room
        boxes = [(x, 0, x + 0.1, door - half), (x, door + half, x + 0.1, height)]
        boxes += [(0, 0, width, 0.1), (0, height - 0.1, width, height)]
        boxes += [(0, 0, 0.1, height), (width - 0.1, 0, width, height)]
        self.folder.mkdir(parents=True, exist_ok=True)
        known = choose.random() < 0.6
        self.keys |= {
            "map": saved(floor_with(width, height, boxes), self.folder),
            "known_map": known,
            "center": _pair(self.center),
            "duration": round(3 * self.travel + 60),
        }
        self.traits.append("known map" if known else "lidar alone")

    def field(self, choose: random.Random) -> None:
        self.kind = kind = choose.choices(list(_FIELDS), list(_FIELDS.values()))[0]
        if "map" in self.keys:
            through_walls = self.keys["known_map"] and choose.random() < 0.5
            self.kind = kind = "gaussian" if through_walls else "diffusion"
        self.strength = strength = _log_uniform(choose, 1e-6, 1e4)
        width = self.distance * choose.uniform(0.55, 1.3)
        if choose.random() < 0.1:
            self.robot["descend"], strength = True, -strength
        if kind == "far":
            self.source = self.center + 6 * width * self.way
        source = {"at": _pair(self.source), "width": round(width, 2), "strength": strength}
        field: dict[str, Any] = {"sources": [source]}
        if kind == "diffusion":
            field["kind"] = kind
        elif kind == "plume":
            wind = -self.way * cmath.rect(1, choose.uniform(-0.3, 0.3))
            field["wind"], source["width"] = _pair(wind), round(width / 2, 2)
        elif kind == "moving":
            velocity = cmath.rect(0.05 * self.robot["max_speed"], choose.uniform(0, math.tau))
            source["velocity"] = _pair(velocity)
        elif kind in ("ramp", "flat"):
            slope = self.way * strength / self.distance * (kind == "ramp")
            field = {"gradient": [slope.real, slope.imag]}
        if kind in ("far", "ramp", "flat"):
            self.keys["duration"] = round(self.keys["duration"] / 2)
        self.keys["field"] = field
        self.traits.append(kind)

    def hidden_source(self, choose: random.Random) -> None:
        """In place of an open hill: a narrow one in an arena, which only a search can find."""
        if "map" in self.keys or self.kind != "gaussian" or choose.random() > _HIDDEN_SHARE:
            return
        self.kind = self.traits[-1] = "hidden"
        width = self.radius * choose.uniform(0.4, 0.7)
        self.distance = self.extent + width * choose.uniform(5, 8)
        self.source = self.center + self.distance * self.way
        self.travel = self.distance / self.robot["max_speed"]
        self.keys["field"]["sources"][0] |= {"at": _pair(self.source), "width": round(width, 2)}
        self.keys["duration"] = round(10 * self.travel + 600 / self.keys["rate"])

    def hard_field(self, choose: random.Random) -> None:
        """In place of an open hill: a field that a slope alone does not lead through."""
        if "map" in self.keys or self.kind != "gaussian" or choose.random() > _HARD_SHARE:
            return
        self.kind = self.traits[-1] = kind = choose.choice(_HARD)
        field, ticks = self.keys["field"], 10 / self.keys["rate"]
        (source,) = field["sources"]
        core = round(self.radius * choose.uniform(0.1, 0.25), 2)
        if kind in _SCALAR_ONLY:
            self.robot.pop("descend", None)
            source |= {"width": core, "strength": self.strength}
        if kind == "radio":
            exponent = round(choose.uniform(2, 3), 1)
            # A swarm that spreads wider seeks a stronger transmitter.
            level = choose.uniform(-70, -50) + 10 * exponent * math.log10(self.distance)
            source["strength"] = round(level)
            field |= {"kind": "radio", "exponent": exponent}
            field |= {key: round(choose.uniform(0, 4), 1) for key in ("shadowing", "fading")}
        elif kind == "lamp":
            background = float(f"{self.strength * choose.uniform(0, 0.5):.3g}")
            field |= {"kind": "inverse_square", "background": background}
        elif kind == "counts":
            background = _log_uniform(choose, 0.2, 5)
            at_start = background * _log_uniform(choose, 0.5, 5)
            source["strength"] = round(at_start * (1 + (self.distance / core) ** 2))
            field |= {"kind": "inverse_square", "background": background}
        elif kind == "narrow ridge":
            # The ridge's deviation at the start is √(core · distance). The swarm is on its flank.
            aside = choose.uniform(-1.5, 1.5) * math.sqrt(core / self.distance)
            field["wind"], source["width"] = _pair(-self.way * cmath.rect(1, aside)), core
        elif kind == "far start":
            self.distance = self.radius * choose.uniform(4, 8)
            self.source = self.center + self.distance * self.way
            self.travel = self.distance / self.robot["max_speed"]
            width = self.distance * choose.uniform(0.4, 0.8)
            source |= {"at": _pair(self.source), "width": round(width, 2)}
        else:
            source["fade"] = round((self.travel + 30 * ticks) * _log_uniform(choose, 0.3, 5))
        detour = 3 if kind in ("far start", "fading") else 5.5
        self.keys["duration"] = round(detour * self.travel + 60 * ticks)

    def noise(self, choose: random.Random) -> None:
        roster = Roster(Scenario.load(self.keys))
        slopes = Truth(roster.scenario).gradients(roster.start[roster.sensors], 0.0)
        slope = float(np.linalg.norm(slopes.mean(axis=0)))
        if self.kind == "hidden":  # What counts is the slope that a search comes upon.
            slope = 0.2 * self.strength / self.radius
        self.slope = usual = (
            self.strength / self.distance if self.kind in ("far", "flat") else slope
        )
        noise = float(f"{usual / _log_uniform(choose, 0.7, 20):.3g}")
        self.signal = slope / noise
        self.keys |= {"noise": noise, "measure_prob": choose.choices((0.2, 0.5, 1.0), (5, 4, 1))[0]}
        if choose.random() < 0.25:
            self.keys["update"] = "fusion"
            self.traits.append("fusion")
        if choose.random() < 0.25:
            self.keys["noise_correlation"] = round(choose.uniform(0.3, 0.9), 2)
            self.traits.append("correlated noise")
        if choose.random() < 0.2:
            self.keys["sensor_bias"] = float(f"{usual * choose.uniform(0.01, 0.08):.3g}")
            self.traits.append("bias")

    def scalars(self, choose: random.Random) -> None:
        """Slow, uncalibrated sensors on every robot, in place of gradient sensors on a few."""
        if choose.random() > 0.15 and self.kind not in _SCALAR_ONLY:
            return
        across, ticks = self.slope * self.radius, 10 / self.keys["rate"]
        noise = float(f"{across / _log_uniform(choose, 20, 200):.3g}")
        self.signal *= self.keys["noise"] * self.radius / noise
        self.sensors = self.ids
        self.keys |= {
            "sensing": "scalar",
            "sensors": self.ids,
            "noise": noise,
            "sensor_bias": float(f"{across * choose.uniform(0, 5):.3g}"),
            "gain_error": round(choose.uniform(0, 0.1), 2),
            "response_time": [round(ticks * choose.uniform(*span), 1) for span in ((0, 2), (2, 5))],
            "duration": round(1.3 * self.keys["duration"]),
        }
        self.traits.append("scalar")

    def instruments(self, choose: random.Random) -> None:
        """Receivers and counters, which are quick and have errors of their own kind."""
        keys, field = self.keys, self.keys["field"]
        if self.kind == "fading":
            needed = self.travel + 300 / keys["rate"]
            self.signal *= math.exp(-needed / field["sources"][0]["fade"])
        if self.kind not in ("radio", "counts"):
            return
        smooth = Scenario.load(keys | {"field": field | {"shadowing": 0, "fading": 0}})
        places = [[*_pair(self.center + step * self.way), 0] for step in (0, self.radius)]
        here, nearer = Truth(smooth).values(np.array(places), 0.0).tolist()
        del keys["response_time"]
        if self.kind == "radio":
            keys |= {"sensor_step": 1, "gain_error": 0, "noise": round(choose.uniform(0.5, 2), 1)}
            keys["sensor_bias"] = round(choose.uniform(0, 3), 1)
            scatter = math.hypot(keys["noise"], field["fading"])
        else:
            scatter = math.sqrt(here)  # As `noise`, it only sizes a faulty sensor's spikes.
            keys |= {"counts": True, "sensor_bias": 0, "noise": round(scatter, 2)}
            keys.pop("noise_correlation", None)
            self.traits = [t for t in self.traits if t not in ("correlated noise", "bias")]
        self.signal = (nearer - here) / scatter

    def surroundings(self, choose: random.Random) -> None:
        if "map" in self.keys:
            return
        apart = self.robot["safety_distance"]
        if self.kind in ("ramp", "hidden") or (self.kind != "moving" and choose.random() < 0.5):
            room = self.extent + apart + self.radius * choose.uniform(0.3, 0.8)
            ends = (self.center, self.center + self.distance * self.way * (self.kind != "ramp"))
            xs, ys = [end.real for end in ends], [end.imag for end in ends]
            corners = (min(xs) - room, min(ys) - room, max(xs) + room, max(ys) + room)
            self.robot["arena"] = [round(value, 2) for value in corners]
            self.traits.append("arena")
        discs = []
        for _ in range(choose.choice((0, 0, 0, 1, 2, 3))):
            size = self.radius * choose.uniform(0.08, 0.25)
            along, aside = choose.uniform(0.3, 0.7), choose.uniform(-0.3, 0.3)
            at = self.center + self.distance * self.way * complex(along, aside)
            if min(abs(at - self.center), abs(at - self.source)) > self.extent + size + 2 * apart:
                discs += [*_pair(at), round(size, 2)]
        if discs:
            self.robot["obstacles"] = discs
            self.traits.append("obstacles")

    def sensor_faults(self, choose: random.Random) -> None:
        if choose.random() < 0.2:
            kind = choose.choice(("stuck", "reversed", "flipping", "spikes"))
            start = round(choose.uniform(0, self.travel), 1)
            self.keys["faults"] = [
                {"sensor": choose.choice(self.sensors), "kind": kind, "start": start}
            ]
            self.traits.append(f"{kind} sensor")

    def radio(self, choose: random.Random) -> None:
        if choose.random() < 0.4:
            self.keys["loss"] = round(choose.uniform(0.05, 0.3), 2)
            self.traits.append("loss")
        if len(self.ids) > 2 and choose.random() < 0.15:
            at = round(choose.uniform(0.1, 1.0) * self.travel, 1)
            self.keys["deaths"] = [{"robot": choose.choice(self.ids), "at": at}]
            self.traits.append("death")

    def positions(self, choose: random.Random) -> None:
        keys, robot = self.keys, self.robot
        if choose.random() < 0.3:
            keys["position_noise"] = robot["position_error"] / 4
            self.traits.append("position noise")
        if choose.random() < 0.25:
            keys["wheel_slip"] = round(choose.uniform(0.05, 0.3), 2)
            self.traits.append("slip")
        if choose.random() < 0.08:
            keys["position_rate"] = keys["rate"] / choose.choice((2, 5, 10))
            self.traits.append("slow positions")
        if choose.random() < 0.2:
            kind = choose.choice(("frozen", "reset", "jump", "mirrored"))
            start = round(choose.uniform(0, self.travel), 1) * (choose.random() < 0.85)
            fault = {"robot": choose.choice(self.ids), "kind": kind, "start": start}
            if kind == "jump":
                size = self.radius * _log_uniform(choose, 0.4, 20)
                fault["by"] = _pair(cmath.rect(size, choose.uniform(0, math.tau)))
            if kind != "mirrored" and choose.random() < 0.3:
                fault["end"] = round(start + choose.uniform(10, 100) / keys["rate"], 1)
            keys["position_faults"] = [fault]
            keys["duration"] = min(keys["duration"], round(start + 300 / keys["rate"]))
            self.traits.append(f"{kind} position")
        elif not robot.keys() & {"arena", "obstacles"} and choose.random() < 0.15:
            # Nothing can keep a robot that must stand from drifting into what is fixed.
            speed = robot["max_speed"] * choose.uniform(0.05, 0.25)
            if not keys.keys() & {"deaths", "map"}:
                keys["current"] = _pair(cmath.rect(speed, choose.uniform(0, math.tau)))
                self.traits.append("current")

    def wheels(self, choose: random.Random) -> None:
        """Odometry that is as bad as the robots allow for. It knows nothing of a current."""
        if "boat" not in self.traits and "current" not in self.keys and choose.random() < 0.2:
            error = _log_uniform(choose, 0.002, 0.03)
            self.keys["wheel_error"] = self.robot["odometry_error"] = error
            self.traits.append("wheel error")

    def lidars(self, choose: random.Random) -> None:
        keys = self.keys
        if "map" not in keys:
            if "boat" in self.traits or choose.random() > 0.15:
                return
            keys["lidars"] = True
            self.traits.append("lidars")
        for death in keys.get("deaths", ()):
            if choose.random() < 0.5:
                death["removed_at"] = round(death["at"] + choose.uniform(0, 20), 1)
                self.traits.append("lifted out")
        if choose.random() < 0.7:
            kind = choose.choice(("blind_ring", "blank", "silent", "late", "false_returns"))
            fault: dict[str, Any] = {"kind": kind}
            if kind in ("blank", "silent", "late"):
                start = round(choose.uniform(1, self.travel), 1)
                fault |= {"robot": choose.choice(self.ids), "start": start}
                if choose.random() < 0.5:
                    fault["end"] = round(start + choose.uniform(1, 10), 1)
            if kind == "late":
                fault["delay"] = round(choose.uniform(0.2, 1.5), 1)
            keys["lidar_faults"] = [fault]
            self.traits.append(f"{kind} lidar")

    def orders(self, choose: random.Random) -> None:
        """An errand or a hold on the way, after which the swarm still has to find its source."""
        keys = self.keys
        restless = {"moving", "fading", "current"} & {*self.traits}
        if restless or "position_faults" in keys or choose.random() > _ORDERED_SHARE:
            return
        at = round(choose.uniform(0.1, 1.0) * self.travel, 1)
        over = round(at + 2 * self.travel + 300 / keys["rate"], 1)
        verb = choose.choice(("go", "home", "hold") if len(self.ids) > 1 else ("go", "home"))
        first, second = {"at": at, "order": verb}, {"at": over, "order": "seek"}
        if verb == "go":
            first["to"] = _pair(self.center + cmath.rect(self.radius / 5, choose.uniform(0, 7)))
        elif verb == "hold":
            first["robot"] = choose.choice(self.ids)
            second |= {"order": "release", "robot": first["robot"]}
        keys["orders"] = [first, second] + [
            {"at": death["removed_at"], "order": "retire", "robot": death["robot"]}
            for death in keys.get("deaths", ())
            if "removed_at" in death
        ]
        keys["duration"] = round(keys["duration"] + over)
        self.traits.append(f"{verb} order")
