"""`coop-direction wifi`: prints the discovery profile that `netsim` tests."""

import argparse

from coop_direction.runner.wifi import wifi_profile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "hosts", nargs="+", metavar="ADDRESS", help="the IPv4 of each robot, base and laptop"
    )
    parser.add_argument(
        "--distro",
        type=str.lower,
        default="",
        help="the oldest ROS version among them. Default: $ROS_DISTRO, or jazzy",
    )


def execute(arguments: argparse.Namespace) -> int:
    print(wifi_profile(arguments.hosts, arguments.distro), end="")
    return 0
