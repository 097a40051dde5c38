# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""From the `related_to` option to the resources that belong with what it names."""

from __future__ import annotations

from collections.abc import Mapping

from .._common.errors import HandoffError, listing, suggest
from .._inventory.model import Host
from .._sources.source import Source
from .._state.model import Resource
from .index import StateIndex


def related_resources(subject: Host | str, indexes: Mapping[Source, StateIndex]) -> dict[Source, list[Resource]]:
    """Return, by state, what belongs with a host, or with the instances at an address."""
    return _of_host(subject, indexes) if isinstance(subject, Host) else _of_address(subject, indexes)


def _of_host(host: Host, indexes: Mapping[Source, StateIndex]) -> dict[Source, list[Resource]]:
    if "tf_type" not in host.variables:
        raise HandoffError(
            f"related_to: the host {host.name} comes from {host.resource.address}, which is no machine. "
            "Give the address of its resource."
        )
    # The same address in another state or workspace is another machine.
    own = [source for source in indexes if source.is_same_state(host.source)]
    if not own:
        raise HandoffError(
            f"related_to: the host {host.name} comes from {host.source.origin}, which the other options leave out. "
            "Remove them, or give the address of a resource."
        )
    return {own[0]: indexes[own[0]].relations.related_to(host.resource.address, host.member)}


def _of_address(address: str, indexes: Mapping[Source, StateIndex]) -> dict[Source, list[Resource]]:
    try:
        subjects = {source: list(index.matches(address)) for source, index in indexes.items()}
    except HandoffError:  # It is not written as an address.
        subjects = {}
    if not any(subjects.values()):
        known = {other for index in indexes.values() for other in index.addresses}
        raise HandoffError(
            f"related_to is {address!r}, which is neither a host of the Terraform inventory nor a resource in "
            f"{listing(source.origin for source in indexes)}. {suggest(address, known)}"
        )
    found = {}
    for source, resources in subjects.items():
        related = (other for one in resources for other in indexes[source].relations.related_to(one.address))
        found[source] = list({resource.address: resource for resource in related}.values())
    return found
