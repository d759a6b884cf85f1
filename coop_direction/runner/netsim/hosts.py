"""Hosts in network namespaces, joined through a router that loses packets on demand.

The namespaces have no names and no route out. Each lasts while a process in it does, so
nothing is left behind even if we are killed.
"""

import contextlib
import shutil
import subprocess
import time
from collections.abc import Collection, Iterator

from coop_direction.errors import RunError

_ROUTER = "192.0.2.254"


class Network:
    def __init__(self, router: int, hosts: list[int]) -> None:
        self._router, self._hosts = router, hosts
        self.addresses = [f"192.0.2.{number + 1}" for number in range(len(hosts))]
        _run(router, ["tee", "/proc/sys/net/ipv4/ip_forward"], "1")
        for number, (host, address) in enumerate(zip(hosts, self.addresses, strict=True)):
            port = f"port{number}"
            _ip(
                router,
                f"link add {port} type veth peer name wlan0 netns {host}",
                f"addr add {_ROUTER} peer {address} dev {port}",
                f"link set {port} up",
            )
            _ip(
                host,
                "link set lo up",
                f"addr add {address} peer {_ROUTER} dev wlan0",
                "link set wlan0 up",
                f"route add 192.0.2.0/24 via {_ROUTER}",
            )
        for host in hosts:
            _await_carrier(host)

    def on(self, host: int) -> list[str]:
        """The prefix that runs a command on a host."""
        return _enter(self._hosts[host])

    def shape(self, loss: float, apart: Collection[int] = ()) -> None:
        """Lose this share of all packets, and every one between `apart` and the other hosts."""
        rules = [f"numgen random mod 1000 < {round(1000 * loss)} drop"] if loss else []
        if apart:
            side = "{" + ", ".join(self.addresses[host] for host in apart) + "}"
            rules += [f"ip saddr {side} ip daddr != {side} drop"]
            rules += [f"ip daddr {side} ip saddr != {side} drop"]
        chain = "\n".join(["type filter hook forward priority 0", *rules])
        script = f"flush ruleset\ntable ip radio {{\nchain air {{\n{chain}\n}}\n}}\n"
        _run(self._router, ["nft", "-f", "-"], script)


def missing_programs() -> list[str]:
    return [name for name in ("unshare", "nsenter", "ip", "nft") if not shutil.which(name)]


@contextlib.contextmanager
def network(hosts: int) -> Iterator[Network]:
    if missing := missing_programs():
        raise RunError(f"{', '.join(missing)} not found: install util-linux, iproute2 and nftables")
    with contextlib.ExitStack() as stack:
        router, *others = (stack.enter_context(_namespace()) for _ in range(hosts + 1))
        yield Network(router, others)


@contextlib.contextmanager
def _namespace() -> Iterator[int]:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        ["unshare", "--net", "sh", "-c", "echo inside; exec cat"],
        stdin=pipe,
        stdout=pipe,
        start_new_session=True,
    ) as holder:
        # Until it has answered, entering its namespace would be entering the machine's own.
        if holder.stdout is None or holder.stdout.readline() != b"inside\n":
            raise RunError("cannot make a network namespace: run as root, or under `unshare -r`")
        yield holder.pid


def _await_carrier(pid: int) -> None:
    """A link takes up to a second to run, and DDS never uses one that was down when it started."""
    deadline = time.monotonic() + 10
    while b"state UP" not in subprocess.check_output([*_enter(pid), "ip", "link", "show", "wlan0"]):
        if time.monotonic() > deadline:
            raise RunError("a link between network namespaces did not come up")
        time.sleep(0.05)


def _enter(pid: int) -> list[str]:
    return ["nsenter", f"--net=/proc/{pid}/ns/net"]


def _ip(pid: int, *commands: str) -> None:
    _run(pid, ["ip", "-batch", "-"], "\n".join(commands) + "\n")


def _run(pid: int, command: list[str], text: str) -> None:
    done = subprocess.run([*_enter(pid), *command], input=text, text=True, capture_output=True)
    if done.returncode:
        raise RunError(f"{command[0]} failed in a namespace: {done.stderr.strip()}")
