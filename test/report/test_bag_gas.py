"""Gas sensors' messages, other people's types and the wind, in a bag."""

import math
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from bags import START, STORE, build, status, typesys, write_bag

from coop_direction.errors import InputError
from coop_direction.network.wire import Kind, Sender
from coop_direction.report.bag_air import read_bag_air
from coop_direction.report.bag_samples import read_bag_samples
from coop_direction.sensing.slope.messages import Head, encode_samples

GAS, NOSE = "olfaction_msgs/msg/GasSensor", "acme/msg/Nose"
LAYOUT = Path(__file__).parents[1] / "gas_interfaces" / "msg" / "GasSensor.msg"
STORE.register(typesys.get_types_from_msg(LAYOUT.read_text(), GAS))
STORE.register(typesys.get_types_from_msg("string serial\nfloat32[] cells", NOSE))
HEADER = build("std_msgs/Header", build("builtin_interfaces/Time", 7, 0), "")


def sent(seconds, topic, kind, *fields):
    return (
        START + seconds,
        topic,
        kind,
        bytes(STORE.serialize_cdr(STORE.types[kind](*fields), kind)),
    )


def gas(seconds, raw, units):
    return sent(seconds, "/a/scalar", GAS, HEADER, 1, 1, 50, raw, units, 0.0, 0.0, 0.0)


def head(seconds, name, swarm="swarm", **fields):
    payload = Sender(name, swarm, 0).pack(Kind.SAMPLE, encode_samples([], Head(**fields)))
    layout, data = build("std_msgs/MultiArrayLayout", [], 0), np.frombuffer(payload, np.uint8)
    return sent(seconds, f"{name}/coop/scalar", "std_msgs/msg/UInt8MultiArray", layout, data)


def bag(tmp_path, messages, defined=True):
    path = write_bag(tmp_path / "bag", [status(0, "/a", position="1 2 0 0"), *messages])
    if not defined:  # as on Humble
        with closing(sqlite3.connect(next(path.glob("*.db3")))) as database, database:
            database.execute("DROP TABLE message_definitions")
            database.execute("UPDATE schema SET schema_version = 3")
    return path


@pytest.mark.parametrize("defined", [True, False])
def test_ohms_are_read_as_rising_with_gas_even_if_the_bag_defines_no_types(tmp_path, defined):
    messages = [gas(0.1, 5e4, 5), gas(0.2, 7.0, 3), gas(0.3, 0.0, 5), head(0.4, "/a", gas=True)]
    log = read_bag_samples(bag(tmp_path, messages, defined))
    assert log.values[:, 0] == pytest.approx([-math.log(5e4), 7.0])
    assert "Left out 1 undecodable or non-finite messages." in log.notes


def test_any_type_is_read_by_the_field_that_its_node_names_later(tmp_path):
    nose = sent(0.1, "/a/scalar", NOSE, "x1", np.array([1, 8], np.float32))
    said = status(0.5, "/a", "gradient", scalar_type="acme/Nose.cells[1]", resistance="true")
    assert read_bag_samples(bag(tmp_path, [nose, said])).values[:, 0] == [-math.log(8)]


@pytest.mark.parametrize("defined", [True, False])
def test_a_type_whose_field_is_not_known_is_named(tmp_path, defined):
    nose = sent(0.1, "/a/scalar", NOSE, "x1", np.ones(2, np.float32))
    with pytest.raises(InputError, match="No number could be read in the acme/msg/Nose of /a"):
        read_bag_samples(bag(tmp_path, [nose], defined))


def test_the_wind_and_gas_of_one_swarm_are_read(tmp_path):
    messages = [
        head(1, "/mast", wind=0.5 - 1j),
        head(2, "/a", gas=True),
        head(3, "/b", "b", wind=2),
    ]
    path = bag(tmp_path, messages)
    ours, theirs = read_bag_air(path, "swarm"), read_bag_air(path, "b")
    assert (ours.gas, ours.winds.tolist()) == (True, [[1, 0.5, -1]])
    assert (theirs.gas, theirs.winds.tolist()) == (False, [[3, 2, 0]])
