# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds which resources of a state refer to which. State has no references, only values that are equal."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from .._state.model import Resource
from .joins import comparable
from .table import Paths, values

_IDS: Paths = ["id", "arn", "self_link", "crn", "urn", "uuid", "ext_id", "spot_instance_id", "vmdk_path"]
_NAMES: Paths = ["name", "key_name", "key_pair_name", "label", "bucket", "fingerprint"]
# A name is unique only within these.
_SCOPES = ("region", "zone", "project", "resource_group_name", "vpc_id", "load_balancer_id", "remote")
# What people write for people refers to nothing.
_PROSE = r"(.*_)?(tags|labels)(_all)?|description|comment|annotation"
_LINK = r"""(?x) .* _
    (?: attach(?:ment)? | associat(?:e|ion) | assignment | binding | members? | membership | target
      | backend(?:_server)? | attached_disk | server_network | private_nic | static_nat | firewall_device
      | nodebalancer_node | pool_address | network_endpoints? | instance_config | interface_floating_ip
    ) (?:_v\d)?
"""
# Google's ids are also written as URLs, and Scaleway's with or without their zone.
_OPTIONAL_PREFIX = r"^https://\w+\.googleapis\.com/compute/\w+/|^[a-z]{2}-[a-z]{3}(-\d)?/(?=[0-9a-f-]{36}$)"
_SYNONYMS = {"secgroup": "securitygroup", "keypair": "key", "sshkey": "key", "networksadvanced": "network"}
_ANY_MACHINE = r".*(instance|server|vm|machine|guest|droplet|linode|entity|assignee)"


class Reference(NamedTuple):
    """A value of one resource that may identify another."""

    holder: int
    """The position of the resource that holds the value."""
    path: tuple[str, ...]
    """The names of the attributes that lead to the value."""
    value: str


class References:
    """An index of the references among some resources, each of which is known by its position."""

    def __init__(self, resources: list[Resource], machines: Collection[int]) -> None:
        self._resources, self._machines = resources, machines
        self._held: list[list[Reference]] = []
        self._by_value: dict[str, list[Reference]] = defaultdict(list)
        self._keys = [_keys(resource) for resource in resources]
        self._by_key: dict[str, list[int]] = defaultdict(list)
        for position, resource in enumerate(resources):
            held = [Reference(position, path, value) for path, value in _leaves(resource.attributes)]
            self._held.append(held)
            for reference in held:
                self._by_value[reference.value].append(reference)
            for key in self._keys[position]:
                self._by_key[key].append(position)

    def targets(self, position: int, *, ignoring: Collection[str] = ()) -> set[int]:
        """Return the resources to which one refers, except through the attributes in `ignoring`."""
        return {
            target
            for reference in self._held[position]
            for target in self._by_key.get(reference.value, ())
            if reference.path[0] not in ignoring and self._means(reference, target)
        }

    def referrers(self, position: int) -> set[int]:
        """Return the resources that refer to one."""
        candidates = (reference for key in self._keys[position] for reference in self._by_value.get(key, ()))
        return {reference.holder for reference in candidates if self._means(reference, position)}

    def holders(self, value: object) -> set[int]:
        """Return the resources that hold a value, such as an address."""
        return {reference.holder for reference in self._by_value.get(_normal(value), ())}

    def _means(self, reference: Reference, position: int) -> bool:
        """Say whether a value that equals a key of a resource stands for it. A number or a name may be chance."""
        holder, target = self._resources[reference.holder], self._resources[position]
        if reference.holder == position:
            return False
        if self._keys[position][reference.value]:
            return True
        if holder.type.partition("_")[0] != target.type.partition("_")[0] or not _same_scope(holder, target):
            return False
        return _is_named_after(reference.path, target.type, position in self._machines)


@functools.cache
def is_link(kind: str) -> bool:
    """Say whether a resource type exists to tie other resources together."""
    return bool(re.fullmatch(_LINK, kind))


def _keys(resource: Resource) -> dict[str, bool]:
    """Return the values by which others may refer to a resource, each with whether it can mean nothing else."""
    attributes = resource.attributes
    # An attachment often takes the id of one of its ends.
    if is_link(resource.type) and not attributes.get("name"):
        return {}
    names = [_normal(name) for name in values(attributes, _NAMES)]
    keys = {key: not key.isdecimal() for key in map(_normal, values(attributes, _IDS))} | dict.fromkeys(names, False)
    if resource.type.startswith("google_compute_instance"):
        # This is how a target pool lists its members.
        keys[f"{attributes.get('zone')}/{attributes.get('name')}"] = True
    if resource.type in ("libvirt_volume", "libvirt_cloudinit_disk"):
        keys[_normal(attributes.get("path"))] = True
    keys.pop("", None)
    return keys


def _leaves(attributes: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield each text and number with its path, except the resource's own id."""
    pending: list[tuple[Any, tuple[str, ...]]] = [(attributes, ())]
    while pending:
        value, path = pending.pop()
        if isinstance(value, dict):
            pending += [(item, (*path, name)) for name, item in value.items() if item and not _is_prose(name, item)]
        elif isinstance(value, list):
            pending += [(item, path) for item in value if item]
        elif not isinstance(value, bool) and path != ("id",):
            yield path, _normal(value)


def _is_prose(name: str, value: object) -> bool:
    # vSphere's tags are resources, and a machine lists their ids.
    return _is_prose_name(name) and not (isinstance(value, list) and str(value[0]).startswith("urn:"))


@functools.cache
def _is_prose_name(name: str) -> bool:
    return bool(re.fullmatch(_PROSE, name))


def _normal(value: object) -> str:
    """Return the one spelling of an id or address that has several."""
    text = comparable(value)
    if "/" in text:
        return re.sub(_OPTIONAL_PREFIX, "", text)
    # A balancer may list an IPv4 address with a port.
    if text.count(":") == 1 and text.count(".") == 3:
        return text.partition(":")[0]
    return text.removesuffix(".")


def _same_scope(one: Resource, other: Resource) -> bool:
    pairs = ((one.attributes.get(name), other.attributes.get(name)) for name in _SCOPES)
    return all(ours == theirs for ours, theirs in pairs if ours and theirs)


@functools.cache
def _is_named_after(path: tuple[str, ...], kind: str, is_machine: bool) -> bool:
    """Say whether an attribute is named after a type, as `volume_ids` and `network[].name` are."""
    nouns = [noun for name in path if (noun := _noun(name))]
    if not nouns:
        return False
    if is_machine:
        return bool(re.fullmatch(_ANY_MACHINE, nouns[-1]))
    type_noun = _noun(kind.partition("_")[2])
    return bool(type_noun) and (type_noun.endswith(nouns[-1]) or nouns[-1].endswith(type_noun))


def _noun(name: str) -> str:
    """Return what an attribute or a type is about: `securitygroup` for `security_group_ids` and for `secgroup_v2`."""
    noun = re.sub(r"(^|_)(ids?|names?|uuid|v\d)$", "", name).replace("_", "")
    for word, usual in _SYNONYMS.items():
        noun = noun.replace(word, usual)
    return noun.removesuffix("s")
