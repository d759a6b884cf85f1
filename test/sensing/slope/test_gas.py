import cmath
import math

import numpy as np
import pytest

from coop_direction.network.pose import Pose
from coop_direction.network.wire import unpack
from coop_direction.sensing.slope import messages
from coop_direction.sensing.slope.agent import GradientAgent
from coop_direction.sensing.slope.messages import Whereabouts
from coop_direction.sensing.slope.parameters import SlopeParameters

RATE = 10
WIND = 0.6 - 0.3j


def eastward(time):
    return complex(0.3 * time), 0.0


def circling(time):
    return cmath.rect(1.0, 0.5 * time), math.remainder(0.5 * time + math.pi / 2, math.tau)


class Rig:
    """One agent on a path. `told` gives the place and the age that its robot reports."""

    def __init__(self, path=eastward, **parameters):
        self.path = path
        self.agent = GradientAgent(SlopeParameters(rate=RATE, **parameters), "/r0", 7)
        self.outputs, self.heads, self.samples = [], [], []

    def run(self, seconds, scalar=None, wind=None, told=lambda time, place: (place, 0.0)):
        for tick in range(seconds * RATE):
            self.now = now = tick / RATE
            place, yaw = self.path(now)
            if scalar and (value := scalar(now)) is not None:
                self.agent.sense_scalar(now, value)
            if wind:
                felt = WIND - (self.path(now + 1e-4)[0] - place) / 1e-4
                turn = cmath.rect(1.0, -yaw) if wind == "body" else 1
                self.agent.sense_wind(now, felt * turn, wind == "body")
            place, age = told(now, place)
            pose = Pose(place.real, place.imag, 0.0, yaw)
            self.agent.sense_whereabouts(now, Whereabouts(pose, age, ("/r1",)))
            self.outputs.append(output := self.agent.tick(now))
            if output.sample:
                envelope = unpack(output.sample)
                self.heads.append(messages.decode_head(envelope))
                self.samples += [sample for _, sample in messages.decode_samples(envelope)]
        return self

    @property
    def levels(self):
        return np.array([sample.value for sample in self.samples])

    @property
    def wind_errors(self):
        return np.array([head.wind - WIND for head in self.heads])


def wisp(time):
    return 50 * math.exp(10 - time) if time >= 10 else 0.0


def test_a_wisp_is_kept_where_the_sensor_met_it_whatever_its_lag():
    rig = Rig(gas=True, mount=(0.0, 0.5), delay=4.0).run(20, wisp)
    assert len(rig.samples) == 19
    assert rig.levels.sum() == pytest.approx(50, rel=0.1)
    assert rig.samples[rig.levels.argmax()].place == pytest.approx(0.3 * 10.45 + 0.5j, abs=0.03)
    assert all(head.gas and not head.faulty for head in rig.heads)


def test_an_offset_only_shifts_the_levels():
    plain, shifted = (Rig(gas=True).run(20, lambda t, by=by: wisp(t) + by) for by in (0, -900))
    assert shifted.levels == pytest.approx(plain.levels - 900)


def test_clean_air_is_evidence_and_a_single_glitch_is_not():
    rig = Rig(gas=True).run(60, lambda time: 1e4 if time == 50 else 3.0)
    assert list(rig.levels) == [3.0] * 59
    assert all(sample.deviation > 0 for sample in rig.samples)
    assert "warning" not in rig.agent.status(rig.now)


def test_a_gas_node_gives_no_reading_does_not_probe_and_follows_no_peer():
    rig = Rig(circling, gas=True).run(30, lambda time: circling(time)[0].real)
    assert not any(output.reading or output.probe for output in rig.outputs)
    assert not rig.agent.peers


def test_a_silent_sensor_sends_nothing_and_comes_back_in_a_new_series():
    rig = Rig(gas=True).run(30, lambda time: None if 10 <= time < 20 else float(time > 15))
    assert not any(output.sample for output in rig.outputs[11 * RATE : 20 * RATE])
    assert len({(sample.series, sample.value) for sample in rig.samples}) == 2
    assert rig.samples[0].series != rig.samples[-1].series


@pytest.mark.parametrize("frame", ["body", "world"])
@pytest.mark.parametrize("gas", [False, True])
def test_the_robots_own_motion_is_taken_out_of_the_wind_with_no_scalar(frame, gas):
    rig = Rig(circling, gas=gas).run(20, wind=frame)
    assert len(rig.heads) == 19
    assert abs(rig.wind_errors).max() < 0.02


@pytest.mark.parametrize("jump", [0.3j, 40])
def test_a_jump_of_the_position_is_no_gust(jump):
    rig = Rig().run(20, wind="body", told=lambda time, place: (place + jump * (time > 9.5), 0.0))
    assert len(rig.heads) == 19
    assert abs(rig.wind_errors).max() < 0.01


def test_no_wind_is_sent_while_the_position_is_frozen_and_in_doubt():
    def told(time, place):
        return (eastward(5)[0], 1e6) if 5 < time < 15 else (place, 0.0)

    rig = Rig().run(20, wind="body", told=told)
    assert len(rig.heads) == 9
    assert abs(rig.wind_errors).max() < 0.01


def test_noisy_positions_and_a_fast_robot_leave_the_wind_unbiased():
    random = np.random.default_rng(0)
    rig = Rig(lambda time: (complex(8 * time), 0.0))
    rig.run(60, wind="body", told=lambda _, place: (place + complex(*random.normal(0, 0.1, 2)), 0))
    assert len(rig.heads) >= 58
    assert abs(rig.wind_errors.mean()) < 0.02


def test_absurd_winds_are_dropped_and_counted():
    rig = Rig()
    for felt in (complex(math.nan, 0), complex(0, math.inf), 999.9, 1.7e308 + 1.7e308j):
        rig.agent.sense_wind(0.0, felt)
    assert abs(rig.run(3, wind="body").wind_errors).max() < 0.01
    assert rig.agent.gate.dropped["bad_wind"] == 4


def test_a_node_with_only_an_anemometer_is_well_until_that_falls_silent():
    rig = Rig(window=5).run(4, wind="body")
    status = rig.agent.status(rig.now)
    assert (status["wind"], status["state"], status.get("warning")) == (
        "0.60 -0.30",
        "wind_only",
        None,
    )
    rig.agent.sense_whereabouts(10.0, Whereabouts(Pose(3.0, 0.0, 0.0, 0.0), 0.0, ()))
    status = rig.agent.status(10.0)
    assert (status["wind"], status["warning"]) == ("none", "the anemometer has fallen silent")


def test_a_gas_sensors_levels_stay_out_of_a_neighbours_slope():
    def relayed(gas):
        listener = GradientAgent(SlopeParameters(), "/r1", 8)
        listener.sense_whereabouts(0.0, Whereabouts(Pose(0.0, 1.0, 0.0, 0.0), 0.0, ("/r0",)))
        outputs = Rig(gas=gas).run(5, math.sin).outputs
        listener.hear_sample(0.0, "/r0", [each.sample for each in outputs if each.sample][-1])
        return listener.tick(0.0).sample is not None

    assert (relayed(False), relayed(True)) == (True, False)
