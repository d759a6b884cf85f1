import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matrix_examples import grid_laplacian

from coop_direction.errors import InputError, RunError
from coop_direction.matrix.local import simulate_radio, solve
from coop_direction.matrix.parameters import SolverParameters
from coop_direction.matrix.part import deal
from coop_direction.matrix.radio import packets
from coop_direction.matrix.radio.station import Station, default_names
from coop_direction.network.parameters import RadioParameters
from coop_direction.network.wire import MAX_BODY, Kind, Sender, WireError, unpack

MATRIX = grid_laplacian(7)
HEADER = packets.Header(7, 0, 0, 0, 1, 0)


def station(agent, parameters, matrix=MATRIX, boot=0):
    agents = parameters.agents
    part, near = deal(matrix, parameters)[agent], parameters.adjacent(agents)[agent]
    return Station(part, parameters, RadioParameters(), default_names(agents), near, boot)


@pytest.mark.parametrize(
    "faults",
    [
        {"loss": 0.3, "delay": 0.05, "repeat": 0.2},
        {"graph": "line"},
        {"outages": "0-1"},
        {"outages": "0-4@0.5", "loss": 0.3},
    ],
)
def test_faults_and_routes_do_not_change_one_bit_of_the_answer(faults):
    perfect, faulty = solve(MATRIX, agents=5), solve(MATRIX, agents=5, **faults)
    assert faulty.converged
    assert faulty.eigenvalues.tolist() == perfect.eigenvalues.tolist()
    assert np.array_equal(faulty.eigenvectors, perfect.eigenvectors)
    assert faulty.traffic.messages > perfect.traffic.messages


def test_parcels_longer_than_the_window_arrive_whole():
    matrix = grid_laplacian(90)
    runs = [solve(matrix, agents=2, k=4, max_iterations=1, loss=loss) for loss in (0, 0.2)]
    assert np.array_equal(runs[0].residuals, runs[1].residuals)


def test_a_lossy_run_replays_from_its_seed():
    counts = [solve(MATRIX, agents=2, loss=0.3, seed=seed).traffic.messages for seed in (1, 1, 2)]
    assert counts[0] == counts[1] != counts[2]


@pytest.mark.parametrize(("outage", "agent"), [("3", 3), ("3@0.5", 3), ("0@0.5", 0)])
def test_a_dead_agent_is_named(outage, agent):
    with pytest.raises(RunError, match=rf"^no word from agent {agent} \(/agent_{agent}\) for 20 s"):
        solve(MATRIX, agents=5, outages=outage)


def test_agents_cut_off_behind_a_dead_one_are_told_apart_from_it():
    with pytest.raises(RunError, match=r"from agent 3 \S+ for .* beyond: agent 4 "):
        solve(MATRIX, agents=5, graph="line", outages="3@0.5")


def test_a_radio_that_loses_everything_gives_an_error():
    with pytest.raises(RunError, match="no word from"):
        solve(MATRIX, agents=3, loss=1)


def test_an_agent_with_another_matrix_is_ignored_and_the_error_says_why():
    parameters = SolverParameters(agents=2)
    stations = [station(0, parameters), station(1, parameters, 1.5 * MATRIX)]
    with pytest.raises(RunError, match="another matrix"):
        simulate_radio(stations, parameters)


def test_a_restarted_agent_is_not_mistaken_for_the_old_one():
    parameters = SolverParameters(agents=2)
    first = station(0, parameters)
    first.hear(0.0, 1, greeting(boot=1))
    with pytest.raises(RunError, match="no word from agent"):
        simulate_radio([first, station(1, parameters, boot=2)], parameters)
    assert first.gate.dropped["restarted"]


def greeting(boot):
    other = station(1, SolverParameters(agents=2), boot=boot)
    other.tick(0.0)
    return other.tick(1.0)[0][1]


def test_bad_packets_are_counted_and_the_answer_stands():
    parameters = SolverParameters(agents=2)
    stations = [station(0, parameters), station(1, parameters)]
    job = struct.unpack_from("<I", unpack(greeting(0)).body)[0]
    poison = next(packets.cut(np.full((2, 2), np.nan), 1, 0, 0))
    body = packets.encode(packets.Packet(HEADER._replace(job=job), (), 0, poison))
    sender = Sender("/agent_1", "swarm", 0)
    for payload in (b"", b"x" * 2000, sender.pack(Kind.MATRIX_SOLVER, body)):
        stations[0].hear(0.0, 1, payload)
    assert stations[0].gate.dropped == {"undecodable": 1, "oversized": 1, "bad_number": 1}
    assert simulate_radio(stations, parameters).eigenvalues == solve(MATRIX, agents=2).eigenvalues


@given(st.integers(0, 300), st.integers(1, 4))
def test_a_parcel_survives_the_wire_in_packets_that_fit(rows, columns):
    parcel = np.random.default_rng(rows).normal(size=(rows, columns))
    bodies = [
        packets.encode(packets.Packet(HEADER, (), 0, f)) for f in packets.cut(parcel, 0, 1, 9)
    ]
    fragments = [packets.decode(body, 7, 2).fragment for body in reversed(bodies)]
    assert max(map(len, bodies)) <= MAX_BODY
    assert np.array_equal(packets.join({f.part: f for f in fragments}), parcel)


@given(st.integers(0, 60), st.binary(max_size=12), st.integers(0, 100))
def test_a_damaged_packet_is_refused_or_well_formed(at, damage, length):
    good = packets.encode(packets.Packet(HEADER, (), 0, next(packets.cut(np.eye(2), 0, 1, 9))))
    try:
        fragment = packets.decode((good[:at] + damage + good[at + len(damage) :])[:length], 7, 2)[3]
    except WireError:
        return
    assert fragment is None or (fragment.target < 2 and fragment.part < fragment.parts)


@pytest.mark.parametrize("outage", ["5", "1-1", "one", "1@"])
def test_an_outage_that_names_no_link_or_agent_is_refused(outage):
    with pytest.raises(InputError, match="agents from 0 to 4"):
        SolverParameters(agents=5, outages=outage)
