"""A robot under `use_sim_time`, whose /clock is bridged three times over."""

import itertools

from fake_base import Base, set_stamp
from rosgraph_msgs.msg import Clock


def test_a_robot_drives_and_keeps_its_rate_while_simulated_time_keeps_falling_a_little(ros):
    ros.start("robot", "/r1", drive=True, use_sim_time=True, radius=5)
    base, message = Base(ros), Clock()
    bridges = [ros.node.create_publisher(Clock, "/clock", 1) for _ in range(3)]
    steps = itertools.count()

    def bridge():
        step, which = divmod(next(steps), 3)
        set_stamp(message.clock, 100 + 0.015 * step - 0.01 * which)
        bridges[which].publish(message)

    ros.node.create_timer(0.005, bridge)
    ros.wait(lambda: base.moving() and ros.status("/r1").get("drive") == "driving", 30)
    base.messages.clear()
    before, start = ros.status("/r1"), message.clock.sec + message.clock.nanosec / 1e9
    ros.wait(lambda: message.clock.sec + message.clock.nanosec / 1e9 > start + 2)
    assert 12 <= len(base.messages) <= 23
    assert all(command.linear.x > 0 for command in base.messages)
    assert int(ros.status("/r1")["missed_ticks"]) - int(before["missed_ticks"]) < 10
