# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What `plan -json` and `apply -json` report, line by line."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from .._common.secrets import mask
from .program import without_colours
from .remote import RemoteLog, resource_change

_PROGRESS = ("apply_", "provision_", "action_")
_SUPPRESSED = "(output suppressed due to "
_ABOUT_TARGETS = ("Resource targeting is in effect", "Applied changes may be incomplete")
_NOT_CHANGES = ("read", "noop", "open", "renew", "close")
# The action of a `planned_change` event, as the actions of `show -json`. Any other keeps its name.
_ACTIONS = {
    "replace": ["delete", "create"],
    "remove": ["forget"],
    "noop": ["no-op"],
    "move": ["no-op"],
    "import": ["no-op"],
}


def _ignore(_: str) -> None:
    pass


class Events:
    """Collects the reports of the latest command, and passes on those that are worth watching, with secrets masked."""

    def __init__(self, progress: Callable[[str], None] = _ignore, warn: Callable[[str], None] = _ignore) -> None:
        self._progress = progress
        self._warn = warn
        self._expected: tuple[str, ...] = ()
        self.begin(set())

    def begin(self, secrets: set[str]) -> None:
        """Forget what the previous command reported."""
        self._secrets = secrets
        self._errors: list[str] = []
        self._planned: list[dict[str, Any]] = []
        self._invocations: list[dict[str, Any]] = []
        self._outputs: dict[str, dict[str, Any]] = {}
        self._remote: RemoteLog | None = None
        self._suppressed: set[str] = set()
        """The resources whose latest provisioner has a sensitive or ephemeral value in its block."""
        self.drifted: list[str] = []
        self.outputs: dict[str, dict[str, Any]] | None = None
        """The outputs at the end of a local apply. A sensitive one may lack its value."""
        self.version = ""
        """The name and the version of the program that was started here."""
        self.ran = False
        """Whether Terraform reported anything at all. Terragrunt can exit with 0 without running it."""
        self.started = False
        """Whether any change has begun."""
        self.completed: defaultdict[str, set[str]] = defaultdict(set)
        """The actions that succeeded at each address."""
        self.unstored_state: bytes | None = None
        """The state that Terraform prints when it can write it nowhere."""

    @property
    def errors(self) -> list[str]:
        """The errors that were reported. They are not yet masked."""
        return self._errors + (self._remote.errors() if self._remote else [])

    @property
    def failed(self) -> bool:
        """Whether an error came as an event. Words in a remote log prove nothing: a provisioner may print any."""
        return bool(self._errors)

    def planned_changes(self) -> dict[str, Any]:
        """Return the addresses and actions of the plan in the form of `show -json`, without any values."""
        if self._remote and not (self._planned or self._outputs or self._invocations):
            return self._remote.planned_changes()
        return {
            "resource_changes": list(map(_planned_change, self._planned)),
            "output_changes": self._outputs,
            "action_invocations": list(map(_planned_invocation, self._invocations)),
        }

    def warn(self, message: str) -> None:
        if not message.startswith(self._expected):
            self._warn(mask(message, self._secrets))

    @contextmanager
    def own_targets(self) -> Iterator[None]:
        """Drop Terraform's warnings about `-target`, for a caller that ends with an untargeted apply."""
        self._expected = _ABOUT_TARGETS
        try:
            yield
        finally:
            self._expected = ()

    def read(self, line: bytes) -> None:
        """Take one line of standard output."""
        text = without_colours(line.decode(errors="replace")).rstrip()
        try:
            event = json.loads(text)
            kind, message = event["type"], event["@message"]
        except (ValueError, TypeError, KeyError):
            self._read_text(text)
            return
        self.ran = True
        if kind.startswith(_PROGRESS):
            self._progress(mask(message, self._secrets))
        match kind:
            case "version":
                self.version = self.version or message
                self._errors.clear()  # Terragrunt may be trying again.
            case "apply_start":
                self.started |= event["hook"]["action"] not in _NOT_CHANGES
            case "action_start":
                self.started = True
            case "apply_complete":
                self.completed[event["hook"]["resource"]["addr"]].add(event["hook"]["action"])
            case "provision_start":
                self._suppressed.discard(event["hook"]["resource"]["addr"])
            case "provision_progress" if event["hook"]["output"].startswith(_SUPPRESSED):
                self._suppressed.add(event["hook"]["resource"]["addr"])
            case "resource_drift":
                self.drifted.append(event["change"]["resource"]["addr"])
            case "planned_change":
                self._planned.append(event["change"])
            case "planned_action_invocation":
                self._invocations.append(event["invocation"])
            case "outputs":
                actions = {name: output["action"] for name, output in event["outputs"].items() if "action" in output}
                self.outputs = None if actions or self._remote else event["outputs"]
                self._outputs = {name: {"actions": _ACTIONS.get(action, [action])} for name, action in actions.items()}
            case "diagnostic":
                report = self._errors.append if event["@level"] == "error" else self.warn
                report(_describe(event["diagnostic"], self._suppressed))
            case "log" if "state" in event:
                self.unstored_state = _member_as_written(text, "state").encode()

    def _read_text(self, text: str) -> None:
        """Follow a remote run, which reports in words despite -json. Other text is from wrappers, and is ignored."""
        if self._remote is None:
            self._remote = RemoteLog() if RemoteLog.starts_at(text) else None
        elif step := self._remote.read(text):
            self._progress(mask(text, self._secrets))
            self.started = True
            if step.completed:
                self.completed[step.address].add(step.completed)


def _member_as_written(text: str, name: str) -> str:
    """Return a member of an event as Terraform wrote it, since parsing would round long numbers."""
    rest = text.partition(f'"{name}":')[2].lstrip()
    return rest[: json.JSONDecoder().raw_decode(rest)[1]]


def _planned_change(change: dict[str, Any]) -> dict[str, Any]:
    return resource_change(
        change["resource"]["addr"],
        _ACTIONS.get(change["action"], [change["action"]]),
        previous_address=change.get("previous_resource", {}).get("addr"),
        importing="importing" in change,
    )


def _planned_invocation(invocation: dict[str, Any]) -> dict[str, Any]:
    action, trigger = invocation["action_addr"], invocation.get("lifecycle_trigger")
    return {
        "address": action["addr"],
        "type": action.get("action_type", ""),
        "lifecycle_action_trigger": trigger
        and {
            "triggering_resource_address": trigger["triggering_resource"]["addr"],
            "action_trigger_event": trigger["triggering_event"],
        },
    }


def _describe(diagnostic: dict[str, Any], suppressed: set[str]) -> str:
    """Return a diagnostic as text. Its source snippet is left out, since that may come from a file of secrets."""
    address, detail = diagnostic.get("address"), diagnostic.get("detail", "").strip()
    # Terraform hides what such a provisioner prints, and then quotes it in the error. Masking would miss an ephemeral
    # value, and any that a function has made from a secret.
    if detail.startswith("Error running command") and (address in suppressed if address else suppressed):
        status = re.search(r"': (exit status \d+|signal: \w+)\. Output:", detail)
        detail = (
            f"{status[1] if status else 'It failed'}. The command and its output are not shown, since the "
            "provisioner has a sensitive or ephemeral value."
        )
    parts = [address, diagnostic["summary"], detail]
    if place := diagnostic.get("range"):
        parts.insert(0, f"{place['filename']}:{place['start']['line']}")
    return ": ".join(filter(None, parts))
