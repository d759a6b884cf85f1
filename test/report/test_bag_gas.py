"""Gas sensors' messages and other people's types, in a bag."""

import math
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from bags import START, STORE, build, status, typesys, write_bag

from coop_direction.errors import InputError
from coop_direction.report.bag_samples import read_bag_samples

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


def bag(tmp_path, messages, defined=True):
    path = write_bag(tmp_path / "bag", [status(0, "/a", position="1 2 0 0"), *messages])
    if not defined:  # as on Humble
        with closing(sqlite3.connect(next(path.glob("*.db3")))) as database, database:
            database.execute("DROP TABLE message_definitions")
            database.execute("UPDATE schema SET schema_version = 3")
    return path


@pytest.mark.parametrize("defined", [True, False])
def test_ohms_are_read_as_rising_with_gas_even_if_the_bag_defines_no_types(tmp_path, defined):
    messages = [gas(0.1, 5e4, 5), gas(0.2, 7.0, 3), gas(0.3, 0.0, 5)]
    log = read_bag_samples(bag(tmp_path, messages, defined))
    assert not log.gas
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


def test_a_bag_is_of_gas_if_its_nodes_said_so(tmp_path):
    said = [status(0.5, "/a", "gradient", gas="true")]
    assert read_bag_samples(bag(tmp_path, [gas(0.1, 7.0, 3), *said])).gas
