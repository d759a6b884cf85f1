import math
from types import SimpleNamespace

import pytest

from coop_direction.errors import InputError
from coop_direction.sensing.scalar_types import parse_scalar_type
from coop_direction.sensing.slope.parameters import SlopeParameters


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("GasSensor", "olfaction_msgs/GasSensor.raw"),
        ("olfaction_msgs/msg/GasSensor", "olfaction_msgs/GasSensor.raw"),
        ("std_msgs/Int32", "std_msgs/Int32.data"),
        ("acme/msg/Nose:cells[2].ppm", "acme/Nose.cells[2].ppm"),
    ],
)
def test_a_type_may_be_spelled_as_ros_tools_do(text, meant):
    assert str(parse_scalar_type(SlopeParameters(scalar_type=text).scalar_type)) == meant


@pytest.mark.parametrize("text", ["", "Thermometer", "a/B.", "a/B.c[-1]", "a/B._c", "a/b/c/D"])
def test_what_names_no_type_is_refused_before_any_node_starts(text):
    with pytest.raises(InputError, match="scalar_type must be one of Float64"):
        SlopeParameters(scalar_type=text)


def test_a_resistance_has_no_second_logarithm():
    with pytest.raises(InputError, match="leave logarithm off"):
        SlopeParameters(resistance=True, logarithm=True)


def test_each_sensor_of_an_array_is_read_in_its_own_units():
    shown = [(math.e, 5), (2.0, 3), (2.0, 255), (-1.0, 5), (math.inf, 5)]
    array = SimpleNamespace(sensors=[SimpleNamespace(raw=v, raw_units=u) for v, u in shown])
    read = [parse_scalar_type(f"a/B.sensors[{index}].raw").read(array) for index in range(6)]
    assert read == pytest.approx([-1, 2, *[math.nan] * 4], nan_ok=True)
