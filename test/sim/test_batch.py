"""The batch has its own storage for the update rules. These tests hold it to the agents."""

import numpy as np
import pytest

from coop_direction.errors import InputError
from coop_direction.learning.factory import make_rule
from coop_direction.learning.rule import Heard, Tick
from coop_direction.sim.batch import engine as batch
from coop_direction.sim.batch.engine import Batch
from coop_direction.sim.loop import Loop
from coop_direction.sim.trials import choose_engine, simulate
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario
from coop_direction.world.sensors import SensorBank
from coop_direction.world.truth import Truth

ALL_NINE = tuple("012345678")
FIELD = {"sources": [{"at": [6, 2], "width": 8, "strength": 30}]}
EVENTFUL = {
    "measure_prob": 0.7,
    "turn_at": 5,
    "turn_by": 90,
    "duration": 12,
    "faults": [{"sensor": "0", "kind": "reversed"}, {"sensor": "5", "kind": "spikes"}],
}


def roster_of(**keys):
    keys = {"robots": 9, "radius": 3, "spacing": 2.5, "still": True, "duration": 6, **keys}
    return Roster(Scenario.load({"sensors": ("0", "2", "5", "7"), **keys}))


class AdvisedLoop(Loop):
    """The real agents and radio, with the batch's learning rate in place of the eigen nodes'."""

    def _tick_eigen(self, index, output):
        return []

    def advise(self, rates):
        for index, robot in self.robots.items():
            robot.hear_learning_rate(self.world.time, rates[index])


@pytest.mark.parametrize(
    "keys",
    [
        {"link_noise": 0.1},
        {"update": "fusion", "sensor_noise": (0.1, 0.5, 1, 2)},
        {"stepsize": "power:0.25", "link_noise": 0.3, "initial": (0, 5), "target": (0,) * 5},
        {"stepsize": "power:0.6", "graph": "lollipop", "sensors": ("0",)},
        {"one_way": 0.5, "initial": (-1, 1)},
        EVENTFUL,
        {**EVENTFUL, "update": "fusion"},
        {**EVENTFUL, "sensors": ALL_NINE},
    ],
    ids=str,
)
def test_the_batch_gives_the_agents_own_numbers_at_every_tick(keys):
    roster = roster_of(**keys)
    assert batch.obstacle(roster) is None
    many, loop = Batch(roster, [3, 4, 5]), AdvisedLoop(roster, 4)
    while not loop.world.finished:
        many.step()
        loop.advise(many.learning_rates)
        loop.step()
        observed = loop.observed()
        np.testing.assert_allclose(many.estimates[1], observed.estimates, rtol=0, atol=1e-9)
        np.testing.assert_allclose(many.rule.stepsizes[:, 1], observed.stepsizes, rtol=1e-9)
        np.testing.assert_allclose(many.rule.variances[:, 1], observed.variances, rtol=1e-6)
    assert np.isfinite(many.estimates).all()


DRIVING = {
    "still": False,
    "spacing": 2.9,
    "field": FIELD,
    "robot": {"safety_filter": False, "max_speed": 1},
}
FORGETFUL = {"measure_prob": 0.01, "duration": 30, "robot": {"record_lifetime": 1}}


@pytest.mark.parametrize(
    "keys",
    [
        {**EVENTFUL, "loss": 0.7},
        {**EVENTFUL, "loss": 0.3, "update": "fusion"},
        {"loss": 0.3, "stepsize": "power:0.25"},
        {**DRIVING, "measure_prob": 1},
        {**DRIVING, "measure_prob": 1, "loss": 0.3, "sensors": ALL_NINE},
        {**FORGETFUL, "update": "fusion", "sensors": ("0", "8")},
        {**FORGETFUL, "sensors": ALL_NINE, "initial": (2, 3)},
    ],
    ids=str,
)
def test_rules_that_hear_the_batchs_messages_agree_with_it_under_loss_and_motion(keys):
    roster = roster_of(**keys)
    many, truth, bank = Batch(roster, [0]), Truth(roster.scenario), SensorBank(roster, [0])
    rules = [make_rule(roster.parameters(i), name, i) for i, name in enumerate(roster.names)]
    degrees = np.bincount(roster.links().ravel(), minlength=9).tolist()
    seeking = roster.parameters(0).seeking
    inboxes = [{} for _ in rules]
    for tick in range(roster.ticks):
        now, places = tick / 10, many.world.poses[:, :3].copy()
        taken, values = bank.read(truth.gradients(places[roster.sensors], now))
        readings = dict(zip(roster.sensors[taken[0]], values[taken][:, None], strict=True))
        sent = [
            (now - 0.1, d, r.decode(r.encode(900))) for d, r in zip(degrees, rules, strict=True)
        ]
        many.step()
        beliefs = many.rule.beliefs()
        for robot, rule in enumerate(rules):
            senders = many.radio.senders[:, robot]
            inbox = {j: old for j, old in inboxes[robot].items() if j in senders}
            inbox.update({j: sent[j] for j in senders[many.radio.delivered[:, robot, 0]]})
            inboxes[robot] = inbox
            heard = [Heard("", d, now - at, s) for at, d, s in inbox.values() if now - at < 1.05]
            degrees[robot] = len(heard)
            own = list(readings.get(robot, ()))
            told = Tick(now, heard, own, tuple(places[robot]), many.learning_rates[robot])
            belief = rule.step(told._replace(seeking=seeking))
            assert (belief is None) == (beliefs[robot] is None)
            if belief is not None:
                assert np.abs(belief.estimate - beliefs[robot].estimate).max() < 1e-9
                numbers = np.array([belief[1:-1], beliefs[robot][1:-1]], dtype=float)
                np.testing.assert_allclose(*numbers, rtol=1e-6)
                if tick % 10 == 9:
                    assert belief.faulty == beliefs[robot].faulty
    assert np.isfinite(many.estimates).all()


def test_the_engines_agree_when_the_agents_get_their_rate_from_eigen_nodes():
    roster = roster_of(duration=10, trials=2, link_noise=0.1)
    agents, vectorised = (simulate(roster, engine=engine) for engine in ("agents", "batch"))
    assert vectorised["central_rms_error"] == agents["central_rms_error"]
    assert vectorised["rms_error"] == pytest.approx(agents["rms_error"], rel=0.15)


@pytest.mark.parametrize("safety_filter", [True, False])
def test_robots_drive_to_the_same_places_in_both_engines(safety_filter):
    roster = roster_of(
        still=False, spacing=1.8, update="fusion", robot={"safety_filter": safety_filter}
    )
    paths = {"agents": [], "batch": []}
    for engine, frames in paths.items():
        simulate(roster, frames.append, engine=engine)
    assert (paths["batch"][-1].poses[:, 0] - roster.start[:, 0]).min() > 1
    np.testing.assert_allclose(paths["batch"][-1].poses, paths["agents"][-1].poses, atol=0.1)


def test_a_trial_does_not_depend_on_the_others_in_its_batch(monkeypatch):
    roster = roster_of(trials=5, loss=0.3, link_noise=0.1)
    together = [outcome.estimates for outcome in batch.run(roster, range(5))]
    monkeypatch.setattr(batch, "batch_size", lambda roster: 2)
    apart = [outcome.estimates for outcome in batch.run(roster, range(5))]
    np.testing.assert_allclose(together, apart, rtol=0, atol=1e-12)


def test_the_learning_rate_is_that_of_each_part():
    line = Batch(
        roster_of(robots=40, graph="line", sensors=("0",), measure_prob=1, link_noise=1), [0]
    )
    line.step()
    np.testing.assert_allclose(line.learning_rates, 7.709637593e-4, rtol=1e-8)
    apart = Batch(roster_of(spacing=10, link_noise=1), [0])
    apart.step()
    assert apart.learning_rates.tolist() == [0.2, 0, 0.2, 0, 0, 0.2, 0, 0.2, 0]


def test_what_the_batch_cannot_do_goes_to_the_agents():
    assert choose_engine(roster_of(trials=2)) == "batch"
    assert choose_engine(roster_of()) == "agents"
    assert choose_engine(roster_of(robots=900, still=False)) == "batch"
    dying = roster_of(trials=2, deaths=[{"robot": "1", "at": 1}])
    assert choose_engine(dying) == "agents"
    with pytest.raises(InputError, match="deaths"):
        choose_engine(dying, "batch")
