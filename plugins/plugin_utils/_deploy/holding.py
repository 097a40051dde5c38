# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What is held back from a new machine until it has passed: whatever would send it requests that another can serve."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from .._machines.traffic import TRAFFIC, Traffic
from .changes import Change, ChangeKind, without_keys
from .ownership import Ownership


def matches(pattern: str, address: str) -> bool:
    """Tell whether a pattern of `handoff_hold` means an address. It may leave out keys, or name a whole module."""
    expression = ".*".join(map(re.escape, pattern.removeprefix("!").split("*"))) + r"($|[.\[])"
    return any(re.match(expression, spelling) for spelling in (address, without_keys(address)))


class Holding:
    """The rules for one plan. `patterns` is `handoff_hold`, whose last match counts."""

    def __init__(self, ownership: Ownership, patterns: Sequence[str], with_destroy_steps: Collection[str] = ()) -> None:
        self._ownership, self._patterns = ownership, patterns
        self.with_destroy_steps = with_destroy_steps
        """The resources with a destroy-time provisioner, which would not run if they were set aside."""
        self._held: dict[tuple[str, bool], list[str]] = {}

    def says(self, address: str) -> bool | None:
        """Return whether the user wants an address held, or None if no pattern is about it."""
        return next((not one.startswith("!") for one in reversed(self._patterns) if matches(one, address)), None)

    def waits_for_held(self, change: Change) -> bool:
        """Tell whether a change is, or depends on, something that the user wants held."""
        return any(map(self.says, (change.address, *(change.depends_on or ())))) if self._patterns else False

    def carries_traffic(self, address: str, resource_type: str) -> bool:
        said = self.says(address)
        return resource_type in TRAFFIC if said is None else said

    def is_membership(self, change: Change) -> bool:
        """Tell whether a resource is one machine's place among several, so that old and new can each have theirs."""
        traffic = TRAFFIC.get(change.type)
        return traffic is Traffic.BALANCER or (traffic is None and bool(self.says(change.address)))

    def held(self, machine: str, *, beside_old: bool) -> list[str]:
        """Return the addresses that are held for a machine. `beside_old` says whether its predecessor still lives."""
        if (machine, beside_old) not in self._held:
            ownership = self._ownership
            followers = [
                change
                for address in ownership.owned.get(machine, ())
                if address in ownership.follows
                and (change := ownership.changes[address]).kind not in (ChangeKind.DESTROY, ChangeKind.FORGET)
            ]
            direct = [change for change in followers if self._is_held(change, beside_old=beside_old)]
            resources = {change.resource for change in direct}
            self._held[machine, beside_old] = [
                change.address for change in followers if change in direct or resources & (change.depends_on or set())
            ]
        return self._held[machine, beside_old]

    def _is_held(self, change: Change, *, beside_old: bool) -> bool:
        if (said := self.says(change.address)) is not None:
            return said
        if any(self.says(name) for name in change.depends_on or () if re.search(r"(^|\.)data\.[^.]+\.[^.]+$", name)):
            return True
        traffic = TRAFFIC.get(change.type)
        if beside_old:  # Replacing it now would run its destroy-time provisioner, which the old machine may feel.
            return bool(traffic) or (change.ends_object and change.resource in self.with_destroy_steps)
        is_shared = len(self._ownership.follows[change.address]) > 1
        return traffic is Traffic.BALANCER or (traffic is Traffic.DNS and is_shared)
