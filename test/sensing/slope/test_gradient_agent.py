import cmath
import math

import numpy as np
import pytest

from coop_direction.network.pose import Pose
from coop_direction.network.wire import Kind, Sender
from coop_direction.sensing.slope import messages
from coop_direction.sensing.slope.agent import GradientAgent
from coop_direction.sensing.slope.messages import Sample, Whereabouts
from coop_direction.sensing.slope.parameters import SlopeParameters

RATE = 4
SLOPE = 2 - 1j
FAR = 1e6
GRID = np.array([0, 1.5, 3, 1.5j, 1.5 + 1.5j, 3 + 1.5j]) - (1.5 + 0.75j)


def ramp(places):
    return 300 + (np.conj(SLOPE) * places).real


def turning(time):
    return GRID * np.exp(0.15j * time)


def circle(time):
    return np.array([0.4 * cmath.exp(0.5j * time)])


class Rig:
    """Gradient agents that all hear each other, carried along a given path."""

    def __init__(self, path, lags=0.0, fix_every=1, **parameters):
        self.path, self.fix_every = path, fix_every
        self.kept = np.exp(-1 / (RATE * np.maximum(lags, 1e-9)))
        parameters = SlopeParameters(rate=RATE, **parameters)
        self.names = [f"/r{index}" for index in range(len(path(0)))]
        self.agents = [GradientAgent(parameters, name, 7) for name in self.names]
        self.readings, self.probes = [], [0j] * len(self.names)

    def run(self, seconds, field=ramp, spoil=lambda time, values: values):
        shown = field(self.path(0))
        for tick in range(seconds * RATE):
            self.now = now = tick / RATE
            values = field(self.path(now - 0.5 / RATE if self.kept.any() else now))
            shown = values + self.kept * (shown - values)
            age = tick % self.fix_every / RATE
            sensed = zip(self.agents, self.path(now - age), spoil(now, shown.copy()), strict=True)
            for agent, place, value in sensed:
                agent.sense_scalar(now, float(value))
                others = tuple(name for name in self.names if name != agent.name)
                pose = Pose(FAR + float(place.real), float(place.imag), 0.0, 0.0)
                agent.sense_whereabouts(now, Whereabouts(pose, age, others))
            self.exchange([agent.tick(now) for agent in self.agents])
        return self

    def exchange(self, outputs):
        for index, (name, output) in enumerate(zip(self.names, outputs, strict=True)):
            for agent in self.agents if output.sample else ():
                if name in agent.peers:
                    agent.hear_sample(self.now, name, output.sample)
            self.probes[index] = self.probes[index] if output.probe is None else output.probe
        self.readings += filter(None, [outputs[0].reading])

    @property
    def error(self):
        return abs(self.readings[-1].gradient - SLOPE)

    def warning(self, index=0):
        return self.agents[index].status(self.now).get("warning", "")


def uncalibrated(seed, noise=0.05):
    random = np.random.default_rng(seed)
    gains, offsets = random.normal(1, 0.1, 6), random.normal(0, 50, 6)
    gains /= gains.mean()
    return lambda time, values: gains * values + offsets + random.normal(0, noise, 6)


def test_a_turn_tells_the_slope_from_offsets_gains_and_lags():
    rig = Rig(turning, np.linspace(2, 5, 6), delay=3.5).run(30, spoil=uncalibrated(0))
    assert rig.error < 0.05 * abs(SLOPE)
    assert (rig.warning(), rig.probes) == ("", [0j] * 6)


def test_still_sensors_give_no_reading_say_why_and_ask_to_turn_about_their_middle():
    rig = Rig(lambda time: GRID).run(20, spoil=uncalibrated(0))
    assert not rig.readings
    assert "offsets until the robots move" in rig.warning()
    assert np.angle(np.array(rig.probes) / GRID) == pytest.approx([math.pi / 2] * 6)


def test_still_calibrated_sensors_give_the_slope():
    rig = Rig(lambda time: GRID, calibrated=True).run(8)
    assert rig.error < 0.01
    assert not any(rig.probes)


def test_calibrated_sensors_in_a_line_say_so():
    rig = Rig(lambda time: np.arange(4) * 1j, calibrated=True).run(8)
    assert not rig.readings
    assert "in a line" in rig.warning()


def test_a_straight_drive_does_not_pass_offsets_off_as_a_slope_across():
    rig = Rig(lambda time: GRID + 0.3 * time).run(30, spoil=uncalibrated(1))
    assert all(abs(gradient - SLOPE) < 3 * error for gradient, error in rig.readings)
    assert any(rig.probes)


def test_the_stated_error_holds_the_true_one():
    squares = []
    for seed in range(8):
        rig = Rig(turning, np.linspace(2, 5, 6), delay=3.5).run(16, spoil=uncalibrated(seed, 0.5))
        squares += [abs(gradient - SLOPE) ** 2 / error**2 for gradient, error in rig.readings]
    assert np.mean(np.array(squares) < 5.99) > 0.88  # the 95% region
    assert np.mean(squares) > 0.5  # An exact one gives 2.


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_nothing_depends_on_the_field_s_units(unit):
    plain, spoil = Rig(turning).run(12, spoil=uncalibrated(2)), uncalibrated(2)
    scaled = Rig(turning).run(12, spoil=lambda time, values: unit * spoil(time, values))
    assert np.array(scaled.readings) / unit == pytest.approx(np.array(plain.readings), rel=1e-5)
    assert scaled.probes == pytest.approx(plain.probes, abs=1e-5)


def test_positions_may_come_every_ten_seconds():
    corners = [GRID + step for step in (0, 3, 3 + 3j, 3j, 0, 3, 3 + 3j, 3j)]

    def legs(time):
        leg, share = divmod(max(time, 0) / 10, 1)
        return corners[int(leg)] * (1 - share) + corners[int(leg) + 1] * share

    rig = Rig(legs, 3.0, fix_every=10 * RATE, delay=3).run(65, spoil=uncalibrated(3))
    assert rig.error < 0.1 * abs(SLOPE)


def test_zeros_and_a_clipped_sensor_do_not_reach_the_readings():
    def spoil(time, values):
        values[0] *= time % 2 != 1
        values[1] = min(values[1], 301.3)
        return values

    rig = Rig(turning).run(11, spoil=spoil)
    assert all(abs(gradient - SLOPE) < 2 * error for gradient, error in rig.readings)
    assert rig.error < 0.15 * abs(SLOPE)
    assert rig.agents[0].gate.dropped == {"scalar_outlier": 5}
    assert "clipped" in rig.warning(1)


def test_a_sensor_that_is_wired_the_wrong_way_round_is_named_and_left_out():
    def spoil(time, values):
        return noisy(time, values * (1, 1, -1, 1, 1, 1))

    noisy = uncalibrated(5)
    rig = Rig(lambda time: turning(max(time - 25, 0)) + 0.5 * time, 1.0, delay=1).run(
        50, spoil=spoil
    )
    assert "scalar of /r2 runs against" in rig.warning()
    assert rig.agents[0].status(rig.now)["sensors"] == "5"
    assert rig.error < 0.1 * abs(SLOPE)


def test_a_sensor_that_passes_a_peak_first_is_not_named():
    rig = Rig(lambda time: np.array([0, 0.5j, -0.5j, 3]) + 0.5 * min(time, 16))
    rig.run(18, lambda places: -(abs(places - 7) ** 2))
    assert "runs against" not in rig.warning()


def test_a_flat_field_ends_the_probe_and_says_so():
    rig = Rig(lambda time: turning(4 * time)).run(
        40, lambda places: 0 * places.real, uncalibrated(4)
    )
    assert not any(rig.probes)
    assert "no slope" in rig.warning()


def test_a_lone_sensor_that_circles_gives_the_slope():
    assert Rig(circle).run(30).error < 0.03 * abs(SLOPE)


def test_a_stated_lag_is_allowed_for():
    assert Rig(circle, 2.0, delay=2).run(30).error < 0.05 * abs(SLOPE)
    assert Rig(circle, 2.0).run(30).error > 0.3 * abs(SLOPE)


def test_the_logarithm_flattens_an_exponential_and_zeros_are_named():
    def field(places):
        return 1e-9 * np.exp(ramp(places) - 300)

    assert Rig(circle, logarithm=True).run(30, field).error < 0.03 * abs(SLOPE)
    rig = Rig(circle, logarithm=True).run(5, lambda places: 0 * places.real)
    assert "no logarithm" in rig.warning()
    assert rig.agents[0].gate.dropped == {"scalar_not_positive": 5 * RATE}


def test_zero_counts_are_data_under_the_logarithm():
    random = np.random.default_rng(0)

    def counted(time, means):
        """Every sensor counts one or nothing, so only the zeros tell them apart."""
        return (random.random(6) < means) | (time == 0)

    rig = Rig(lambda time: GRID, logarithm=True, calibrated=True)
    rig.run(40, lambda places: 0.5 + places.real / 5, counted)
    assert rig.readings[-1].gradient == pytest.approx(math.log(2) / 5, abs=0.05)
    assert not any(agent.gate.dropped for agent in rig.agents)


def test_turns_that_were_made_while_the_sensors_preheated_do_not_end_the_probe():
    def spoil(time, values):
        return noisy(time, values) if time > 60 else 0 * values + 400

    noisy = uncalibrated(0)
    rig = Rig(lambda time: turning(8 * min(time, 58)) / 2).run(70, spoil=spoil)
    assert all(rig.probes)
    assert "offsets until the robots move" in rig.warning()


def alone(path, **parameters):
    """With no robot node. Gives the agent, and its readings turned from the body's frame."""
    agent, found = GradientAgent(SlopeParameters(**parameters), "/r0", 1), []
    for now in np.arange(0, 30, 0.1).tolist():
        pose = path(now)
        arm = complex(*agent.parameters.mount) * cmath.rect(1, pose.yaw)
        agent.sense_scalar(now, float(ramp(complex(pose.x, pose.y) + arm)))
        agent.sense_odometry(now, pose)
        sample, reading, probe = agent.tick(now)
        assert not sample
        assert not probe
        found += [reading.gradient * cmath.rect(1, pose.yaw)] if reading else []
    return agent, found


def test_a_sensor_on_an_arm_measures_by_spinning():
    _, found = alone(lambda time: Pose(0, 0, 0, time / 2), mount=(0.25, 0))
    assert found[-1] == pytest.approx(SLOPE, abs=0.1)


@pytest.mark.parametrize(
    "path",
    [
        lambda time: Pose(time / 3, time / 10, 0, 0),
        lambda time: Pose(time % 10 / 5, 2.0 * (time // 10), 0, 0),
    ],
    ids=["straight", "odometry jumps"],
)
def test_a_path_with_no_width_gives_nothing_and_says_why(path):
    agent, found = alone(path)
    assert not found
    assert "too straight" in agent.status(30)["warning"]


def test_bad_input_is_counted():
    agent = GradientAgent(SlopeParameters(), "/r0", 1)
    assert agent.status(0)["warning"] == "no odometry"
    agent.sense_scalar(0, math.nan)
    agent.sense_odometry(0, Pose(math.inf, 0, 0, 0))
    agent.sense_whereabouts(0, Whereabouts(Pose(0, 0, 0, 0), 0, ("/r1",)))
    good = Sample(0, 1, 1, 1, 0, 0j, 0j, 0j, 0j)
    for sample in (good._replace(value=math.nan), good._replace(deviation=-1)):
        body = messages.encode_samples([("/r1", sample)])
        agent.hear_sample(0, "/r1", Sender("/r1", "swarm", 1).pack(Kind.SAMPLE, body))
    agent.hear_whereabouts(0, Sender("/r0", "swarm", 1).pack(Kind.WHEREABOUTS, b"short"))
    assert agent.gate.dropped == {"bad_scalar": 1, "bad_pose": 1, "bad_number": 2, "undecodable": 1}
    assert "no scalar of type float64" in agent.status(1)["warning"]


def test_no_sample_that_decodes_can_end_the_agent_or_spoil_it_for_good():
    random, sender = np.random.default_rng(0), Sender("/r5", "swarm", 9)
    rig = Rig(turning)

    def spoil(time, values):
        if time < 30:
            numbers = random.choice([-1, 0, 1], 11) * 10.0 ** random.uniform(-300, 10, 11)
            numbers = np.where(random.random(11) < 0.5, numbers, 10 ** random.uniform(-3, 10, 11))
            points = numbers[3::2] + 1j * numbers[4::2]
            body = messages.encode_samples(
                [("/r5", Sample(0, int(RATE * time), numbers[0], *abs(numbers[1:3]), *points))]
            )
            rig.agents[0].hear_sample(time, "/r5", sender.pack(Kind.SAMPLE, body))
        return values

    rig.run(80, spoil=spoil)
    assert np.isfinite(rig.readings).all()
    assert rig.error < 0.1 * abs(SLOPE)
