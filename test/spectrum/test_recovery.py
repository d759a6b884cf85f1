"""Faults and bad messages, under every method."""

import gc
import random
import tracemalloc

import numpy as np
import pytest
from eigen_swarm import EigenSwarm, disc_links, line
from hypothesis import given, settings
from hypothesis import strategies as st

from coop_direction.network.names import name_id
from coop_direction.network.wire import MAX_BODY, Kind, Sender, WireError, unpack
from coop_direction.spectrum.gossip import MAX_ROWS
from coop_direction.spectrum.links import CURRENT, ReportReader
from coop_direction.spectrum.rows import decode_batch, encode_batch, make_row
from coop_direction.spectrum.tree.messages import decode_notice

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

METHODS = ("gossip", "partitioned", "auto")


def seconds_to_recover(swarm, limit=60):
    """Until every node is within 1% and has stayed so for three seconds."""
    truth, good = swarm.truth(), 0
    for seconds in range(limit):
        swarm.run(1)
        fields = ("size", "algebraic_connectivity", "max_eigenvalue")
        good = good + 1 if max(swarm.error(field, truth) for field in fields) < 0.01 else 0
        if good > 3:
            return seconds - 2
    return limit


def suffer(method, seed):
    chance = np.random.default_rng(seed)
    count = int(chance.integers(2, 11))
    places = chance.uniform(0, count**0.5, (count, 2))
    swarm = EigenSwarm(count, [], seed=seed, method=method, gossip_limit=6)
    swarm.loss, swarm.delay = chance.choice([0, 0.3, 0.6]), int(chance.choice([0, 3, 12]))
    swarm.repeat = 0.2
    for _ in range(24):
        fault, robot = chance.integers(12), int(chance.integers(count))
        if fault == 0:
            swarm.restart(robot)
        elif fault < 3:
            (swarm.agents, swarm.reporters)[fault - 1].pop(robot, None)
        elif fault == 3:
            swarm.clocks[robot] += chance.choice([2, 1e4])
        else:
            places = (places + chance.normal(0, 0.2, places.shape)).clip(0, count**0.5)
            links = disc_links(places, 1.6)
            one_way = chance.random(len(links)) < 0.15
            swarm.link(links[~one_way], links[one_way].tolist())
        swarm.run(chance.choice([0.1, 0.5, 1.5]))
    for robot in range(count):
        if robot not in swarm.agents or robot not in swarm.reporters:
            swarm.restart(robot)
    swarm.link(disc_links(places, 1.6))
    swarm.loss = swarm.delay = swarm.repeat = 0
    return swarm


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 100))]
)
def test_the_spectrum_recovers_once_faults_end(method, seed):
    assert seconds_to_recover(suffer(method, seed)) <= (3 if method == "gossip" else 20)


def corrupt(payload, chance):
    body = bytearray(unpack(payload).body)
    for _ in range(chance.randint(1, 3)):
        body[chance.randrange(chance.choice([min(24, len(body)), len(body)]))] = chance.randrange(
            256
        )
    return payload[: -len(body)] + bytes(body)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 40))]
)
def test_corrupt_messages_leave_values_finite_and_wear_off(method, seed, monkeypatch):
    swarm = EigenSwarm(5, [*line(5), (0, 2)], seed=seed, method=method, gossip_limit=4)
    chance, post = random.Random(seed), swarm.post

    def garble(robot, peer, payload):
        post(robot, peer, corrupt(payload, chance) if chance.random() < 0.1 else payload)

    with monkeypatch.context() as patch:
        patch.setattr(swarm, "post", garble)
        for _ in range(200):
            swarm.step()
            spectra = [agent.spectrum for agent in swarm.agents.values()]
            assert all(np.isfinite(spectrum[:6]).all() for spectrum in spectra if spectrum)
    assert seconds_to_recover(swarm, 120) < 100


@settings(max_examples=200)
@given(st.binary(max_size=80) | st.binary(min_size=900, max_size=MAX_BODY))
def test_decoders_give_a_value_or_a_named_reason(body):
    envelope = unpack(Sender("/a", "swarm", 1).pack(Kind.LINKS, body))
    reasons = set()
    for decode, message in (
        (decode_batch, body),
        (decode_notice, body),
        (ReportReader().decode, envelope),
    ):
        try:
            decode(message)
        except WireError as error:
            reasons.add(str(error))
    assert reasons <= {"undecodable", "bad_number", "oversized"}


def test_a_bad_message_is_counted_and_changes_nothing():
    swarm = EigenSwarm(2, line(2)).run(2)
    agent, sender = swarm.agents[0], Sender("/r1", "swarm", 7)
    before = agent.spectrum
    agent.hear(0, "/r1", sender.pack(Kind.ROWS, b"short"))
    agent.hear(0, "/r1", Sender("/r1", "other", 7).pack(Kind.ROWS, encode_batch(0, 0, [])))
    agent.hear_links(0, b"\xff" * 2000)
    assert agent.gate.dropped == {"undecodable": 1, "other_swarm": 1, "oversized": 1}
    assert agent.spectrum == before


def test_a_flood_of_rows_is_bounded_and_never_counts():
    swarm = EigenSwarm(2, line(2), method="gossip").run(2)
    agent, sender = swarm.agents[0], Sender("/r1", "swarm", 7)
    for start in range(0, 2000, 50):
        links = {name_id("/r0"): CURRENT | 8}
        rows = [make_row(robot, 1, 0, links) for robot in range(start, start + 50)]
        agent.hear(0, "/r1", sender.pack(Kind.ROWS, encode_batch(0, 0, rows)))
    assert agent.gate.dropped["too_fast"] == 40 - 32
    assert int(agent.status()["rows"]) == MAX_ROWS
    assert list(swarm.run(5).read("size")) == [2, 2]
    assert swarm.run(60).agents[0].status()["rows"] == "2"


@pytest.mark.slow
@pytest.mark.parametrize("method", ["gossip", "partitioned"])
def test_memory_stays_level_while_new_robots_keep_passing(method):
    swarm = EigenSwarm(200, [], method=method)
    swarm.agents = {robot: swarm.agents[robot] for robot in range(3)}
    levels = []
    tracemalloc.start()
    for visitor in range(3, 200):
        swarm.restart(visitor)
        swarm.link([*line(3), (visitor % 3, visitor)])
        swarm.run(3)
        del swarm.agents[visitor], swarm.reporters[visitor]
        if visitor in (139, 199):
            gc.collect()
            levels.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert levels[1] < 1.1 * levels[0] + 50_000


@pytest.mark.parametrize("method", ["gossip", "partitioned"])
@pytest.mark.parametrize("places", [(0, 4), (1, 2), (1, 3)], ids=["apart", "linked", "twins"])
def test_two_names_with_one_id_are_told_apart(method, places):
    names = [f"/r{robot}" for robot in range(5)]
    names[places[0]], names[places[1]] = clash = "/plumless", "/buckeroo"
    assert name_id(clash[0]) == name_id(clash[1])
    links = [(0, 2), (1, 2), (3, 2), (0, 4)] if places == (1, 3) else line(5)
    swarm = EigenSwarm(5, links, loss=0.1, names=names, method=method).run(25)
    assert swarm.error("size") == 0
    assert swarm.error("algebraic_connectivity") < 1e-3
    assert swarm.error("learning_rate") < 0.01
