"""What the pilot is given each tick, and what it gives back."""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coop_direction.motion.share import Scalar
from coop_direction.network.pose import Point, Pose
from coop_direction.sensing.sweep import Sweep
from coop_direction.survey.plan import Plan


class Command(NamedTuple):
    """A velocity in the robot's own frame: m/s forward, left and up, and rad/s."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    turn: float = 0.0


STOP = Command()


class PositionTest(NamedTuple):
    """A turn on the way, or a whole move for a robot that may not move otherwise.

    Such a robot may be at its pose, or `elsewhere`.
    """

    move: Command
    elsewhere: Pose | None = None


class Peer(NamedTuple):
    """A nearby robot's newest state. `age` is that of its position, in seconds.

    `linked` is false for one that is just outside the radius or has lost its own position.
    """

    name: str
    position: Point
    age: float
    linked: bool
    share: Any


class Errand(NamedTuple):
    """The survey's plan, and this robot's `offset` from the sensors' middle, x + iy.

    `lane` is what that offset should be on the tour's leg. Once the swarm has left a top, by an
    order or to finish its tour, `onward` is true: the slope then only leads back.
    """

    plan: Plan
    offset: complex
    lane: complex = 0j
    onward: bool = False


class Summons(NamedTuple):
    """An order sends the swarm to `place`, x + iy. At `home` each robot has a place of its own."""

    place: complex
    home: bool = False


class Goal(NamedTuple):
    """The swarm is going to `shared`, and this robot to `own`. Places are x + iy.

    All take one way round walls, unless they go `alone`. A swarm that `gathers` has no fixed
    places, and one that goes `abreast` has its links stretched.
    """

    shared: complex
    own: complex
    alone: bool = False
    gathers: bool = False
    abreast: bool = False


class Cues(NamedTuple):
    """What only a user's controller steers by. None is unknown or stale."""

    scalar: Scalar | None = None
    weighted_connectivity: float | None = None
    connectivity_gradient: tuple[float, float] | None = None
    wind: tuple[float, float] | None = None


NO_CUES = Cues()


class Surroundings(NamedTuple):
    """`may_move` is false while the robot is disabled or its pose is stale or in doubt.

    `variance` is the estimate's whole error and `noise` the part that waiting averages away.
    The estimate is `live` while a trusted sensor still reads. `probe` is a velocity that the
    robot's own sensor asks for, in the world frame and as a share of `max_speed`.
    `slack` is how far off the pose may be for now, beyond `position_error`, and `drift` how far
    off for good. A `test` is a move by which the robot checks its position.
    `order` is the id of the order to the swarm, which `waits` for a robot that has been released.
    A `held` robot lets the swarm go on without it, and the robots with the `retired` tags have
    been taken away.
    """

    now: float
    pose: Pose
    pose_age: float
    may_move: bool
    estimate: NDArray[np.float64] | None
    variance: float | None
    peers: Sequence[Peer]
    connectivity: float | None
    noise: float | None = None
    live: bool = True
    disputed: bool = False
    probe: Point = (0.0, 0.0, 0.0)
    sweep: Sweep | None = None
    slack: float = 0.0
    drift: float = 0.0
    test: PositionTest | None = None
    errand: Errand | None = None
    order: int = 0
    summons: Summons | None = None
    waits: bool = False
    held: bool = False
    retired: Container[int] = ()
    cues: Cues = NO_CUES
