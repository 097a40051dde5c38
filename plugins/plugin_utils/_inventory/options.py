# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The inventory's own options, checked and put in one shape."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from .._common.errors import HandoffError, suggest
from .._common.text import to_text
from .._machines.table import ADDRESS_KINDS

GROUP_KINDS = ("type", "resource", "module", "zone", "workspace")

_OF_OTHER_PLUGINS = {
    "cache": "Remove it: a cache would be stale right after an apply.",
    "exclude_filters": "Use exclude_tags or filters.",
    "include_filters": "Use include_tags or filters.",
    "provider_mapping": "Use machine_types, for a type that is not built in.",
    "regions": "Remove it: the state says where each machine is.",
    "search_child_modules": "Remove it: child modules are always read.",
}


class NameRule(NamedTuple):
    name: str
    prefix: str = ""
    separator: str = "_"


class Options(NamedTuple):
    hostnames: list[NameRule]
    connect_via: list[str]
    group_by_tags: bool | list[str]
    groups_from_tags: list[str]
    group_by: list[str]
    include_tags: dict[str, list[str]]
    exclude_tags: dict[str, list[str]]
    attributes: bool | list[str]
    outputs: bool | list[str]
    include_sensitive: bool
    autoscaling: bool
    host_keys: str
    # These three are checked by the module that acts on them.
    hosts_from_outputs: Any
    machine_types: Any
    bastion: Any


def read_options(given: Mapping[str, Any]) -> Options:
    """`given` holds every option, with None for one that has neither a value nor a default."""
    connect_via = _choices(given["connect_via"], "connect_via", ADDRESS_KINDS)
    if not connect_via:
        raise HandoffError(f"connect_via is empty. Choose from: {', '.join(ADDRESS_KINDS)}.")
    return Options(
        hostnames=[_name_rule(entry) for entry in as_list(given["hostnames"])],
        connect_via=connect_via,
        group_by_tags=_switch_or_names(given["group_by_tags"], "group_by_tags"),
        groups_from_tags=texts(given["groups_from_tags"], "groups_from_tags"),
        group_by=_choices(given["group_by"], "group_by", GROUP_KINDS),
        include_tags=_tag_patterns(given["include_tags"], "include_tags"),
        exclude_tags=_tag_patterns(given["exclude_tags"], "exclude_tags"),
        attributes=given["attributes"] in ("all", ["all"]) or _switch_or_names(given["attributes"], "attributes"),
        outputs=_switch_or_names(given["outputs"], "outputs"),
        include_sensitive=_choice(given["include_sensitive"], "include_sensitive", ("false", "true")) == "true",
        autoscaling=_choice(given["autoscaling"], "autoscaling", ("false", "true")) == "true",
        host_keys=_choice(given["host_keys"], "host_keys", ("ssh_config", "per_machine")),
        hosts_from_outputs=given["hosts_from_outputs"],
        machine_types=given["machine_types"],
        bastion=given["bastion"],
    )


def check_option_names(given: Collection[Any], known: Collection[str]) -> None:
    for name in map(str, given):
        if name not in known:
            raise HandoffError(f"{name!r} is not an option. {_OF_OTHER_PLUGINS.get(name) or suggest(name, known)}")


def fields(value: object, place: str, known: Collection[str], required: Collection[str] = ()) -> dict[str, Any]:
    """A map inside an option, without its nulls. Ansible checks none of these."""
    if not isinstance(value, Mapping):
        raise HandoffError(f"{place} must be a map, with keys from: {', '.join(known)}.")
    for name in map(str, value):
        if name not in known:
            raise HandoffError(f"{place} has the unknown key {name!r}. {suggest(name, known)}")
    for name in required:
        if value.get(name) in (None, ""):
            raise HandoffError(f"{place} lacks the key {name!r}. Add it.")
    return {name: item for name, item in value.items() if item is not None}


def as_list(value: object) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def text(value: object, place: str) -> str:
    if not isinstance(value, str | int | float):
        raise HandoffError(f"{place} takes text, not a list, a map or an empty entry.")
    return to_text(value)


def texts(value: object, place: str) -> list[str]:
    return [text(item, place) for item in as_list(value)]


def _choices(value: object, option: str, known: Collection[str]) -> list[str]:
    chosen = [name.lower() for name in texts(value, option)]
    for name in chosen:
        if name not in known:
            raise HandoffError(f"{option} cannot be {name!r}. {suggest(name, known)}")
    return chosen


def _choice(value: object, option: str, known: Collection[str]) -> str:
    return _choices(text(value, option), option, known)[0]


def _switch_or_names(value: object, option: str) -> bool | list[str]:
    """A lookup gives a switch as text."""
    switch = to_text(value).lower()
    return switch == "true" if switch in ("true", "false") else texts(value, option)


def _name_rule(entry: object) -> NameRule:
    place = "An entry of hostnames"
    given = fields(entry, place, NameRule._fields, ["name"]) if isinstance(entry, dict) else {"name": entry}
    return NameRule(**{name: text(value, place) for name, value in given.items()})


def _tag_patterns(value: object, option: str) -> dict[str, list[str]]:
    if not isinstance(value, dict | None):
        raise HandoffError(f"{option} must be a map from a tag's key to its values, such as `Role: [web, db-*]`.")
    return {
        to_text(key): ["*"] if patterns is None else texts(patterns, f"{option}.{key}")
        for key, patterns in (value or {}).items()
    }
