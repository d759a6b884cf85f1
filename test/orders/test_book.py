import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coop_direction.network.wire import WireError
from coop_direction.orders import messages
from coop_direction.orders.book import MAX_FINDINGS, Book
from coop_direction.orders.order import Order, Verb

SEEDED = settings(derandomize=True, max_examples=60, deadline=None, database=None)
ORDERS = st.lists(
    st.tuples(st.sampled_from(Verb), st.integers(0, 5), st.integers(1, 3), st.integers(0, 9)),
    max_size=12,
).map(
    lambda drawn: [
        Order(verb, number, serial, robot * verb.names_a_robot, complex(x, -1))
        for number, (verb, serial, robot, x) in enumerate(drawn, 1)
    ]
)


def book_of(orders):
    book = Book()
    book.merge(orders)
    return book


def entries(book):
    return book.swarm, book.named, book.kept


@SEEDED
@given(ORDERS, st.randoms(use_true_random=False))
def test_books_agree_whatever_the_sequence_and_however_often_an_order_comes(orders, random):
    assert entries(book_of(random.sample(orders * 2, 2 * len(orders)))) == entries(book_of(orders))


@SEEDED
@given(ORDERS)
def test_a_restarted_robot_learns_the_whole_book_from_a_neighbours_messages(orders):
    full, empty = book_of(orders), Book()
    for _ in range(len(orders) + 2):
        empty.merge(messages.decode(messages.encode(full.to_send())))
    assert entries(empty) == entries(full)


def test_an_order_from_an_operator_whose_clock_is_behind_still_stands_everywhere():
    first, second = (book_of([Order(Verb.HOME, 1, serial=9000)]) for _ in range(2))
    first.issue(Order(Verb.SEEK, 2, serial=5))
    second.merge(first.to_send())
    assert first.swarm.verb is second.swarm.verb is Verb.SEEK


def test_a_robot_that_missed_an_order_knows_it_for_old_once_it_has_the_next():
    first = Book()
    first.issue(Order(Verb.GO, 1, place=3j))
    first.issue(Order(Verb.HOME, 2))
    assert {1, 2} == set(book_of(first.to_send()).taken)


def test_a_book_keeps_only_so_many_findings():
    book = book_of(Order(Verb.NEXT, n, n, place=1j * n) for n in range(1, 99))
    assert len(book.kept) == MAX_FINDINGS


@pytest.mark.parametrize(
    "order",
    [
        Order(Verb.GO, 1),
        Order(Verb.GO, 1, place=complex("nan")),
        Order(Verb.NEXT, 1, place=0j, radius=-1),
        Order(Verb.SEEK, 1, serial=2**64 - 1),
        Order(9, 1),
    ],
)
def test_an_absurd_order_is_dropped(order):
    with pytest.raises(WireError, match="bad_number"):
        messages.decode(messages.encode([order]))


@SEEDED
@given(st.binary(min_size=40, max_size=90))
def test_any_bytes_are_dropped_or_give_orders_that_can_be_passed_on(body):
    with contextlib.suppress(WireError):
        orders = messages.decode(body)
        assert messages.decode(messages.encode(orders)) == orders
