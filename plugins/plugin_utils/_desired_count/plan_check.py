# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The last guard: a count that was chosen because a service seemed absent must not lower one that exists."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from .._aws.ecs import short_name
from .._common.errors import HandoffError
from .terms import TYPE


def _always(address: str, variable: str) -> bool:
    return True


@dataclass
class CountOrigins:
    """Where the values of the count variables came from."""

    may_get_count: Callable[[str, str], bool] = _always
    """Tells whether the service at an address may get its count from a variable."""
    absent: dict[str, str] = field(default_factory=dict)
    """The variables that hold a count for a service that seemed absent, with the term for that service."""
    live: set[tuple[str, str | None, str]] = field(default_factory=set)
    """The variable, cluster and name of each service whose live count was read."""

    def note_absent(self, variable: str, term: str) -> None:
        self.absent.setdefault(variable, term)

    def note_live(self, variable: str, cluster: str | None, name: str) -> None:
        self.live.add((variable, cluster, name))


def check_counts_kept(plan: Mapping[str, Any], origins: CountOrigins) -> None:
    """Refuse a plan in which a count for a first deployment lowers a service. `plan` is what `show -json` prints."""
    if not origins.absent:
        return
    for address, before, count in _lowered(plan):
        for variable, term in origins.absent.items():
            # In a map, the service may have an entry of its own that `maximum` has cut.
            is_live = (variable, _cluster(before), before.get("name")) in origins.live
            if not is_live and origins.may_get_count(address, variable):
                raise HandoffError(
                    f"handoff_ecs_services.{variable}: {term} seemed not to be deployed, but the plan would take the "
                    f"service {before.get('name')} at {address} from {before['desired_count']} tasks to "
                    f"{'a number that is not known yet' if count is None else count}. Nothing was applied. Name that "
                    "service in handoff_ecs_services, by its ARN if its address is changing. If the lower count is "
                    "meant, scale the service down first."
                )


def _lowered(plan: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, Any], int | None]]:
    """Yield each service that may end with fewer tasks: its address, its attributes before, and its new count."""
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
                yield address, before, count


def _is_same(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """A cluster that is not known yet may be the same one."""
    return old.get("name") == new.get("name") and (not new.get("cluster") or _cluster(old) == _cluster(new))


def _cluster(attributes: Mapping[str, Any]) -> str:
    return short_name(attributes.get("cluster") or "default")
