"""One agent on the radio: runs its job, and relays for the others even after it is done."""

import zlib
from collections.abc import Collection, Iterable, Sequence

from coop_direction.errors import InputError
from coop_direction.matrix.agent import Outcome, Progress, run_agent
from coop_direction.matrix.lockstep import Traffic
from coop_direction.matrix.neural import ROUNDS
from coop_direction.matrix.parameters import SolverParameters
from coop_direction.matrix.part import Part
from coop_direction.matrix.radio import packets
from coop_direction.matrix.radio.link import WINDOW, Link
from coop_direction.matrix.radio.packets import Fragment, Packet
from coop_direction.matrix.radio.routes import Routes
from coop_direction.network.gate import Gate
from coop_direction.network.parameters import RadioParameters
from coop_direction.network.wire import Envelope, Kind, Sender, WireError
from coop_direction.spectrum.lobpcg.operations import Array

MAX_HELD = 200_000
"""Fragments that a station holds for itself, and as many for others: about 250 MB each."""

# Only in the neural method's mixing can one agent run far ahead of another.
_STEPS_AHEAD = ROUNDS + 8
_GREETINGS_MISSED = 12  # in a row, before a link counts as broken


def default_names(agents: int) -> list[str]:
    return [f"/agent_{agent}" for agent in range(agents)]


def check_radio_size(agents: int) -> None:
    if agents > packets.MAX_AGENTS:
        raise InputError(f"agents must be at most {packets.MAX_AGENTS} on a radio, not {agents}")


class Station:
    """Ends with an `outcome` or a `failure`. `names` are all agents' namespaces, in order."""

    def __init__(
        self,
        part: Part,
        parameters: SolverParameters,
        radio: RadioParameters,
        names: Sequence[str],
        neighbors: Collection[int],
        boot: int,
        progress: Progress | None = None,
        start: Array | None = None,
    ) -> None:
        check_radio_size(part.agents)
        self.agent = part.agent
        self.outcome: Outcome | None = None
        self.failure: str | None = None
        self.traffic = Traffic()
        self.gate = Gate(radio, boot, per_peer=8 * WINDOW)
        self._names = names
        self._sender = Sender(names[part.agent], radio.swarm, boot)
        self._job = _job_tag(part, parameters)
        self._links = {peer: Link(self._job, 0.02 + parameters.delay) for peer in neighbors}
        self._routes = Routes(part.agent, part.agents)
        self._expected = parameters.adjacent(part.agents)
        self._patience = parameters.patience(part.entries)
        self._greeting = min(0.25 + parameters.delay / 2, self._patience / 40)
        self._program = run_agent(part, parameters, progress, start)
        self._step = -1
        self._awaited: Collection[int] = ()
        self._inbox: dict[tuple[int, int], dict[int, Fragment]] = {}
        self._held = 0
        self._unrouted: list[Fragment] = []
        self._last: float | None = None
        self._now = self._greeted = self._whole = self._advanced = self._idle_until = 0.0

    def hear(self, now: float, peer: int, payload: bytes) -> None:
        self._set_clock(now)
        self._idle_until = 0.0
        link = self._links[peer]

        def decode(envelope: Envelope) -> Packet:
            packet = packets.decode(envelope.body, self._job, len(self._names))
            # A restarted agent has lost its vectors, so it is as good as dead.
            if link.boot not in (None, envelope.boot):
                raise WireError("restarted")
            link.boot = envelope.boot
            return packet

        packet = self.gate.admit(payload, (Kind.MATRIX_SOLVER,), decode, self._names[peer])
        if packet is None:
            return
        self._routes.merge(packet.table)
        room = packet.fragment is not None and self._has_room(packet.fragment.target)
        if (fragment := link.receive(self._now, packet, room)) is not None:
            self._route([fragment])

    def tick(self, now: float) -> list[tuple[int, bytes]]:
        """What to send to which neighbour. Call it every few milliseconds."""
        self._set_clock(now)
        now = self._now
        if now < self._idle_until:
            return []
        self.gate.next_tick()
        silent = now - _GREETINGS_MISSED * self._greeting
        self._routes.hear(peer for peer, link in self._links.items() if link.heard > silent)
        news = self._routes.update()
        if news:
            self._reroute()
        if self.outcome is None and self.failure is None:
            self._work()
        table: Sequence[tuple[int, ...]] = ()
        if news or now >= self._greeted + self._greeting:
            table, self._greeted = self._routes.table, now
        sent = [
            (peer, self._sender.pack(Kind.MATRIX_SOLVER, packets.encode(packet)))
            for peer, link in self._links.items()
            for packet in link.send(now, table)
        ]
        repeats = (link.next_repeat for link in self._links.values())
        self._idle_until = min([self._greeted + self._greeting, *repeats])
        self.traffic.messages += len(sent)
        self.traffic.bytes += sum(len(payload) for _, payload in sent)
        return sent

    def _set_clock(self, now: float) -> None:
        # Time that this agent spent computing or suspended is no silence of the others.
        if self._last is not None and now != self._last:
            self._now += min(max(now - self._last, 0.0), 2 * self._greeting)
        self._last = now

    def _has_room(self, target: int) -> bool:
        if target == self.agent:
            return self._held < MAX_HELD
        return len(self._unrouted) + sum(len(k.queue) for k in self._links.values()) < MAX_HELD

    def _route(self, fragments: Iterable[Fragment]) -> None:
        for fragment in fragments:
            if fragment.target == self.agent:
                self._keep(fragment)
            elif (hop := self._routes.next_hop.get(fragment.target)) is None:
                self._unrouted.append(fragment)
            else:
                self._links[hop].queue.append(fragment)

    def _reroute(self) -> None:
        fragments, self._unrouted = self._unrouted, []
        for peer, link in self._links.items():
            fragments += link.recall(flying=self._routes.next_hop.get(peer) != peer)
        self._route(fragments)

    def _keep(self, fragment: Fragment) -> None:
        if not self._step <= fragment.step <= self._step + _STEPS_AHEAD:
            return
        parcel = self._inbox.setdefault((fragment.step, fragment.source), {})
        other = next(iter(parcel.values()), fragment)
        if (other.rows, other.columns) != (fragment.rows, fragment.columns):
            self.gate.dropped["undecodable"] += 1
        elif fragment.part not in parcel:
            parcel[fragment.part] = fragment
            self._held += 1
            self._advanced = self._now

    def _has(self, peer: int) -> bool:
        parcel = self._inbox.get((self._step, peer))
        return parcel is not None and len(parcel) == next(iter(parcel.values())).parts

    def _work(self) -> None:
        while all(map(self._has, self._awaited)):
            parcels = {peer: self._inbox.pop((self._step, peer)) for peer in self._awaited}
            self._held -= sum(map(len, parcels.values()))
            try:
                if self._step < 0:
                    exchange = next(self._program)
                else:
                    exchange = self._program.send({p: packets.join(f) for p, f in parcels.items()})
            except StopIteration as stop:
                self.outcome = stop.value
                return
            except (ValueError, IndexError, ArithmeticError) as error:
                self.failure = f"cannot use what {self._list(parcels)} sent: {error}"
                return
            self._step, self._awaited, self._advanced = self._step + 1, exchange.awaited, self._now
            for peer, parcel in exchange.parcels.items():
                self._route(packets.cut(parcel, self.agent, peer, self._step))
        self._check_on_others()

    def _check_on_others(self) -> None:
        if len(self._routes.next_hop) == len(self._names) - 1:
            self._whole = self._now
        if self._now - self._whole > self._patience:
            self.failure = self._name_the_missing()
        elif self._now - self._advanced > 10 * self._patience:
            late = [peer for peer in self._awaited if not self._has(peer)]
            self.failure = f"no data from {self._list(late)} for {10 * self._patience:.0f} s"

    def _name_the_missing(self) -> str:
        routes = self._routes
        missing = routes.missing()
        present = {self.agent, *routes.next_hop}
        nearest = [
            agent
            for agent in missing
            if routes.last_heard_beside(agent, present)
            or present.intersection(self._expected[agent])
        ] or missing
        text = f"no word from {self._list(nearest)} for {self._patience:.3g} s: dead or cut off"
        if behind := [agent for agent in missing if agent not in nearest]:
            text += f"; out of reach beyond: {self._list(behind)}"
        if self.gate.dropped["other_job"]:
            text += "; a neighbour has another matrix or other parameters"
        if self.gate.dropped["restarted"]:
            text += "; a neighbour was restarted"
        return text

    def _list(self, agents: Iterable[int]) -> str:
        return ", ".join(f"agent {agent} ({self._names[agent]})" for agent in agents) or "nobody"


def _job_tag(part: Part, p: SolverParameters) -> int:
    """Differs between agents that would not run the same program."""
    terms = [part.fingerprint, part.agents, p.k, p.method, p.tolerance, p.max_iterations, p.seed]
    if p.method == "neural":
        terms += [p.graph or "ring", p.loss, p.delay]
    return zlib.crc32(repr(terms).encode())
