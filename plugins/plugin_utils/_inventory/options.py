# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The inventory's own options, checked and put in one shape."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from .._common.errors import HandoffError
from .._common.options import Spec, as_list, check_names, check_options, check_value
from .._common.text import to_text
from .._machines.clouds import TABLES
from .._machines.table import CONNECT_KINDS, Table

_TEXTS = {"type": "list", "elements": "str"}
_MAPS = {"type": "list", "elements": "dict"}
_OFF = {"type": "bool", "default": False}
_NEEDED = {"required": True, "empty": "unset"}

SPEC: Spec = {
    "hostnames": {
        **_MAPS,
        "shorthand": "name",
        "options": {"name": _NEEDED, "prefix": {"default": ""}, "separator": {"default": "_"}},
    },
    "connect_via": {
        **_TEXTS,
        "choices": CONNECT_KINDS,
        "default": ["public_ip", "private_ip", "ipv6"],
        "empty": "error",
    },
    "group_by_tags": {"type": "raw", "default": True},
    "groups_from_tags": _TEXTS,
    "group_by": {**_TEXTS, "choices": ("type", "resource", "module", "zone", "workspace")},
    "include_tags": {"type": "dict"},
    "exclude_tags": {"type": "dict"},
    "attributes": _TEXTS,
    "outputs": {"type": "raw", "default": True},
    "hosts_from_outputs": {
        **_MAPS,
        "shorthand": "output",
        "options": {"output": _NEEDED, "name": {}, "address": {}, "groups": {}, "user": {}, "port": {}},
    },
    "inventory_files": _TEXTS,
    "instances": _TEXTS,
    "machine_types": {"type": "dict"},
    "since": _TEXTS,
    "decode_json": _OFF,
    "include_sensitive": _OFF,
    "autoscaling": _OFF,
    "login": {"choices": ("none", "auto"), "default": "none"},
    "bastion": {
        "type": "dict",
        "shorthand": "host",
        "options": {"host": _NEEDED, "user": {}, "port": {"type": "count"}, "key": {}},
    },
    "tunnel": {
        "type": "dict",
        "shorthand": "type",
        "options": {"type": {**_NEEDED, "choices": ("ssm", "instance_connect", "iap")}, "profile": {}},
    },
    "host_keys": {"choices": ("ssh_config", "per_machine"), "default": "ssh_config"},
}

_OFF_WHEN_EMPTY = ("hosts_from_outputs", "inventory_files", "machine_types", "login", "bastion", "tunnel", "since")
"""A template turns these off by giving false or any empty value."""

_OF_OTHER_PLUGINS = {
    "cache": "Remove it: a cache would be stale right after an apply.",
    "exclude_filters": "Use exclude_tags or filters.",
    "include_filters": "Use include_tags or filters.",
    "provider_mapping": "Use machine_types, for a type that is not built in.",
    "regions": "Remove it: the state says where each machine is.",
    "search_child_modules": "Remove it: child modules are always read.",
}


class NameRule(NamedTuple):
    """One entry of `hostnames`."""

    name: str
    prefix: str
    separator: str


class HostOutput(NamedTuple):
    """One entry of `hosts_from_outputs`: an output, and the fields of its objects where they are not the usual ones."""

    output: str
    name: str | None
    address: str | None
    groups: str | None
    user: str | None
    port: str | None


class InventoryOptions(NamedTuple):
    """The options that shape hosts, except those that hold expressions. The plugin documents each."""

    hostnames: list[NameRule]
    connect_via: list[str]
    group_by_tags: bool | list[str]
    groups_from_tags: list[str]
    group_by: list[str]
    include_tags: dict[str, list[str]]
    exclude_tags: dict[str, list[str]]
    attributes: bool | list[str]
    outputs: bool | list[str]
    hosts_from_outputs: list[HostOutput]
    inventory_files: list[str]
    instances: list[str]
    tables: Mapping[str, Table]
    """The built-in tables, and those of `machine_types`."""
    since: list[str]
    decode_json: bool
    include_sensitive: bool
    autoscaling: bool
    login: str
    bastion: dict[str, Any] | None
    tunnel: dict[str, Any] | None
    host_keys: str

    @property
    def named_tags(self) -> set[str]:
        """The keys of the tags that these options ask for by name."""
        entries = [entry for rule in self.hostnames for entry in (rule.name, rule.prefix) if entry.startswith("tag:")]
        parts = [part for entry in entries for part in tag_alternatives(entry)]
        return {
            *parts,
            *(part.partition("=")[0] for part in parts),
            *names_in(self.group_by_tags),
            *self.groups_from_tags,
            *self.include_tags,
            *self.exclude_tags,
        }


def read_options(given: Mapping[str, Any]) -> InventoryOptions:
    """Check the options of `SPEC`, whose templates are rendered already. `given` may hold others too."""
    own = {name: value for name, value in given.items() if name in SPEC and (value or name not in _OFF_WHEN_EMPTY)}
    options = check_options(own, SPEC)
    attributes = options["attributes"] or []
    machine_types = options.pop("machine_types")
    options.update(
        tables=_tables(machine_types) if machine_types else TABLES,
        hostnames=[NameRule(**entry) for entry in options["hostnames"] or ()],
        group_by_tags=_switch_or_names(options["group_by_tags"], "group_by_tags"),
        groups_from_tags=options["groups_from_tags"] or [],
        since=list(filter(None, options["since"] or ())),
        group_by=options["group_by"] or [],
        inventory_files=options["inventory_files"] or [],
        instances=options["instances"] or [],
        include_tags=_tag_patterns(options["include_tags"], "include_tags"),
        exclude_tags=_tag_patterns(options["exclude_tags"], "exclude_tags"),
        attributes=True if attributes == ["all"] else _switch_or_names(given.get("attributes"), "attributes"),
        outputs=_switch_or_names(options["outputs"], "outputs"),
        hosts_from_outputs=[HostOutput(**entry) for entry in options["hosts_from_outputs"] or ()],
    )
    return InventoryOptions(**options)


def with_since_gathered(given: Mapping[str, Any]) -> dict[str, Any]:
    """Move the `since` of each entry of `sources` to the top level. A file's content shows which state it is of."""
    entries = given.get("sources")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        return dict(given)
    files = [file for options in (given, *entries) for file in as_list(options.get("since") or None)]
    sources = [{name: value for name, value in entry.items() if name != "since"} for entry in entries]
    return {**given, "sources": sources, "since": files}


def check_option_names(given: Collection[Any], known: Collection[str]) -> None:
    """Refuse an unknown option, with advice for those that people bring from other plugins."""
    if foreign := [name for name in given if name in _OF_OTHER_PLUGINS]:
        raise HandoffError(f"{str(foreign[0])!r} is not an option. {_OF_OTHER_PLUGINS[foreign[0]]}")
    check_names(given, known)


def names_in(option: bool | list[str]) -> Iterable[str]:
    """Return the names of an option that is either a switch or a list of names."""
    return () if isinstance(option, bool) else option


def tag_alternatives(entry: str) -> list[str]:
    """Return what a `tag:` entry of `hostnames` may mean. A key may hold a comma, so the whole entry comes first."""
    whole = entry.removeprefix("tag:")
    return [whole, *whole.split(",")]


def _tables(machine_types: Mapping[str, Any]) -> dict[str, Table]:
    from .machine_types import read_tables

    return read_tables(machine_types)


def _switch_or_names(value: object, option: str) -> bool | list[str]:
    switch = to_text(value).lower()  # A lookup gives a switch as text.
    if switch in ("true", "false"):
        return switch == "true"
    return check_value(value, _TEXTS, option) or []


def _tag_patterns(tags: Mapping[Any, Any] | None, option: str) -> dict[str, list[str]]:
    return {
        to_text(key): check_value("*" if patterns is None else patterns, _TEXTS, f"{option}.{key}")
        for key, patterns in (tags or {}).items()
    }
