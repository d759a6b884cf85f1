import contextlib
import json
import os
import select
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from coop_direction.cli.main import main
from coop_direction.errors import RunError
from coop_direction.runner.isolation import profile_environment
from coop_direction.runner.netsim.hosts import network
from coop_direction.runner.wifi import wifi_profile

COUNT = """
import socket
with socket.socket(type=socket.SOCK_DGRAM) as port:
    port.bind(("", 9000))
    print(flush=True)
    input()
    port.settimeout(0.3)
    count = 0
    try:
        while port.recv(9):
            count += 1
    except TimeoutError:
        print(count)
"""
SEND = """
import socket, sys, time
for _ in range(200):
    socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", (sys.argv[1], 9000))
    time.sleep(0.001)
"""
LARGE_MESSAGES = """
import sys, rclpy
from rclpy.qos import qos_profile_sensor_data as qos
from std_msgs.msg import String
rclpy.init()
node = rclpy.create_node(sys.argv[1])
publisher = node.create_publisher(String, sys.argv[1], qos)
node.create_timer(0.1, lambda: publisher.publish(String(data="x" * 5000)))
node.create_subscription(String, sys.argv[2], lambda got: print(len(got.data), flush=True), qos)
rclpy.spin(node)
"""


@pytest.fixture
def hosts():
    try:
        with network(3) as made:
            yield made
    except RunError as error:
        pytest.skip(f"needs program: {error}")


def arriving(hosts, sender, receiver):
    command = [*hosts.on(receiver), sys.executable, "-c", COUNT]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as counter:
        counter.stdout.readline()
        send = [*hosts.on(sender), sys.executable, "-c", SEND, hosts.addresses[receiver]]
        subprocess.run(send, check=True)
        return int(counter.communicate(b"\n")[0])


def test_every_host_s_link_runs_before_anything_starts_on_it(hosts):
    for host in range(3):
        links = subprocess.check_output([*hosts.on(host), "ip", "-json", "link", "show", "wlan0"])
        assert json.loads(links)[0]["operstate"] == "UP"


def test_the_router_loses_its_share_of_packets_and_all_that_cross_a_split(hosts):
    hosts.shape(0.3, apart=[2])
    assert 105 < arriving(hosts, 0, 1) < 175  # over five standard deviations about 140
    assert arriving(hosts, 0, 2) == arriving(hosts, 2, 1) == 0


@pytest.mark.ros
@pytest.mark.usefixtures("hosts")
def test_robots_on_lossy_hosts_recover_from_a_split_a_death_and_a_restart(capsys):
    assert main(["netsim", "--robots", "4", "--split", "6", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["sizes_while_split"] == [2, 2, 2, 2]
    assert list(result["recovery_seconds"]) == ["start", "heal", "kill", "restart"]


def test_a_host_that_is_not_an_address_is_refused(capsys):
    assert main(["wifi", "192.0.2.1", "<robot>"]) == 2
    assert "must be an IPv4 address" in capsys.readouterr().err


@pytest.mark.parametrize(("distro", "capped"), [("jazzy", 1), ("Humble", 0)])
def test_the_profile_caps_only_what_is_sent_and_on_humble_no_handshake(capsys, distro, capped):
    assert main(["wifi", "192.0.2.1", "--distro", distro]) == 0
    profile = ElementTree.fromstring(capsys.readouterr().out)
    assert not profile.findall(".//{*}maxMessageSize")
    assert [cap.text for cap in profile.findall(".//{*}property/{*}value")] == ["1400"] * capped


@pytest.mark.ros
def test_the_profile_swaps_large_messages_with_a_stock_driver(hosts, tmp_path):
    (tmp_path / "wifi.xml").write_text(wifi_profile(hosts.addresses, "jazzy"))
    ours = {**os.environ, **profile_environment(tmp_path / "wifi.xml"), "ROS_DOMAIN_ID": "0"}
    stock = {key: value for key, value in ours.items() if "PROFILES_FILE" not in key}
    with contextlib.ExitStack() as stack:
        nodes = []
        for host, (names, environment) in enumerate([("ab", ours), ("ba", stock)]):
            command = [*hosts.on(host), sys.executable, "-c", LARGE_MESSAGES, *names]
            node = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE)
            nodes.append(stack.enter_context(node))
            stack.callback(node.kill)
        for node in nodes:
            assert select.select([node.stdout], [], [], 60)[0]
            assert node.stdout.readline() == b"5000\n"
    counters = subprocess.check_output([*hosts.on(0), "cat", "/proc/net/snmp"], text=True)
    names, values = map(str.split, counters.splitlines()[:2])
    assert int(values[names.index("FragCreates")]) == 0
