"""What the gradient nodes in a bag told their robots of gas and wind.

Their messages hold the wind over the ground in the world's frame, so `wind` itself, which would
have to be turned and rid of the robot's motion again, need not be recorded.
"""

import contextlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coop_direction.network.wire import Kind, WireError, swarm_tag, unpack
from coop_direction.report.bag_messages import open_bag
from coop_direction.sensing.slope.messages import decode_head
from coop_direction.world.frames import Floats

WANTED = (("coop/scalar", "std_msgs/msg/UInt8MultiArray"),)


class Air(NamedTuple):
    gas: bool  # whether any node had `gas` set
    winds: Floats  # (n, 3), in order: the time on the clock of the bag's samples, and x, y in m/s


def read_bag_air(path: Path, swarm: str | None = None) -> Air:
    """Of one swarm, or of all. Damaged messages and those of another release are passed over."""
    gas, winds = False, []
    with open_bag(path) as bag:
        for message in bag.messages(WANTED):
            decoded = bag.decoded(message)
            with contextlib.suppress(WireError):
                envelope = unpack(b"" if decoded is None else decoded.data.tobytes())
                ours = swarm is None or envelope.swarm == swarm_tag(swarm)
                if ours and envelope.kind == Kind.SAMPLE:
                    head = decode_head(envelope)
                    gas |= head.gas
                    if head.wind is not None:
                        winds.append((message.time, head.wind.real, head.wind.imag))
    return Air(gas, np.array(sorted(winds)).reshape(-1, 3))
