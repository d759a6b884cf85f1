"""The Wi-Fi profile on a busy host, over loopback."""

import contextlib
import os
import socket
import subprocess
import sys

import pytest

from coop_direction.runner.isolation import private_domain, profile_environment
from coop_direction.runner.wifi import wifi_profile

FINDS_THE_OTHER = """
import sys, time, rclpy
rclpy.init()
node = rclpy.create_node(sys.argv[1])
end = time.monotonic() + 20
while sys.argv[2] not in node.get_node_names() and time.monotonic() < end:
    time.sleep(0.05)
print(sys.argv[2] in node.get_node_names(), flush=True)
sys.stdin.read()
"""


@pytest.mark.ros
def test_the_last_two_of_64_processes_on_a_host_find_each_other(tmp_path):
    (tmp_path / "wifi.xml").write_text(wifi_profile([]))
    with private_domain() as private, contextlib.ExitStack() as stack:
        environment = {**os.environ, **private, **profile_environment(tmp_path / "wifi.xml")}
        # A process takes the first free pair of RTPS ports, so holding 62 pairs stands for 62.
        first = 7410 + 250 * int(private["ROS_DOMAIN_ID"])
        for port in range(first, first + 2 * 62):
            stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind(("127.0.0.1", port))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        commands = ([sys.executable, "-c", FINDS_THE_OTHER, *names] for names in ("ab", "ba"))
        nodes = [
            stack.enter_context(subprocess.Popen(command, env=environment, **pipes))
            for command in commands
        ]
        assert [node.stdout.readline() for node in nodes] == [b"True\n"] * 2
