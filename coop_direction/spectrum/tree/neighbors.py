"""The newest notice of each neighbour, and which of them hear this node in return."""

from collections.abc import Mapping
from dataclasses import dataclass

from coop_direction.network.wire import Envelope
from coop_direction.spectrum.links import CURRENT, FADING, OPEN, SILENCE
from coop_direction.spectrum.tags import node_tag
from coop_direction.spectrum.tree.messages import Notice

_GREETING = 2.0


@dataclass(slots=True)
class Neighbor:
    robot: int
    notice: Notice
    boot: int
    sequence: int
    heard_at: float
    code: int
    mutual: bool = False

    @property
    def fading(self) -> bool:
        return bool(self.code & FADING)

    @property
    def current(self) -> bool:
        """Whether the link is part of the graph, and not just open for a last word."""
        return bool(self.code & CURRENT)


class Neighbors:
    """Only a link that is heard both ways is `linked`: nobody waits for an answer over another."""

    def __init__(self, robot: int) -> None:
        self.linked: list[Neighbor] = []
        self.roll: tuple[int, ...] = ()
        self._tag = robot & 0xFFFF
        self._heard: dict[str, Neighbor] = {}
        self._codes: Mapping[str, int] = {}
        self._since: dict[str, float] = {}

    def set_links(self, time: float, codes: Mapping[str, int]) -> None:
        self._codes = {name: code for name, code in codes.items() if code & OPEN}
        self._since = {name: self._since.get(name, time) for name in self._codes}
        self._heard = {name: heard for name, heard in self._heard.items() if name in self._codes}
        for name, heard in self._heard.items():
            heard.code = codes[name]
        self._list()

    def hear(self, time: float, envelope: Envelope, notice: Notice) -> bool:
        """Take a notice. False if it tells nothing new."""
        name = envelope.sender
        heard = self._heard.get(name)
        fresh = heard is None or heard.notice is not notice
        if heard is None or heard.boot != envelope.boot:
            if name not in self._codes:
                return False
            tag = node_tag(name, envelope.boot)
            heard = Neighbor(tag, notice, envelope.boot, 0, time, self._codes[name])
            self._heard[name] = heard
            self._list()
        elif (heard.sequence - envelope.sequence) % 2**32 < 2**31:
            return False
        heard.notice, heard.sequence, heard.heard_at = notice, envelope.sequence, time
        if notice.roll is not None and heard.mutual != (self._tag in notice.roll):
            heard.mutual = not heard.mutual
            self._list()
        return fresh

    def expire(self, time: float) -> None:
        for name in [name for name, n in self._heard.items() if time - n.heard_at > SILENCE]:
            del self._heard[name]
            self._list()

    def greeting(self, time: float) -> bool:
        """Whether a new link may still turn out to be mutual."""
        return len(self.linked) < len(self._since) and any(
            time - since < _GREETING and not (name in self._heard and self._heard[name].mutual)
            for name, since in self._since.items()
        )

    def _list(self) -> None:
        self.linked = [heard for heard in self._heard.values() if heard.mutual]
        self.roll = tuple(heard.robot & 0xFFFF for heard in self._heard.values())
