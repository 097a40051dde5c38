# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Picks a machine's real addresses out of all that its guest system reports.

A guest also reports loopback, the bridges of its containers and its tunnels. Those lead nowhere, or to another machine:
172.17.0.1 is the controller itself if that runs Docker too.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from .facts import addresses_at
from .table import Derived, Paths

# The patterns for the names of interfaces. Those of Windows have spaces.
_INTERNAL = r"""(?xi)
      lo\d*(:|$) | loopback | dummy | docker | podman | br-(?!ex|lan|wan|mgmt) | (vir|lx[cd]|incus|fw|mpqemu)br
    | veth(?!ernet) | vnet | tap | cni | cbr | flannel | cali | cilium | lxc | weave | datapath | kube | nodelocaldns
    | tunl | vxlan | genev | antrea | ovn | ovs | nerdctl | hassio | vboxnet | vmnet
    | vethernet\ \((nat|wsl|default\ switch|docker)
"""
_TUNNEL = r"(?i)tailscale|wg|wireguard|u?tun|zt|zerotier|nebula|wt\d|netbird|netmaker|ppp|ipsec|vti|.*(vpn|warp)"
_BRIDGE = r"(?i)br|vmbr|xenbr|vethernet"

# Where addresses come without their interfaces, only the defaults of well-known software give them away.
_DOCKER_BRIDGE = "172.17.0.1"
_NEVER_REAL = rf"127\.|::1$|{re.escape(_DOCKER_BRIDGE)}$"
_GATEWAY = r"(172\.(1[89]|2\d|3[01])\.0|192\.168\.122|10\.88\.0|10\.0\.3)\.1$|10\.(42|244)\.\d+\.[01]$"
_TAILSCALE = r"100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7])\.|fd7a:115c:a1e0:"


class Interface(NamedTuple):
    """One network interface inside a guest."""

    name: str
    addresses: list[str]
    is_device: bool = False
    """Whether its name or MAC address is that of a network device which the hypervisor gave the machine."""


def real_addresses(interfaces: Iterable[Interface], configured: Collection[str] = ()) -> list[str]:
    """Return the addresses at which a guest can be reached, best first.

    `configured` are the static addresses that Terraform gave it. A tunnel counts only when there is nothing else.
    """
    direct: list[tuple[tuple[bool, ...], str]] = []
    tunnelled: list[str] = []
    for name, addresses, is_device in interfaces:
        usable = [address for address in addresses if not re.match(_NEVER_REAL, address)]
        if not is_device and re.match(_INTERNAL, name):
            continue
        if not is_device and re.match(_TUNNEL, name):
            tunnelled += usable
            continue
        for address in usable:
            doubts = (address not in configured, not is_device, is_gateway(address), bool(re.match(_BRIDGE, name)))
            direct.append((doubts, address))
    direct.sort(key=lambda candidate: candidate[0])
    return [*(address for _, address in direct), *configured] or tunnelled


def reported(paths: Paths, *, configured: Paths = None) -> Derived:
    """Describe addresses that a guest reports without their interfaces. Those that look virtual go last."""

    def best_first(attributes: Mapping[str, Any]) -> list[str]:
        static = addresses_at(attributes, configured)
        every = addresses_at(attributes, paths)
        seen = [address for address in every if not re.match(_NEVER_REAL, address)]
        if _DOCKER_BRIDGE in every:
            # On a guest that runs Docker, 172.18.0.1 and the like are the bridges of its other networks.
            seen = [address for address in seen if not (address.startswith("172.") and is_gateway(address))]
        return sorted([*seen, *static], key=lambda address: _doubts(address, static, seen))

    return Derived("", best_first)


def unless_internal(address: object) -> object:
    """Return an address that a provider chose, or None if it is loopback, or looks like a bridge's or a tunnel's."""
    text = str(address)
    return None if re.match(_NEVER_REAL, text) or is_gateway(text) or re.match(_TAILSCALE, text) else address


def _doubts(address: str, static: list[str], seen: list[str]) -> tuple[bool, ...]:
    """Return a sort key. A static address that the guest does not confirm may never have been applied."""
    if address in static:
        return False, False, address not in seen, False
    return is_gateway(address), bool(re.match(_TAILSCALE, address)), False, True


def is_gateway(address: str) -> bool:
    """Say whether Docker, Podman, libvirt, LXC or a Kubernetes network gives its bridge this address by default."""
    return bool(re.match(_GATEWAY, address))
