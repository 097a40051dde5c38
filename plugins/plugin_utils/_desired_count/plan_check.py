# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The last guard: a count that was chosen because a service seemed absent must not lower one that exists."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

from .._aws.ecs import short_name
from .._common.errors import HandoffError
from .._state.addresses import parse_address
from .._state.show import read_show
from .counts import Count
from .origins import CountOrigins
from .terms import TYPE


class _Lowered(NamedTuple):
    """A service that a plan may leave with fewer tasks."""

    address: str
    cluster: str
    name: str
    before: int
    after: int | None
    """None if it is not known until the apply."""
    is_imported: bool


def check_counts_kept(plan: Mapping[str, Any], origins: CountOrigins) -> None:
    """Refuse a plan that lowers a service with a count that was not its own. `plan` is what `show -json` prints."""
    if not (lowered := list(_lowered(plan))):
        return
    origins = _with_carriers_in(plan, origins)
    for service in lowered:
        causes = {carrier: f"{name} seemed not to be deployed" for carrier, name in origins.absent.items()}
        if service.is_imported:
            # An import's id may have been worked out with other values than Terraform was given.
            causes = dict.fromkeys(origins.live, "it holds the count of another service") | causes
        carriers = origins.carriers_of(service.address) if causes else None
        for carrier, cause in causes.items():
            # In a map, the service may have an entry of its own that `maximum` has cut.
            is_own = (service.cluster, service.name) in origins.live.get(carrier, ())
            if not is_own and (carriers is None or carrier in carriers):
                after = "a number that is not known yet" if service.after is None else service.after
                raise HandoffError(
                    f"The plan would take the ECS service {service.name} at {service.address} from {service.before} "
                    f"tasks to {after}. {carrier} lacks its live count, because {cause}. Nothing was applied. "
                    f"Ask for the count of {service.name} in the cluster {service.cluster}. If the lower count is "
                    "meant, scale the service down first."
                )


def _with_carriers_in(plan: Mapping[str, Any], origins: CountOrigins) -> CountOrigins:
    """Add the variables that hold a number from the lookup, and the `external` data sources that ran our command."""
    origins = replace(origins, absent=dict(origins.absent), live=deepcopy(origins.live))
    for name, variable in plan.get("variables", {}).items():
        origins.note_variable(name, variable.get("value"))
    for resource in read_show({"values": plan.get("prior_state", {}).get("values")}).resources:
        result = resource.attributes.get("result") if resource.type == "external" else None
        if result and result.keys() >= set(Count._fields):
            count = Count._make(result[name] or None for name in Count._fields)
            origins.note(".".join(part.name for part in parse_address(resource.address)), count)
    return origins


def _lowered(plan: Mapping[str, Any]) -> Iterator[_Lowered]:
    changes = [
        (resource["address"], resource["change"])
        for resource in plan.get("resource_changes", ())
        if resource.get("type") == TYPE and resource.get("mode") == "managed" and "deposed" not in resource
    ]
    leaving = [change["before"] for _, change in changes if change.get("before") and not change.get("after")]
    for address, change in changes:
        if not (after := change.get("after")):
            continue
        # Without a `moved` block, a service that gets a new address is destroyed and created.
        for before in [change["before"]] if change.get("before") else [old for old in leaving if _is_same(old, after)]:
            is_unknown = (change.get("after_unknown") or {}).get("desired_count")
            count = None if is_unknown else after.get("desired_count") or 0
            if (before.get("desired_count") or 0) > (count or 0):
                yield _Lowered(
                    address, _cluster(before), before["name"], before["desired_count"], count, "importing" in change
                )


def _is_same(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """A cluster that is not known yet may be the same one."""
    return old.get("name") == new.get("name") and (not new.get("cluster") or _cluster(old) == _cluster(new))


def _cluster(attributes: Mapping[str, Any]) -> str:
    return short_name(attributes.get("cluster") or "default")
