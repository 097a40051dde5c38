# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What file, remote_exec and local_exec share: deciding whether a step is due, and finding its local files."""

from __future__ import annotations

import json
from abc import abstractmethod
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, ClassVar

from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.parsing.vault import is_encrypted_file

from .._ansible.action import Action
from .._ansible.templating import resolve
from .._common.errors import HandoffError
from .._common.markers import Marker, fingerprint
from .dialects import Call
from .shell import Shell
from .waiting import Wait

ONCE: dict[str, dict[str, Any]] = {"once": {"type": "str"}, "triggers": {"type": "raw"}}
TIMEOUT: dict[str, dict[str, Any]] = {"timeout": {"type": "str", "default": "5m"}}
COMMAND: dict[str, dict[str, Any]] = {
    "creates": {"type": "str"},
    "removes": {"type": "str"},
    "stream": {"type": "bool", "default": False},
}


def spell(value: object) -> str:
    """A value as Terraform turns it into a string; a list or map as JSON."""
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else format(Decimal(repr(value)), "f")
    return json.dumps(value, default=str) if isinstance(value, bool | list | dict) else str(value)


class Step(Action):
    IDLE_RESULT: ClassVar[Mapping[str, Any]] = {}
    """What a step that is not due returns, so that tasks which read its result still work."""

    @abstractmethod
    def prepare(self, arguments: dict[str, Any]) -> None:
        """Check all that can be checked without the machine."""

    @abstractmethod
    def provision(self, shell: Shell, arguments: dict[str, Any], record: tuple[str, str] | None) -> dict[str, Any]:
        """Do the step. `record` is the name and text of the marker to write if it succeeds."""

    def connect(self, arguments: dict[str, Any], variables: dict[str, Any]) -> Shell:
        shell = Shell(self, self.task_environment())
        Wait(shell, arguments["timeout"], self.host, self._display).for_login()
        return shell

    def scope(self, variables: dict[str, Any]) -> object:
        """What sets this run apart from others for the same machine whose markers may be in the same folder."""
        delegate = variables.get("ansible_delegated_vars", {}).get(self._task.delegate_to, {})
        machine = resolve(self._templar, "tf_id", delegate.get("tf_id"))
        return None if machine == resolve(self._templar, "tf_id", variables.get("tf_id")) else machine

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        marker, fields = self._marker(arguments, variables)
        adopt = marker is not None and self._adopting(variables)
        try:
            if not adopt:
                self.prepare(arguments)
            shell = self.connect(arguments, variables)
            if (
                marker
                and marker.parse(*shell.call([("read_marker", marker.name)])).get("triggers") == fields["triggers"]
            ):
                return self._idle(f"{arguments['once']!r} has already run for this machine.")
            record = (marker.name, marker.text(**fields)) if marker else None
            if record and adopt:
                if not self._task.check_mode:
                    shell.call([("prepare_marker", record[0]), ("write_marker", *record)])
                return self._idle(f"{arguments['once']!r} is adopted: taken as done without running.")
            if reason := self._guarded(shell, arguments):
                return self._idle(reason)
            if record and not self._task.check_mode:
                shell.preamble.append(("prepare_marker", record[0]))
            return self.provision(shell, arguments, record)
        except OSError as error:
            raise HandoffError(f"{error.filename} cannot be read on the controller: {error.strerror}.") from error
        finally:
            self._loader.cleanup_all_tmp_files()

    def find_local(self, option: str, name: str) -> Path:
        """A file or folder on the controller, looked for where `copy` looks."""
        if not name:
            raise HandoffError(f"{option} is empty. Give a path on the controller.")
        try:
            return Path(self._find_needle("files", name.rstrip("/") or name))
        except AnsibleError as error:
            raise HandoffError(
                f"{option} {name} is not on the controller. A relative path starts at the playbook, the role or their "
                "files folder, and patterns are not expanded."
            ) from error

    def decrypted(self, path: Path) -> Path:
        """The file, or a private plain copy if Ansible Vault encrypted it."""
        with path.open("rb") as file:
            encrypted = is_encrypted_file(file, count=len("$ANSIBLE_VAULT"))
        return Path(self._loader.get_real_file(str(path))) if encrypted else path

    def _idle(self, reason: str) -> dict[str, Any]:
        return {**self.IDLE_RESULT, "msg": reason}

    def _marker(self, arguments: dict[str, Any], variables: dict[str, Any]) -> tuple[Marker | None, dict[str, str]]:
        label = arguments["once"]
        if label is None:
            if arguments["triggers"] is not None:
                raise HandoffError("triggers needs once, the label under which their last value is remembered.")
            return None, {}
        if label.lower() in ("", "true", "false", "yes", "no"):
            raise HandoffError(f"once is {label!r}, but takes a label that names this step, such as 'bootstrap'.")
        machine = str(resolve(self._templar, "tf_id", variables.get("tf_id")) or self.host)
        looping = self._task.loop is not None or self._task.loop_with
        item = variables.get(variables.get("ansible_loop_var", "")) if looping else None
        fields = {"once": label, "machine": machine, "triggers": fingerprint(arguments["triggers"])}
        return Marker.of("once", machine, label, item, self.scope(variables)), fields

    def _adopting(self, variables: dict[str, Any]) -> bool:
        try:
            return bool(boolean(resolve(self._templar, "handoff_adopt", variables.get("handoff_adopt", False))))
        except TypeError as error:
            raise HandoffError("The variable handoff_adopt must be true or false.") from error

    def _guarded(self, shell: Shell, arguments: dict[str, Any]) -> str | None:
        """Why `creates` or `removes` holds the step back."""
        guards = {name: arguments[name] for name in ("creates", "removes") if arguments.get(name)}
        calls: list[Call] = [("exists", pattern) for pattern in guards.values()]
        for (name, pattern), found in zip(guards.items(), shell.call(calls) if calls else [], strict=True):
            if bool(found) == (name == "creates"):
                return f"Not run, since {pattern} {'exists' if found else 'does not exist'}."
        return None
