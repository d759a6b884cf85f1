from types import SimpleNamespace

from coop_direction.network.pose import Pose
from coop_direction.robot.status import Counters, Status, read, title, write


def entry(values, name=None, level=0, message="ok"):
    pairs = [SimpleNamespace(key=key, value=value) for key, value in values.items()]
    name = name or title("robot", "/r1")
    return SimpleNamespace(name=name, level=level, message=message, values=pairs)


def test_a_status_is_read_as_it_was_written():
    status = Status("s", "fusion", 3, 2.5, ("/a", "/b"), True, 7, True, Pose(1, 2, 0, -0.5), 0.25)
    status = status._replace(stepsize=0.125, settled=False, boot=2**32 - 1, warning="too close")
    counters = Counters(0, 1, 2, 3, 4)
    values = {**write(status._replace(details={"sensors": "2"})), **write(counters)}
    assert values["position"] == "1.0000 2.0000 0.0000 -0.5000"
    assert (values["neighbors"], values["informed"], values["sensors"]) == ("/a /b", "true", "2")
    sent = entry(values, level=b"\1", message=values.pop("warning"))
    assert list(read([entry({}, "battery"), sent])) == [("robot", "/r1", status, counters)]


def test_a_value_that_does_not_parse_spoils_no_other():
    values = {"radius": "nan", "position": "1 2", "readings": "1e999", "ticks": "x", "swarm": "s"}
    ((_, _, status, counters),) = read([entry(values)])
    assert (status, counters) == (Status(swarm="s"), Counters())
