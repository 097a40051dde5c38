# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the resources that stand for machines which the tables cannot list, so that none is missed silently."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .._common.errors import listing
from .._state.model import Resource, State
from .find import Machine
from .joins import comparable
from .table import Table, table_key, values

# Each of these patterns is matched against a whole resource type.
_GROUP = r"""(?x) \w+ _
    (?: scale_set | (?:auto_?)?scaling_(?:instance_)?group | instance_group_manager | instance_pool
      | node_?(?:pool|group) | spot_fleet_request | ec2_fleet | droplet_autoscale | is_instance_group | as_group
      | elastigroup_[a-z]+ | auto_provisioning_group | ecs_instance_set
    ) (?:_v\d)?
"""
_SURELY_A_MACHINE = r"""(?x) \w+ _
    (?: virtual_?machine | vm\d? | vm_(?:clone|deploy|qemu) | compute_instance | bare_?metal(?:_server)? ) (?:_v\d)?
"""
_PERHAPS_A_MACHINE = r"\w+_(?:server|instance|machine|vps|guest)(?:_v\d)?"
# These are settings for another machine, or services to which nobody logs in.
_NO_MACHINE = r"""(?x) (?:\w+_)?
    (?: db|rds|dds|database|\w*sql|postgres|mariadb|mongodb|redis|kvstore|\w*cache|memorystore|kafka|\w*mq|elasticsearch
      | filestore|spanner|bigtable|alloydb|rdb|dns|vpn|lb|slb|loadbalancer|backend|virtual(?=_server)|route|radius|ntp
      | backup|recovery|assignment|association|attachment|policy|permission|registration
    ) _\w+
"""
# The largest providers have dozens of managed services that are called instances or servers and have an address.
_WELL_KNOWN = ("aws_", "azurerm_", "google_")
_ADDRESS_NAME = r"(?:^|_|primary)(?:ips?|ipv[46])(?:_|$|address)"

_ANY_TYPE = "describe the type in machine_types, or list them with hosts_from_outputs"
_ANY_GROUP = "use the cloud's own inventory plugin beside this one"


class Unlisted(NamedTuple):
    """The resources of one type whose machines are missing from the inventory."""

    type: str
    addresses: list[str]

    @property
    def message(self) -> str:
        """A warning that names the resources and the fix."""
        if self.type == "aws_autoscaling_group":
            fix = "set `autoscaling: true`"
        elif self.type.endswith("virtual_machine_scale_set"):
            fix = "add a data source azurerm_virtual_machine_scale_set for each to the configuration"
        else:
            fix = _ANY_GROUP if re.fullmatch(_GROUP, self.type) else _ANY_TYPE
        return (
            f"The machines of {listing(self.addresses)} are not in the inventory. To get them, {fix}. "
            f"To do without them, set `machine_types: {{{self.type}: {{skip_if: id}}}}`."
        )


def find_unlisted(state: State, tables: Mapping[str, Table], machines: Iterable[Machine]) -> list[Unlisted]:
    """Return the groups and the machine-like resources that gave none of the `machines`, by type."""
    members = [machine.resource for machine in machines if machine.member]
    listed_addresses = {resource.address for resource in members}
    listed_ids = {comparable(resource.attributes.get("id")) for resource in members} - {""}
    found = defaultdict(list)
    for resource in state.resources:
        if not resource.managed or not _should_give_machines(resource, tables.get(table_key(resource))):
            continue
        if resource.address not in listed_addresses and comparable(resource.attributes.get("id")) not in listed_ids:
            found[resource.type].append(resource.address)
    return [Unlisted(kind, addresses) for kind, addresses in found.items()]


def _should_give_machines(resource: Resource, table: Table | None) -> bool:
    """Say whether a resource stands for machines, and is not simply one machine that a table describes."""
    if table:
        return bool(table.members) and not values(resource.attributes, table.skip_if)
    if _is_group_or_machine(resource.type):
        return True
    return _may_be_machine(resource.type) and _has_address(resource.attributes, depth=4)


@functools.cache
def _is_group_or_machine(kind: str) -> bool:
    return bool(re.fullmatch(_GROUP, kind) or re.fullmatch(_SURELY_A_MACHINE, kind)) and not _is_ruled_out(kind)


@functools.cache
def _may_be_machine(kind: str) -> bool:
    return not kind.startswith(_WELL_KNOWN) and bool(re.fullmatch(_PERHAPS_A_MACHINE, kind)) and not _is_ruled_out(kind)


def _is_ruled_out(kind: str) -> bool:
    return bool(re.fullmatch(_NO_MACHINE, kind))


def _has_address(value: object, depth: int) -> bool:
    if depth and isinstance(value, list):
        return any(_has_address(item, depth - 1) for item in value)
    if depth and isinstance(value, dict):
        return any(re.search(_ADDRESS_NAME, name) or _has_address(item, depth - 1) for name, item in value.items())
    return False
