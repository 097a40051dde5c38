# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Requests to a machine, over the task's connection. The one place that uses the private side of Ansible's actions."""

from __future__ import annotations

import re
import secrets
from collections.abc import Iterable, Mapping
from typing import Any

from ansible.errors import AnsibleConnectionFailure
from ansible.playbook.play_context import PlayContext
from ansible.plugins.action import ActionBase
from ansible.plugins.loader import connection_loader

from .._common.errors import HandoffError
from .dialects import Call, Posix, PowerShell


class Shell:
    def __init__(self, action: ActionBase, environment: Mapping[str, str]) -> None:
        self._action = action
        self._connection: Any = action._connection
        self.windows = bool(getattr(self._connection._shell, "_IS_WINDOWS", False))
        self.dialect = PowerShell() if self.windows else Posix()
        self.address = action._play_context.remote_addr if self._connection.transport != "local" else None
        self.token = secrets.token_hex(8)
        for name in environment:
            if not self.dialect.variable_name.fullmatch(name):
                raise HandoffError(f"{name!r} cannot name an environment variable. Use letters, digits and _.")
        self.preamble: list[Call] = [("set_variable", name, value) for name, value in environment.items()]
        """What every request starts with."""
        become = self._connection.become
        # su and its like want a terminal, and Ansible gives none to a command that has input.
        self._takes_input = self.windows or (self._connection.has_pipelining and (not become or become.name == "sudo"))
        if self._connection.transport == "ssh":
            # After a cut connection, a retry would run a script for the second time.
            self._connection.set_option("reconnection_retries", 0)

    def log_in(self) -> None:
        """Raise `AnsibleConnectionFailure` unless a command runs."""
        result = self._action._low_level_execute_command(f"echo {self.token}", sudoable=False)
        if self.token not in result["stdout"]:
            raise AnsibleConnectionFailure(f"The login runs no commands: {_said(result)}")

    def reconnect(self) -> None:
        self._connection.reset()

    def call(self, calls: Iterable[Call], payload: bytes = b"") -> list[bytes]:
        """The replies of the verbs, in one round trip."""
        if self.windows and self._connection.become:
            raise HandoffError("become has no effect on Windows here. Set become: false and log in as that user.")
        result = self._execute(*self.dialect.request(self.token, [*self.preamble, *calls], payload))
        output = result["stdout"]
        if not self.windows and f"{self.token} end\n" not in output:
            output = output.replace("\r\n", "\n")  # The work of a terminal.
        _banner, *frames = re.split(rf"(?:^|\n){self.token} (\w+)\r?\n", output)
        kinds, replies = frames[::2], frames[1::2]
        if "error" in kinds:
            raise HandoffError(self.dialect.decode(replies[kinds.index("error")]).decode(errors="replace").strip())
        if "end" not in kinds:
            said = result["stderr"].strip() if kinds else _said(result)
            raise HandoffError(f"The machine's shell stopped with status {result['rc']}: {said}")
        return [self.dialect.decode(reply) for reply in replies[:-1]]

    def _execute(self, command: str, data: bytes) -> dict[str, Any]:
        def execute(line: str, data: bytes | None) -> dict[str, Any]:
            return dict(self._action._low_level_execute_command(line, in_data=data, encoding_errors="surrogateescape"))

        if self._takes_input:
            result = execute(command, data)
            if "must have a tty" not in result["stderr"]:  # sudo's requiretty
                return result
            self._takes_input = False
        folder = self._action._make_tmp_path()
        try:
            path = self._action._transfer_data(self._connection._shell.join_path(folder, "request"), data)
            self._action._fixup_perms2((folder, path), execute=False)
            return execute(f"{{ {command}; }} <{self._connection._shell.quote(path)}", None)
        finally:
            self._action._remove_tmp_path(folder, force=True)


def _said(result: Mapping[str, Any]) -> str:
    return f"{result['stdout']} {result['stderr']}".strip()


def move_to_controller(action: ActionBase) -> bool:
    """Give the action a local connection in place of the machine's. Returns whether `become` applies there.

    A play's or a host's `become` is meant for the machine, so it follows only when the task itself asks for it.
    """
    if action._connection.transport != "local":
        become = action._connection.become if "become" in (action._task.get_ds() or {}) else None
        action._play_context = PlayContext()
        action._connection = connection_loader.get("ansible.builtin.local", action._play_context, None)
        action._connection.set_options()
        action._connection._shell.set_options()
        if become:
            action._connection.set_become_plugin(become)
    return bool(action._connection.become)
