# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Host names: safe, unique, and independent of the order of the machines."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from .._state.addresses import parse_address
from .model import Host, KeptName

_BUILT_IN_GROUPS = ("all", "ungrouped")
_CONTROLLER_NAMES = ("localhost", "127.0.0.1")
"""Ansible would run the tasks of such a host on the controller, so only a declared host may have one of these names."""
_UNSAFE = re.compile(r"[^\w.-]+")


class _Place(NamedTuple):
    """What can tell two machines apart, in the order in which it is written into a name."""

    source: str
    workspace: str
    modules: str
    type: str
    name: str
    keys: str


def safe_name(text: str) -> str:
    """Return the text without what `--limit`, a template or a path would take for syntax. It may come out empty."""
    name = _UNSAFE.sub("_", unicodedata.normalize("NFC", text).strip()).lstrip(".-")
    return name if name.strip("_.-") else ""


def assign_names(hosts: list[Host], is_another: Callable[[Host, str], bool], kept: KeptName | None = None) -> None:
    """Give each host a name. `is_another` tells whether an earlier inventory file uses one for a different machine."""
    used: set[str] = set()

    def settle(proposals: dict[Host, str]) -> list[Host]:
        """Give out each name that is free and proposed once, and return the hosts that are left."""
        counts, left = Counter(proposals.values()), []
        for host, name in proposals.items():
            reserved = name in _BUILT_IN_GROUPS or (name in _CONTROLLER_NAMES and not host.declared)
            if counts[name] > 1 or name in used or reserved or is_another(host, name):
                left.append(host)
            else:
                host.name = name
                used.add(name)
        return left

    for host in hosts:
        if not host.wanted:
            host.wanted, host.named_by = _from_address(host), "its address"
    pinned = {host: name for host in hosts if (name := host.kept_name(kept))} if kept else {}
    settled = pinned.keys() - settle(pinned)
    for host in settled:
        host.notes.append("it keeps its name until the deployment ends")
    free = [host for host in hosts if host not in settled]
    left = settle({host: host.wanted for host in free if host.declared})
    left += settle({host: host.wanted for host in free if not host.declared})
    places = {host: _place(host) for host in left}
    left = settle(_told_apart(places))
    left = settle({host: _joined(host, places[host]) for host in left})
    for host in sorted(left, key=lambda host: (places[host], host.resource.address)):
        for number in itertools.count(1):
            if not settle({host: _joined(host, [*places[host], str(number)])}):
                break


def _from_address(host: Host) -> str:
    resource = host.resource
    pairs = (*_modules(host), (resource.name, resource.key), (host.member or None, None))
    words = [word for pair in pairs for word in pair if word is not None]
    return safe_name("-".join(map(str, words))) or "host"


def _modules(host: Host) -> list[tuple[str, str | int | None]]:
    steps = parse_address(host.resource.module)[1::2] if host.resource.module else []
    return [(step.name, step.key) for step in steps]


def _place(host: Host) -> _Place:
    resource, modules = host.resource, _modules(host)
    keys = [str(key) for _, key in (*modules, (None, resource.key)) if key is not None]
    if host.member:
        keys.append(host.member)
    path = "-".join(name for name, _ in modules)
    return _Place(host.source.name, host.source.workspace, path, resource.type, resource.name, "-".join(keys))


def _told_apart(places: dict[Host, _Place]) -> dict[Host, str]:
    rivals: dict[str, list[Host]] = defaultdict(list)
    for host in places:
        rivals[host.wanted].append(host)
    proposals = {}
    for hosts in rivals.values():
        # A host that has no rival here wants a name that is reserved or taken.
        wanted = hosts[0].wanted
        is_reserved = wanted in (*_BUILT_IN_GROUPS, *_CONTROLLER_NAMES)
        alone = {"name"} if is_reserved or wanted != places[hosts[0]].name else {"source"}
        telling = _telling_fields([places[host] for host in hosts]) or alone
        for host in hosts:
            proposals[host] = _joined(host, (part for name, part in places[host]._asdict().items() if name in telling))
    return proposals


def _telling_fields(places: list[_Place]) -> set[str]:
    """Return the fields that tell the places apart. Keys are no help there, so that a higher `count` renames nobody."""

    def kinds(fields: Iterable[str]) -> int:
        return len({tuple(getattr(place, field) for field in fields) for place in places})

    telling: list[str] = []
    for field in ("name", "modules", "type", "workspace", "source"):
        if kinds([*telling, field]) > kinds(telling):
            telling.append(field)
    return {*telling, "keys"} if kinds(["keys"]) > 1 else set(telling)


def _joined(host: Host, parts: Iterable[str]) -> str:
    return safe_name("-".join([host.wanted, *(part for part in parts if part not in ("", host.wanted))]))
