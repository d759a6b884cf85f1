"""`coop-direction order`: tells a live swarm, or one of its robots, what to do."""

import argparse
import math
import os
import secrets
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence

from coop_direction.cli.ros import require_ros
from coop_direction.cli.words import allow_negative_numbers, printable
from coop_direction.doctor.answers import Answers
from coop_direction.doctor.roll import Roll
from coop_direction.doctor.snapshot import listed
from coop_direction.errors import InputError, RunError
from coop_direction.network.parameters import RadioParameters
from coop_direction.network.wire import MAX_MAGNITUDE, NAME
from coop_direction.orders.order import Order, Verb
from coop_direction.world.world import ASIDE

_ORDERS = """\
  go X Y        go to that place, in metres in the world's frame, and stand there
  home          go back to the start
  seek          look for the source
  next          keep this finding, and look for another source
  hold NAME     that robot stands, while the others go on
  release NAME  it rejoins them
  retire NAME   it has been taken away

NAME is a robot's namespace, as /r1 or r1, or else its id."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    allow_negative_numbers(parser)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = f"orders:\n{_ORDERS}"
    verbs = [verb.word for verb in Verb]
    parser.add_argument("order", type=str.lower, choices=verbs, metavar="ORDER", help="see below")
    parser.add_argument("words", nargs="*", metavar="X Y | NAME")
    parser.add_argument(
        "--swarm", default="swarm", metavar="NAME", help="the robots' `swarm`. Default: swarm"
    )
    parser.add_argument(
        "--timeout",
        type=float,
        default=10.0,
        metavar="S",
        help="how long to wait for every robot's answer. Default: 10",
    )


def execute(arguments: argparse.Namespace) -> int:
    if not 1 <= arguments.timeout <= 3600:
        raise InputError(f"--timeout must be from 1 to 3600, not {arguments.timeout:g}")
    swarm = RadioParameters(swarm=arguments.swarm).swarm
    verb = Verb[arguments.order.upper()]
    place, word = _read_words(verb, arguments.words)
    require_ros()
    from coop_direction.nodes.dispatch import dispatch

    order = Order(verb, 1 + secrets.randbelow(2**32 - 1), time.time_ns() // 10**6, place=place)
    print(f"Waiting up to {arguments.timeout:g} s for the robots' answers...", file=sys.stderr)
    roll, answers, name = dispatch(order, word, swarm, arguments.timeout)
    if answers is None:
        raise RunError(printable(_nobody(roll)))
    print("\n".join(map(printable, describe(roll, answers, name))))
    return 0 if answers.complete and answers.took else 1


def describe(roll: Roll, answers: Answers, name: str = "") -> Iterator[str]:
    """`name` is the robot that the order is to."""
    words = f"{answers.order.words} {name}".strip()
    if answers.took:
        yield f"{len(answers.took)} robot(s) took the order {words}: {listed(answers.took, 12)}"
        if answers.refused:
            yield f"It has yet to reach {', '.join(sorted(answers.refused))}."
    elif answers.refusal:
        yield f"The swarm refused the order {words}: {answers.refusal}"
    else:
        yield f"No robot took the order {words}."
    if answers.silent:
        yield f"No answer from {', '.join(sorted(answers.silent))}."
        if answers.took:
            yield "A robot that missed the order gets it from any neighbour that has it."
    if name and name not in roll.statuses and answers.order.verb is Verb.RETIRE:
        yield f"Nothing is heard from {name} itself. If it should still run, check the name."
    if answers.order.verb not in (Verb.HOLD, Verb.RETIRE):
        yield from _standing(roll, answers)


def _standing(roll: Roll, answers: Answers) -> Iterator[str]:
    reasons = defaultdict(list)
    for name in answers.took:
        reasons[roll.statuses[name].drive].append(name)
    for reason, names in sorted(reasons.items()):
        if reason == "not enabled":
            yield f"Standing, since not enabled: {listed(names)}. Run `coop-direction enable`."
        elif reason == "off":
            yield f"Standing, since `drive` is off: {listed(names)}."
        elif reason in ASIDE:
            yield f"Standing, since {reason}: {listed(names)}."
        elif reason not in ("driving", ""):
            yield f"Standing, with {reason}: {listed(names)}. Run `coop-direction doctor`."


def _nobody(roll: Roll) -> str:
    domain = os.environ.get("ROS_DOMAIN_ID") or 0
    text = f"no robot of the swarm {roll.swarm!r} reports in ROS domain {domain}"
    if roll.strangers:
        return f"{text}; give --swarm for one of {listed(set(roll.strangers.values()))}"
    silent = f"; no answer from {', '.join(sorted(roll.unheard))}" if roll.unheard else ""
    return f"{text}, so no order was sent{silent}; try `coop-direction doctor`"


def _read_words(verb: Verb, words: Sequence[str]) -> tuple[complex | None, str]:
    """The place, and what the robot is called."""
    wanted = ["X", "Y"] if verb is Verb.GO else ["NAME"] * verb.names_a_robot
    if len(words) != len(wanted):
        takes = " and ".join(wanted) or "nothing more"
        raise InputError(f"{verb.word} takes {takes}, but got {' '.join(words) or 'nothing':.80}")
    if verb is Verb.GO:
        return complex(*map(_coordinate, wanted, words)), ""
    word = words[0].strip() if words else ""
    if words and (not word or (word[0] == "/" and not NAME.fullmatch(word.rstrip("/") or "/"))):
        raise InputError(f"NAME must be a robot's namespace or id, not {word!r:.80}")
    return None, word


def _coordinate(axis: str, text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not abs(number) <= MAX_MAGNITUDE:
        raise InputError(f"{axis} must be a number within {MAX_MAGNITUDE:g} m, not {text!r:.80}")
    return number
