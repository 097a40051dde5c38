# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The groups that `handoff_roles` names. One that matches no machine must not be skipped in silence."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from .._common.errors import HandoffError, listing, suggest
from .._common.log import Log
from .._common.spelling import edit_distance, is_misspelling
from .instead import OWN_PLAYBOOK

_CHANGED = ("tf_created", "tf_updated")
_SOMETIMES_EMPTY = (*_CHANGED, "tf_destroying", "tf_replacing", "tf_updating", "tf_tainted", "terraform")
_OUR_PREFIXES = ("tag", "tf")


@dataclass(frozen=True)
class KnownGroups:
    """What is known of the inventory's groups at one moment of the run."""

    hosts: Mapping[str, Collection[str]]
    """The hosts of each group."""
    machines: Collection[str]
    """The hosts that the shipped playbooks configure."""
    inventory_text: str = ""
    """The text of the inventory files, which shows what other groups they can make."""
    planned: Collection[str] = ()
    """The groups that the plan's machines will be in by their tags."""
    machines_will_change: bool = False
    plan_declares_hosts: bool = False
    """Whether the plan changes an `ansible_host` or `ansible_group`, whose groups may have any name."""


def check_static_hosts(named: Collection[str], known: KnownGroups, log: Log) -> None:
    """Refuse a group of which no host would be configured, and warn of one of which some would not."""
    for group in named:
        hosts = known.hosts.get(group, ())
        static = sorted(set(hosts).difference(known.machines))
        if not static or group == "all":
            continue
        cause = "The shipped playbooks configure only the hosts that come from Terraform"
        if len(static) == len(hosts):
            raise HandoffError(
                f"handoff_roles names {group}, which holds only {listing(static)}. {cause}. Take the group out, or "
                f"use a playbook of your own:\n{OWN_PLAYBOOK.replace('YOUR_GROUP', group)}"
            )
        log.warning(f"{cause}, so the roles of {group} do not reach {listing(static)}.")


def check_group_names(named: Collection[str], known: KnownGroups, log: Log) -> None:
    """Refuse a group that is a mistake, and warn of one that may just have no machine in this environment."""
    existing = {*known.hosts, *known.planned, *_SOMETIMES_EMPTY}
    for group in named:
        if group in existing or _may_still_be_made(group, known):
            continue
        if not re.search(rf"(?m)^[^#\n]*(?<![\w-]){re.escape(group)}\s*:", known.inventory_text):
            _refuse_mistake(group, existing, named)
        if not known.machines_will_change:
            log.warning(f"handoff_roles names {group}, but no host is in that group.")


def explain_missing_since(named: Collection[str], known: KnownGroups, log: Log) -> None:
    """Say why the roles of new or changed machines reach nobody, when the apply was made elsewhere."""
    if unfilled := [group for group in _CHANGED if group in named and group not in known.hosts]:
        log.warning(
            f"The roles of {' and '.join(unfilled)} run nowhere, since nothing says what the apply changed. Set "
            "`since` in the inventory file, or HANDOFF_SINCE, to the state from before the apply or to its plan."
        )


def _may_still_be_made(group: str, known: KnownGroups) -> bool:
    """Tell whether the apply may bring a group with a name of the user's choice, which the plan cannot show."""
    if not known.machines_will_change or _words(group)[0] in _OUR_PREFIXES:
        return False
    return known.plan_declares_hosts or bool(re.search(r"(?m)^[^#\n]*(groups|output)\w*\W?\s*:", known.inventory_text))


def _refuse_mistake(group: str, existing: Collection[str], named: Collection[str]) -> None:
    # A group that has roles of its own is not what another name was meant to be.
    near = sorted(other for other in existing if other not in named and _is_near_miss(group, other))
    # Groups that are made from a value share a prefix, and not every environment has every value.
    prefix, separator, _ = group.partition("_")
    has_family = separator and any(other.startswith(f"{prefix}_") for other in (*existing, "tag_"))
    if near or not has_family:
        hint = f"Did you mean {near[0]!r}?" if near else suggest(group, existing)
        raise HandoffError(
            f"handoff_roles names {group}, but there is no such group. {hint} If the name is right and the group "
            "may be missing, declare it with no hosts in a static inventory file."
        )


def _is_near_miss(group: str, other: str) -> bool:
    words, other_words = _words(group), _words(other)
    if "".join(words) == "".join(other_words):
        return True
    if len(words) != len(other_words):
        return words[-1] == other_words[-1] and set(words) < set(other_words)
    differing = [pair for pair in zip(words, other_words, strict=True) if pair[0] != pair[1]]
    return len(differing) == 1 and _is_slip(*differing[0])


def _is_slip(word: str, meant: str) -> bool:
    if re.findall(r"\d+", word) != re.findall(r"\d+", meant):
        return False
    return is_misspelling(word, meant) or (len(meant) >= 3 and edit_distance(word, meant) == 1)


def _words(group: str) -> list[str]:
    return re.split(r"[\W_]+", group.lower())
