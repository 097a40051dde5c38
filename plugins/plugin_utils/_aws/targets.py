# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which load balancers a state puts a machine in. Nothing here calls AWS."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .._state.model import Resource, State

INSTANCE_TYPES = ("aws_instance", "aws_spot_instance_request")
_ATTACHMENTS = ("aws_lb_target_group_attachment", "aws_alb_target_group_attachment")
_GROUPS = ("aws_lb_target_group", "aws_alb_target_group")


class Balancer(NamedTuple):
    """A target group or a classic load balancer."""

    id: str
    """A target group's ARN, or a classic balancer's name."""
    region: str = ""
    account: str = ""
    """This and the region are empty if the state does not tell."""

    @property
    def classic(self) -> bool:
        return not self.id.startswith("arn:")

    def __str__(self) -> str:
        if self.classic:
            return f"the classic load balancer {self.id}"
        return f"the target group {self.id.partition('/')[2].partition('/')[0]}"


class Target(NamedTuple):
    """One machine's membership of one balancer."""

    balancer: Balancer
    id: str
    """An instance id or an IP address."""
    port: int | None = None
    """None for the target group's own port, and in a classic balancer."""
    zone: str | None = None
    quic_server_id: str | None = None

    def __str__(self) -> str:
        return f"{self.id}{f' port {self.port}' if self.port else ''} in {self.balancer}"


def targets_of(state: State, machine: Resource) -> list[Target]:
    """Return the memberships that the state's resources give a machine, which need not be one of them."""
    if not (instance := instance_id(machine)):
        return []
    addresses = private_addresses(state, machine)
    found = []
    for resource in state.resources:
        values = resource.attributes
        if not resource.managed:
            continue
        if resource.type in _ATTACHMENTS:
            if (member := values.get("target_id")) != instance and canonical(member) not in addresses:
                continue
            arn = values["target_group_arn"]
            target = Target(
                Balancer(arn, *_region_and_account(arn)),
                canonical(member),
                int(values.get("port") or 0) or None,
                values.get("availability_zone") or None,
                values.get("quic_server_id") or None,
            )
            if member == instance or not _in_another_network(state, machine, target):
                found.append(target)
        elif resource.type == "aws_elb_attachment" and values.get("instance") == instance:
            found.append(Target(_classic(values["elb"], machine), instance))
        elif resource.type == "aws_elb" and instance in (values.get("instances") or ()):
            found.append(Target(_classic(values.get("name") or values["id"], machine), instance))
    return list(dict.fromkeys(found))


def instance_id(machine: Resource) -> str:
    """Return the id of an EC2 instance, or empty text for any other machine."""
    name = "spot_instance_id" if machine.type == "aws_spot_instance_request" else "id"
    return str(machine.attributes.get(name) or "") if machine.type in INSTANCE_TYPES else ""


def private_addresses(state: State, machine: Resource) -> list[str]:
    """Return the machine's own addresses, the primary one first, and then those of its further interfaces."""
    values, instance = machine.attributes, instance_id(machine)
    interfaces = {item.get("network_interface_id") for item in values.get("network_interface") or ()}
    interfaces.add(values.get("primary_network_interface_id"))
    for attachment in _attributes(state, "aws_network_interface_attachment"):
        if attachment.get("instance_id") == instance:
            interfaces.add(attachment.get("network_interface_id"))
    holders = [values]
    for interface in _attributes(state, "aws_network_interface"):
        owners = {item.get("instance") or item.get("instance_id") for item in interface.get("attachment") or ()}
        if interface.get("id") in interfaces - {None} or instance in owners:
            holders.append(interface)
    found = []
    for holder in holders:
        found.append(holder.get("private_ip"))
        for name in ("secondary_private_ips", "private_ips", "ipv6_addresses"):
            found += holder.get(name) or ()
    return list(dict.fromkeys(canonical(address) for address in found if address))


def canonical(member: Any) -> str:
    """Return an address in one spelling, since IPv6 has several. An instance id stays as it is."""
    try:
        return str(ipaddress.ip_address(member))
    except ValueError:
        return str(member)


def _in_another_network(state: State, machine: Resource, target: Target) -> bool:
    """Say whether the state shows that an address is another machine's, since two VPCs can have the same range."""
    if target.zone == "all":
        return False  # The one way to register an address outside the group's VPC.
    if (region := place_of(machine)[0]) and region != target.balancer.region:
        return True
    subnet = machine.attributes.get("subnet_id")
    ours = {item.get("vpc_id") for item in _attributes(state, "aws_subnet") if item.get("id") == subnet}
    theirs = {item.get("vpc_id") for item in _attributes(state, *_GROUPS) if item.get("arn") == target.balancer.id}
    return bool(ours and theirs) and ours.isdisjoint(theirs)


def _classic(name: str, machine: Resource) -> Balancer:
    """A classic balancer takes only instances of its own region and account."""
    return Balancer(name, *place_of(machine))


def place_of(machine: Resource) -> tuple[str, str]:
    """Return the machine's region and account. Either is empty if the state does not tell."""
    values = machine.attributes
    region, account = _region_and_account(values.get("arn"))
    of_zone = re.match(r"[a-z-]+[0-9]+", values.get("availability_zone") or "")
    return region or values.get("region") or (of_zone[0] if of_zone else ""), account


def _region_and_account(arn: Any) -> tuple[str, str]:
    parts = str(arn).split(":")
    return (parts[3], parts[4]) if len(parts) > 5 else ("", "")


def _attributes(state: State, *types: str) -> Iterator[dict[str, Any]]:
    return (resource.attributes for resource in state.resources if resource.type in types)
