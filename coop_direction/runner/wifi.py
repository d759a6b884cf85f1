"""A Fast DDS profile for robots on Wi-Fi. This module does not import ROS."""

import ipaddress
import os
import textwrap
from collections.abc import Iterable
from pathlib import Path

from coop_direction.errors import InputError

# The transport's `maxMessageSize` would also refuse a stock driver's larger datagrams.
_CAP = """\
<!-- Send one packet a datagram: losing an IP fragment would lose the rest with it. -->
<propertiesPolicy><properties><property>
  <name>fastdds.max_message_size</name><value>1400</value>
</property></properties></propertiesPolicy>"""


def wifi_profile(addresses: Iterable[str], distro: str = "") -> str:
    """The XML, for hosts at these IPv4 addresses that run `distro`, by default the sourced ROS."""
    try:
        hosts = [ipaddress.IPv4Address(address) for address in ("127.0.0.1", *addresses)]
    except ValueError as error:
        raise InputError(f"each host must be an IPv4 address: {error}") from None
    peers = "\n".join(
        f"          <locator><udpv4><address>{host}</address></udpv4></locator>"
        for host in dict.fromkeys(hosts)
    )
    # Until well into 2.14, Fast DDS sizes the security handshake by the cap, and no nodes match.
    old = (distro or os.environ.get("ROS_DISTRO")) in ("humble", "iron")
    template = Path(__file__).with_name("wifi.xml").read_text(encoding="utf-8")
    return template.format(peers=peers, cap="" if old else textwrap.indent(_CAP, " " * 6))
