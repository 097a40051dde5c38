# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Where the counts that Terraform is given came from, so that its plan can be checked against that."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._configuration.dependence import Place, inputs_behind
from .._configuration.modules import Configuration
from .._state.addresses import parse_address
from .counts import Count

_LOOKUP_NOTES = "handoff-ecs-counts"


def _cannot_be_told(address: str) -> None:
    return None


@dataclass
class CountOrigins:
    """A carrier is what brings a count into the configuration: `var.NAME`, or the address of a data source."""

    carriers_of: Callable[[str], set[str] | None] = _cannot_be_told
    """Returns what the service at an address gets its count from, or None if that cannot be told."""
    absent: dict[str, str] = field(default_factory=dict)
    """The carriers that hold a count for a service that seemed absent, with the name or address of that service."""
    live: dict[str, set[tuple[str | None, str]]] = field(default_factory=dict)
    """The carriers that hold live counts, with the cluster and name of each service."""
    looked_up: list[Count] = field(default_factory=list)
    """What the lookup has returned in this run. Only the plan's variables show where those numbers went."""

    def note(self, carrier: str, count: Count) -> None:
        if count.live_count is None:
            self.note_absent(carrier, count.service)
        else:
            self.live.setdefault(carrier, set()).add((count.cluster, count.service))

    def note_absent(self, carrier: str, service: str) -> None:
        self.absent.setdefault(carrier, service)

    def note_lookups(self, run_folder: Path) -> None:
        notes = run_folder / _LOOKUP_NOTES
        lines = dict.fromkeys(notes.read_text().splitlines() if notes.exists() else ())
        self.looked_up = [Count(*json.loads(line)) for line in lines]

    def note_variable(self, name: str, value: Any) -> None:
        """Take a variable for the carrier of each number in it that the lookup has returned."""
        numbers = set(_leaves(value))
        for count in self.looked_up:
            if str(count.desired_count) in numbers:
                self.note(f"var.{name}", count)


def remember_lookup(run_folder: Path, counts: Iterable[Count]) -> None:
    """Keep the lookup's results for `note_lookups`, which may run in another process."""
    with (run_folder / _LOOKUP_NOTES).open("ab", buffering=0) as notes:
        notes.write("".join(f"{json.dumps(count)}\n" for count in counts).encode())


def count_inputs(folder: Path, binary_path: str | None, address: str) -> set[str] | None:
    """Return what a service's `desired_count` refers to, or None if its block is not on disk."""
    *path, kind, name = (part.name for part in parse_address(address))
    module = Configuration(folder, binary_path).root
    for call in path[1::2]:
        if not (child := module.child(call)):
            return None
        module = child
    block = module.files.find("resource", kind, name)
    return inputs_behind(Place(module, block, block.get("desired_count"))) if block else None


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(item)
    else:
        yield str(value)
