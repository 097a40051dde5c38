# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Group names, and the groups that follow from tags and addresses."""

from __future__ import annotations

import graphlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator

from .._common.errors import HandoffError, listing
from .._common.log import Log
from .._state.addresses import parse_address
from .model import Group, Host
from .options import InventoryOptions

EVERY_HOST = "terraform"
CREATED = "tf_created"
UPDATED = "tf_updated"

_UNSAFE = re.compile(r"\W")


def safe_group(text: str) -> str:
    """Return the text as a name that Ansible accepts for a group."""
    name = _UNSAFE.sub("_", unicodedata.normalize("NFC", text))
    return f"_{name}" if name[:1].isdigit() else name


class Groups:
    """The groups of the inventory, and the texts that their names were made from."""

    def __init__(self) -> None:
        self.details: dict[str, Group] = defaultdict(Group)
        """The groups that have variables or children, or exist without hosts."""
        self._names: dict[tuple[str, ...], str] = {}
        self._spellings: dict[str, set[tuple[str, ...]]] = defaultdict(set)

    def name(self, *parts: str) -> str:
        """Return the name of the group for these words, such as `tag`, a key and a value."""
        if (name := self._names.get(parts)) is None:
            name = self._names[parts] = self.note(safe_group("_".join(parts)), parts)
        return name

    def note(self, name: str, spelling: tuple[str, ...]) -> str:
        """Remember what a name was made from."""
        self._spellings[name].add(spelling)
        return name

    def unused(self, text: str, taken: Collection[str]) -> str:
        """Add a new group and return its name. It is for variables that must not mix with another group's."""
        name, number = safe_group(text), 1
        while name in self.details or name in taken:
            number += 1
            name = f"{safe_group(text)}_{number}"
        self.details[name] = Group()
        return name

    def check_for_loops(self) -> None:
        graph = {name: group.children for name, group in self.details.items()}
        graph["all"] = [*graph.get("all", ()), *(name for name in graph if name != "all")]
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            loop = " > ".join(error.args[1])
            raise HandoffError(f"These groups hold each other: {loop}. Remove one child.") from None

    def warn_of_merges(self, log: Log) -> None:
        merges = [
            f"{name} ({' and '.join(sorted(map(_spelt, spellings)))})"
            for name, spellings in self._spellings.items()
            if len(spellings) > 1 and _differ(spellings)
        ]
        if merges:
            log.warning(
                f"Different values share a group, since a group's name holds no punctuation: {listing(merges)}. "
                "Change one of the values, or tell them apart with the groups option."
            )


def _spelt(parts: tuple[str, ...]) -> str:
    return repr("=".join(parts[1:]) if parts[0] == "tag" and parts[1:] else "_".join(parts))


def _differ(spellings: set[tuple[str, ...]]) -> bool:
    """Tell whether these are different values. A `keyed_groups` entry that only repeats a group of ours is not."""
    return len({"_".join(parts) for parts in spellings}) > 1 or sum(len(parts) > 1 for parts in spellings) > 1


def own_groups(host: Host, options: InventoryOptions, groups: Groups) -> Iterator[str]:
    """Yield the groups that the host's tags and address put it in."""
    variables, keys = host.variables, options.group_by_tags
    if keys:
        for key, value in variables.get("tf_tags", {}).items():
            if keys is True or key in keys:
                yield groups.name("tag", key, value) if value else groups.name("tag", key)
        for tag in (*variables.get("tf_tag_list", ()), *host.category_tags):
            if keys is True or tag in keys or tag.partition(":")[0] in keys:
                yield groups.name("tag", tag)
    for key in options.groups_from_tags:
        for value in host.tag_values(key):
            yield from (groups.name(word.strip()) for word in value.split(",") if word.strip())
    for kind in options.group_by:
        if value := _value_of(kind, host):
            yield groups.name("tf", kind, value)
    if "tf_tainted" in variables:
        yield "tf_tainted"


def _value_of(kind: str, host: Host) -> str:
    if kind == "workspace":
        return host.source.workspace
    if kind in ("type", "zone") or "tf_type" not in host.variables:
        return str(host.variables.get(f"tf_{kind}", ""))
    resource = host.resource
    modules = [step.name for step in parse_address(resource.module)[1::2]] if resource.module else []
    return ".".join(modules if kind == "module" else [*modules, resource.type, resource.name])
