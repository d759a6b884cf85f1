"""What `order` makes of the robots' reports: whom it means, whom it waits for, what it prints."""

import pytest

from coop_direction.cli.main import main
from coop_direction.cli.order import describe
from coop_direction.doctor.answers import Answers
from coop_direction.doctor.roll import Roll
from coop_direction.errors import InputError
from coop_direction.network.names import name_id
from coop_direction.network.pose import Pose
from coop_direction.orders.order import Order, Verb, label_of
from coop_direction.robot.status import Counters, Entry, Status

HOME = Order(Verb.HOME, 0xBEEF)
IDLE = Status(swarm="swarm", drive="driving")
TOOK = IDLE._replace(orders_taken=("00000001", HOME.label))
REFUSED = IDLE._replace(order_refused=HOME.label, refusal="it is too far")


def roll_of(**statuses):
    roll = Roll("swarm")
    roll.hear(Entry("robot", f"/{name}", status, Counters()) for name, status in statuses.items())
    return roll


def judged(roll, order=HOME, name=""):
    answers = Answers(roll.addressed(order, name) if name else order)
    answers.note(roll.statuses, roll.unheard)
    return answers.complete, "\n".join(describe(roll, answers, name))


def test_every_robot_that_is_known_and_gave_no_answer_is_named():
    other = IDLE._replace(swarm="other")
    roll = roll_of(a=TOOK._replace(neighbors=("/far",)), b=IDLE, stranger=other)
    roll.running = {"/a", "/hung", "/stranger"}
    complete, said = judged(roll)
    assert not complete
    assert "1 robot(s) took the order home: /a\nNo answer from /b, /far, /hung." in said


def test_a_refusal_is_told_only_if_no_robot_took_the_order():
    said = "The swarm refused the order home: it is too far"
    assert judged(roll_of(a=REFUSED, b=REFUSED)) == (True, said)
    said = "1 robot(s) took the order home: /b\nIt has yet to reach /a."
    assert judged(roll_of(a=REFUSED, b=TOOK)) == (False, said)


def test_an_answer_counts_after_newer_orders_have_pushed_it_out_of_the_report():
    answers = Answers(HOME)
    answers.note({"/a": TOOK, "/b": REFUSED})
    answers.note({"/a": IDLE, "/b": TOOK})
    assert (answers.complete, answers.took) == (True, {"/a", "/b"})


def test_a_retired_robot_need_not_answer_unless_it_is_released():
    roll = roll_of(a=TOOK._replace(retired=(label_of(name_id("/b")),)), b=IDLE)
    assert judged(roll)[0]
    assert not judged(roll, HOME._replace(verb=Verb.RELEASE), "/b")[0]
    retire = HOME._replace(verb=Verb.RETIRE)
    assert judged(roll_of(a=TOOK, b=IDLE), retire, "/b")[0]
    assert not judged(roll_of(b=IDLE), retire, "/b")[0]


def test_a_swarm_that_took_the_order_but_may_not_move_is_told_so():
    complete, said = judged(roll_of(a=TOOK._replace(drive="not enabled"), b=TOOK))
    assert complete
    assert said.endswith("Standing, since not enabled: /a. Run `coop-direction enable`.")
    assert judged(roll_of(a=TOOK._replace(drive="held")))[1].endswith("since held: /a.")


def test_a_robot_is_known_by_its_name_or_an_id_that_only_it_can_have():
    roll = roll_of(r1=IDLE, rr1=IDLE, r007=IDLE, ra_b=IDLE, ra_b_4=IDLE)
    meant = [roll.resolve(Verb.HOLD, word) for word in ("/r1", "r1", "1", "007")]
    assert meant == ["/r1", "/r1", "/r1", "/r007"]
    with pytest.raises(InputError, match="'a-b' may mean /ra_b, /ra_b_4"):
        roll.resolve(Verb.HOLD, "a-b")
    with pytest.raises(InputError, match="no robot is called '7'; the robots are /r007, /r1"):
        roll.resolve(Verb.RELEASE, "7")
    assert {roll.resolve(Verb.RETIRE, word) for word in ("/r7", "r7", "7")} == {"/r7"}


def test_a_release_points_to_the_nearest_robot_that_is_still_with_the_swarm():
    def at(x, state="following"):
        return IDLE._replace(position=Pose(x, 0, 0, 0), state=state)

    roll = roll_of(a=at(0, "held"), b=at(1, "held"), c=at(2, "retired"), d=at(9), e=at(8))
    order = roll.addressed(Order(Verb.RELEASE, 1), "/a")
    assert (order.robot, order.place) == (name_id("/a"), 8)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("go -1e3", "go takes X and Y, but got -1e3"),
        ("go 1 nan", "Y must be a number within 1e+09 m, not 'nan'"),
        ("go east 1", "X must be a number"),
        ("home r1", "home takes nothing more, but got r1"),
        ("hold", "hold takes NAME, but got nothing"),
        ("retire /1", "NAME must be a robot's namespace or id, not '/1'"),
        ("home --timeout 0", "--timeout must be from 1 to 3600"),
        ("home --swarm a/b", "swarm must be 1 to 64 letters"),
    ],
)
def test_a_malformed_order_is_refused_before_anything_is_sent(capsys, words, said):
    assert main(["order", *words.split()]) == 2
    assert said in capsys.readouterr().err
