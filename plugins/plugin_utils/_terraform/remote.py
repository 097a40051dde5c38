# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The log of a run on HCP Terraform or Terraform Enterprise, which Terraform prints in words even with -json."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from .._common.errors import HandoffError
from .._state.addresses import format_key, parse_address
from .program import plain_diagnostics

_KEY = r'\[(?:\d+|"(?:[^"\\]|\\.)*")\]'
_ADDRESS = rf"[\w-]+(?:{_KEY})?(?:\.[\w-]+(?:{_KEY})?)+"
_DEPOSED = r"(?: \(deposed object (?P<deposed>\w+)\))?"
# The words that follow an address in the heading of a planned change. The first that match count.
_PHRASES = {
    "will be created": ["create"],
    "will be updated in-place": ["update"],
    "must be replaced, but": ["create", "forget"],
    "must be replaced": ["delete", "create"],
    "will be replaced": ["delete", "create"],
    "is tainted": ["delete", "create"],
    "will be destroyed": ["delete"],
    "will no longer be managed": ["forget"],
    "will be removed from": ["forget"],
    "will be imported": ["no-op"],
    "has moved to": ["no-op"],
}
_COMPLETED = {"Creation": "create", "Modifications": "update", "Destruction": "delete"}
_OUTPUT_ACTIONS = {"+": "create", "~": "update", "-": "delete"}


class ResourceWork(NamedTuple):
    """A line about work on one resource. `completed` is the action that has succeeded, if one has."""

    address: str
    completed: str | None


class RemoteLog:
    """Collects the lines of one remote run."""

    def __init__(self) -> None:
        self._lines: list[str] = []

    @staticmethod
    def starts_at(line: str) -> bool:
        return line.startswith(("Running plan in ", "Running apply in "))

    def read(self, line: str) -> ResourceWork | None:
        """Keep a line, and return its meaning if it reports work on a resource."""
        self._lines.append(line)
        doing = r"(?:Still )?(?i:creating|modifying|destroying)\.\.\."
        match = re.match(rf"({_ADDRESS}){_DEPOSED}: (?:{doing}|(?P<noun>{'|'.join(_COMPLETED)}) complete)", line)
        return ResourceWork(match[1], _COMPLETED.get(match["noun"])) if match else None

    def errors(self) -> list[str]:
        """Return the log from its first error on, or nothing if it has none."""
        text = "\n".join(self._lines)
        first = re.search(r"(?m)^(?:\u2502 )?Error: ", text)
        return [plain_diagnostics(text[first.start() :])] if first else []

    def planned_changes(self) -> dict[str, Any]:
        """Return the plan's addresses and actions in the form of `show -json`."""
        text = "\n".join(self._lines)
        # Changes made outside Terraform come first, under headings of the same form.
        resources = _resource_changes(text.partition("will perform the following actions")[2])
        summary = re.search(r"(?m)^Plan: .*?(\d+) to add, (\d+) to change, (\d+) to destroy", text)
        counts = [sum(kind in each["change"]["actions"] for each in resources) for kind in _COMPLETED.values()]
        if counts != (list(map(int, summary.groups())) if summary else [0, 0, 0]):
            raise unreadable_plan()
        outputs = re.findall(r"(?m)^  ([-+~]) ([\w-]+) += ", text.partition("Changes to Outputs:")[2])
        return {
            "resource_changes": resources,
            "output_changes": {name: {"actions": [_OUTPUT_ACTIONS[sign]]} for sign, name in outputs},
            # The log's words for these are not read, so they become one of `Plan.unknown_parts`.
            "actions to invoke in its remote log": re.search(r"(?m)^Plan: .* [1-9]\d* to invoke", text) is not None,
        }


def unreadable_plan() -> HandoffError:
    return HandoffError(
        "The remote plan has changes, but its log does not say which. See the run on the server, "
        "or set the workspace's execution mode to local."
    )


def resource_change(
    address: str, actions: list[str], *, previous_address: str | None = None, importing: bool = False
) -> dict[str, Any]:
    """Return an entry of `resource_changes` that has no values."""
    parts, modules = parse_address(address), []
    while len(parts) > 3:
        modules.append(f"module.{parts[1].name}{format_key(parts[1].key)}")
        parts = parts[2:]
    entry = {
        "address": address,
        "module_address": ".".join(modules) or None,
        "mode": parts[0].name if len(parts) == 3 else "managed",
        "type": parts[-2].name,
        "name": parts[-1].name,
        "index": parts[-1].key,
        "previous_address": previous_address,
        "change": {"actions": actions, "importing": {}} if importing else {"actions": actions},
    }
    return {name: value for name, value in entry.items() if value is not None}


def _resource_changes(text: str) -> list[dict[str, Any]]:
    heading = rf"(?m)^ {{1,2}}# ({_ADDRESS}){_DEPOSED} ({'|'.join(_PHRASES)})(.*)((?:\n {{1,2}}# \(.*)*)"
    changes = []
    for address, deposed, phrase, rest, notes in re.findall(heading, text):
        moved = re.search(rf"\(moved from ({_ADDRESS})\)", notes)
        if phrase == "has moved to":
            change = resource_change(rest.strip(), _PHRASES[phrase], previous_address=address)
        else:
            imports = phrase == "will be imported" or "(imported from" in notes
            change = resource_change(
                address, _PHRASES[phrase], previous_address=moved[1] if moved else None, importing=imports
            )
        changes.append(change | {"deposed": deposed} if deposed else change)
    return changes
