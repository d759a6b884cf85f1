import struct
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coop_direction.network.cells import cell_at, cells_around, level_of
from coop_direction.network.clock import JUMP_BACK, ForwardClock
from coop_direction.network.gate import MAX_SENDERS, Gate
from coop_direction.network.messages import decode_beacon, encode_beacon
from coop_direction.network.names import namespaces
from coop_direction.network.parameters import RadioParameters
from coop_direction.network.wire import MAX_BODY, MAX_BYTES, NAME, Kind, Sender

BODY = encode_beacon((1.0, 2.0, 3.0), 4.0)


def beacon(name="/a", swarm="swarm", body=BODY, kind=Kind.BEACON):
    return Sender(name, swarm, 7).pack(kind, body)


def admit(gate, payload, peer=None):
    return gate.admit(payload, [Kind.BEACON], decode_beacon, peer)


def test_a_beacon_has_the_documented_bytes():
    header = b"CD\x03\x01" + struct.pack("<III", zlib.crc32(b"swarm"), 7, 1) + b"\x02/a"
    assert beacon() == header + struct.pack("<4d", 1, 2, 3, 4)


def test_the_largest_message_fits_the_limit():
    assert len(beacon("/" + "a" * 63, body=bytes(MAX_BODY))) == MAX_BYTES < 1400


@pytest.mark.parametrize(
    ("payload", "reason"),
    [
        (b"", "undecodable"),
        (beacon()[:-1], "undecodable"),
        (beacon() + b"x", "undecodable"),
        (beacon("/a b"), "undecodable"),
        (beacon() + bytes(MAX_BYTES), "oversized"),
        (b"CD\x01", "other_version"),
        (beacon(swarm="theirs"), "other_swarm"),
        (beacon(kind=Kind.STATE), "misdirected"),
        (beacon("/b"), "misdirected"),
        (beacon(body=encode_beacon((float("inf"), 0, 0), 1)), "bad_number"),
        (beacon(body=encode_beacon((0, 0, 0), 0)), "bad_number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_is_dropped_and_counted_by_its_cause(payload, reason):
    gate = Gate(RadioParameters(), 0)
    assert admit(gate, payload, "/a") is None
    assert gate.dropped == {reason: 1}


def test_a_flooding_peer_is_cut_off_for_the_tick_and_others_are_not():
    gate = Gate(RadioParameters(), 0, per_peer=3)
    assert [bool(admit(gate, beacon())) for _ in range(5)] == [True] * 3 + [False] * 2
    assert admit(gate, beacon("/b"))
    gate.next_tick()
    assert admit(gate, beacon())


def test_invented_names_cannot_grow_the_gate_without_end():
    gate = Gate(RadioParameters(), 0)
    for number in range(MAX_SENDERS + 10):
        admit(gate, beacon(f"/r{number}"))
    assert gate.dropped == {"too_fast": 10}


@given(*[st.floats(-1e6, 1e6)] * 2, st.floats(1e-3, 1e4), *[st.floats(-1, 1)] * 2)
def test_a_robot_listens_to_the_cell_of_everyone_in_reach(x, y, radius, east, north):
    cells = cells_around((x, y, 0), radius)
    assert cell_at((x + east * radius, y + north * radius, 0), level_of(radius)) in cells
    assert len(cells) <= 9


@given(st.lists(st.text(max_size=80), unique=True))
def test_any_ids_become_distinct_valid_namespaces(ids):
    names = namespaces(ids)
    assert len(set(names)) == len(ids)
    assert all(NAME.fullmatch(name) for name in names)


def test_a_clock_that_is_set_back_leaps_forward():
    clock = ForwardClock(iter([5.0, 6.0, 1.0, 2.0]).__next__)
    assert [clock(), clock(), clock()] == [6, 6 + JUMP_BACK, 7 + JUMP_BACK]
