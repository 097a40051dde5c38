# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What it takes for a new machine to live beside the old one, and when it cannot."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from .._common.errors import listing
from .._common.markers import fingerprint
from .._common.secrets import strings_in
from .._machines.traffic import EXCLUSIVE_ATTACHMENTS, TRAFFIC, Traffic, contested_claims
from .._state.identity import without_blanks
from .._state.model import Resource
from .batches import is_needed_while_running
from .changes import Change, ChangeKind
from .holding import Holding
from .life import Parts
from .ownership import Ownership, words

_ONLY_A_VALUE = re.compile(r"(random|time|tls|null)_|terraform_data$")
"""These exist in the state alone, so there can be two of each."""
_LEADS_TO_MACHINE = re.compile(r"^(id|arn|self_link)$|(^|_)(ip|ipv[46]|address|dns)($|_)")


def digest(resource: Resource | None) -> str:
    """Return what tells whether a follower is still as it was."""
    return fingerprint(resource and without_blanks(resource.attributes))[:16]


class Launching:
    """The launches of one plan.

    `pending` has the changes that are still to be applied, and `untargeted` what a plan with targets does not list.
    """

    def __init__(
        self, ownership: Ownership, holding: Holding, pending: Mapping[str, Change], untargeted: Iterable[Resource] = ()
    ) -> None:
        self._ownership, self._holding = ownership, holding
        self._untargeted_traffic = {
            one.address: words(one.attributes) for one in untargeted if holding.carries_traffic(one.address, one.type)
        }
        self._used_words: dict[str, set[str]] = {}
        self._others: dict[str, list[Change]] = {}
        for change in pending.values():
            if change.address not in ownership.machines and not change.deposed:
                self._others.setdefault(change.resource, []).append(change)

    def parts(self, machine: str, resources: Mapping[str, Resource]) -> Parts:
        """Return what is set aside with a machine, and what is pointed at its successor in place."""
        ownership = self._ownership
        owned = (ownership.changes[address] for address in ownership.owned[machine])
        aside = [ownership.changes[machine], *filter(self._goes_aside, owned)]
        blocks = {change.resource for change in aside}
        ranks = {change.address: len(blocks & (change.depends_on or set())) for change in aside}
        # With the old values back, a trigger that had been applied would replace the old machine after all.
        ranks = {change.address: ranks[machine] for change in self._values(machine)} | ranks
        held = self._holding.held(machine, beside_old=True)
        # One that is only triggered has nothing of its machine that could be pointed back.
        followers = [one.address for one in self._staying(machine) if not one.forced or ownership.holds[one.address]]
        return Parts(
            aside=ranks,
            traffic=tuple(address for address in held if address in ranks),
            followers={address: digest(resources.get(address)) for address in followers},
        )

    def obstacles(self, machine: str) -> Iterator[str]:
        """Describe each reason why a machine that is to be replaced cannot be launched."""
        ownership = self._ownership
        change = ownership.changes[machine]
        if change.forgets:
            yield f"{machine} is to be forgotten, and a launch would destroy it. Use the role replace for it"
        elif not change.creates_first:
            yield f"{machine} is not create_before_destroy. Add that to its `lifecycle`, or use the role replace for it"
        contested = contested_claims(change.type, change.before, change.after, change.unknown)
        for part in (ownership.changes[address] for address in ownership.owned[machine]):
            name = EXCLUSIVE_ATTACHMENTS.get(part.type, "")
            if part.before.get(name) and part.before[name] == part.after.get(name):
                contested.append(f"{name} of {part.address}")
        if contested:
            yield (
                f"{machine} has what only one machine can have: {listing(contested)}. Let each machine get its own, "
                "or use the role replace for it"
            )
        leads = set(strings_in([value for name, value in change.before.items() if _LEADS_TO_MACHINE.search(name)]))
        if stuck := sorted(address for address, held in self._untargeted_traffic.items() if held & leads - {""}):
            yield (
                f"The targets leave out {listing(stuck)}, which would go on sending requests to the old {machine}. Add "
                "that to the targets"
            )
        # Terraform plans such a follower only with its trigger, which would replace the old machine.
        for part in self._staying(machine):
            if part.is_triggered and ownership.holds[part.address]:
                yield (
                    f"{part.address} has `replace_triggered_by`, so it could not be pointed back at an old machine if "
                    "a new one failed. Remove that, or use the role replace"
                )
        yield from self._shared_replacements(machine, self.parts(machine, {}).aside)

    def creation_obstacles(self, machine: str, leaving: Collection[Change]) -> Iterator[str]:
        """Describe each reason why a machine cannot be made while the `leaving` ones still run."""
        change = self._ownership.changes[machine]
        for other in leaving:
            claims = contested_claims(change.type, other.before, change.after, change.unknown)
            if claims and other.type == change.type:
                yield f"{machine} needs the {listing(claims)} of {other.address}. Remove that machine first"
        yield from self._shared_replacements(machine, ())

    def _shared_replacements(self, machine: str, aside: Collection[str]) -> Iterator[str]:
        ownership = self._ownership
        for change in self._dependencies(machine):
            if change.kind is not ChangeKind.REPLACE or not is_needed_while_running(change):
                continue
            users = [
                user
                for user in ownership.holders.get(change.address, ())
                if ownership.uses_id(user, change.address) and not {user, change.address} <= set(aside)
            ]
            if users:
                yield (
                    f"{change.address} would be replaced while {listing(sorted(users))} still depend on it. Add the "
                    "new one under another name, roll the machines onto it, and then remove the old one"
                )

    def _staying(self, machine: str) -> Iterator[Change]:
        """Yield the followers that change with a machine, and of which there is one at a time."""
        ownership = self._ownership
        for change in (ownership.changes[one] for one in ownership.owned[machine] if one in ownership.follows):
            if (change.makes_object or change.kind is ChangeKind.UPDATE) and not self._goes_aside(change):
                yield change

    def _goes_aside(self, change: Change) -> bool:
        # If only a trigger replaces it, its successor has the same name.
        is_same = change.forced and not (
            change.replace_paths or change.creates_first or _ONLY_A_VALUE.match(change.type)
        )
        return (
            change.kind is ChangeKind.REPLACE
            and not change.forgets
            and len(self._ownership.owners(change.address)) == 1
            # A second record, address or file of the same name would be the same thing, and go with the old one.
            and TRAFFIC.get(change.type) not in (Traffic.DNS, Traffic.ADDRESS)
            and not change.type.startswith("local_")
            and not is_same
            and change.resource not in self._holding.with_destroy_steps
            and (change.address in self._ownership.follows or change.creates_first)
        )

    def _values(self, machine: str) -> Iterator[Change]:
        is_triggered = self._ownership.changes[machine].is_triggered
        for change in self._dependencies(machine):
            if not _ONLY_A_VALUE.match(change.type) or change.resource in self._holding.with_destroy_steps:
                continue
            if change.address in self._ownership.follows:
                continue
            if change.kind is ChangeKind.REPLACE or (
                is_triggered and change.kind is ChangeKind.UPDATE and not self._is_id_used(change)
            ):
                yield change

    def _is_id_used(self, change: Change) -> bool:
        """What is set aside comes back with a new id, which an update would have kept."""
        if change.resource not in self._used_words:
            users = (one for one in self._ownership.changes.values() if change.resource in (one.depends_on or ()))
            self._used_words[change.resource] = words([one.before for one in users])
        return change.before.get("id") in self._used_words[change.resource]

    def _dependencies(self, machine: str) -> Iterator[Change]:
        """Yield the pending changes that a machine needs, except those that belong to other machines."""
        for name in self._others.keys() & (self._ownership.changes[machine].depends_on or ()):
            for change in self._others[name]:
                if not change.keys or machine in (self._ownership.owners(change.address) or {machine}):
                    yield change
