import dataclasses

import numpy as np
import pytest
from records import eventful_record, line_frame, record_of

from coop_direction.report import charts, events, headline
from coop_direction.report.series import Series
from coop_direction.sim.trials import simulate
from coop_direction.world.roster import Roster
from coop_direction.world.scenario_file import load_scenario


def test_each_event_has_its_time_its_robots_and_its_place():
    series = Series(eventful_record())
    found, unlisted = events.find_events(series)
    assert [(event.time, event.kind, event.robots) for event in found] == [
        (1, "injected", (0,)),
        (2, "turn", ()),
        (3, "faulty", (0,)),
        (4, "split", (3,)),
        (5, "joined", ()),
        (6, "stopped", (1,)),
        (7.5, "death", (3,)),
        (9, "arrival", ()),
    ]
    assert unlisted == 0
    assert found[3].text == "The swarm splits into 2 parts, with robot dora cut off"
    assert [events.place_of(found[at], series) for at in (1, 5)] == [(1.5, 2), (1, 6)]


def test_a_state_that_flickers_is_not_news_each_time_and_the_list_has_an_end():
    def stops(robots, doubts):
        frames = [
            line_frame(
                t,
                robots,
                states=tuple(
                    "position_in_doubt" if doubts(t, n) else "following" for n in range(robots)
                ),
            )
            for t in range(101)
        ]
        return events.find_events(Series(record_of(frames)))

    assert [e.time for e in stops(2, lambda t, n: n == 0 and t % 2 and t < 20)[0]] == [1, 13]
    found, unlisted = stops(50, lambda t, n: t == n)
    assert (len(found), unlisted) == (30, 20)


def test_a_robot_that_only_hesitates_has_not_stopped():
    def state(tick):
        return "no_signal" if tick < 8 or tick > 80 else "blocked" if tick % 30 < 5 else "following"

    frames = [line_frame(tick / 10, 1, states=(state(tick),)) for tick in range(101)]
    assert [event.time for event in events.find_events(Series(record_of(frames)))[0]] == [8.1]


def test_the_distance_is_from_the_living_sensors_centroid():
    record = dataclasses.replace(eventful_record(), sensors=(1, 3))
    np.testing.assert_allclose(Series(record).source_distance[[7, 8]], np.hypot([2, 1], [3, 2]))


@pytest.mark.parametrize(
    ("summary", "sentence"),
    [
        ({}, "The swarm arrived after 9 s, and ended 0 m from the source."),
        ({"trials": 1, "arrival_time": 8.5}, "The swarm arrived after 8.5 s, and"),
        ({"trials": 9, "arrival_time": 2.0}, "In the last trial the swarm arrived after 9 s"),
    ],
)
def test_the_verdict_says_when_the_shown_trial_arrived(summary, sentence):
    record = dataclasses.replace(eventful_record(), summary=summary)
    assert headline.verdict(Series(record)).startswith(sentence)


@pytest.mark.parametrize(
    ("end", "sentence"), [(10, "9 s, strayed to 4 m, and ended 0 m"), (5, "9 s, but ended 5 m")]
)
def test_the_verdict_does_not_hide_that_the_swarm_left_again(end, sentence):
    record = eventful_record()
    later = [dataclasses.replace(record.frames[at], time=11.0 + n) for n, at in enumerate((6, end))]
    record = dataclasses.replace(record, frames=(*record.frames, *later))
    assert sentence in headline.verdict(Series(record))


def test_the_verdict_of_a_swarm_that_falls_short_says_how_far():
    record = eventful_record()
    verdict = headline.verdict(Series(dataclasses.replace(record, frames=record.frames[:4])))
    assert verdict == "The swarm did not arrive. It ended 7 m from the source."


def test_while_the_swarm_is_split_the_true_connectivity_is_zero_and_a_parts_is_named_so():
    lines = {
        line.label: line.values
        for line in charts.connectivity_chart(Series(eventful_record())).lines
    }
    np.testing.assert_allclose(lines["true, whole swarm"][3:6], [1, 0, 1])
    np.testing.assert_allclose(lines["true, own part, median"][3:6], [np.nan, 1, np.nan])


@pytest.mark.parametrize("engine", ["agents", "batch"])
def test_a_reversed_sensor_is_named_in_the_frames_after_it_goes_wrong(engine):
    options = {"robots": 5, "still": True, "sensors": [0, 1, 2, 3], "measure_prob": 1, "noise": 0.1}
    faults = [{"sensor": 2, "kind": "reversed", "start": 3}]
    roster, frames = Roster(load_scenario(None, {**options, "duration": 15, "faults": faults})), []
    simulate(roster, frames.append, engine=engine)
    (named,) = events.find_events(Series(record_of(frames)))[0]
    assert (named.kind, named.robots) == ("faulty", (2,))
    assert named.time > 3
