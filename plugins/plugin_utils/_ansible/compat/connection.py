# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Running commands through a task's connection."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import IO, TYPE_CHECKING, Any

from ansible.errors import AnsibleConnectionFailure

if TYPE_CHECKING:
    from ansible.plugins.action import ActionBase


_SSH_ARGS = "-C -o ControlMaster=auto -o ControlPersist=60s"
"""The default of the ssh connection's option `ssh_args`."""


class TaskConnection:
    """The connection of a task, for running commands on a machine that may have no Python."""

    def __init__(self, action: ActionBase) -> None:
        self._action = action
        self._plugin: Any = action._connection
        self.transport: str = self._plugin.transport
        self.windows = bool(getattr(self._plugin._shell, "_IS_WINDOWS", False))
        self.address: str | None = None if self.transport == "local" else action._play_context.remote_addr
        self.port: int | None = action._play_context.port
        self.become_method: str | None = self._plugin.become.name if self._plugin.become else None
        self.has_pipelining = bool(self._plugin.has_pipelining)
        self.can_stream = hasattr(self._plugin, "_send_initial_data")
        self._second_socket = os.urandom(5).hex()

    def execute(self, command: str, data: bytes | None = None, *, become: bool = True) -> tuple[int, str, str]:
        """Run a command with `data` as its input, and return its status, stdout and stderr."""
        with self._reaching():
            result = self._action._low_level_execute_command(
                command, sudoable=become, in_data=data, encoding_errors="surrogateescape"
            )
        return result["rc"], result["stdout"], result["stderr"]

    def stream(
        self, command: str, read: Callable[[], Iterable[bytes]], *, compress: bool = True
    ) -> tuple[int, str, str]:
        """Do as `execute` does, but take each block of the input only when ssh is ready for it."""
        original = self._plugin._send_initial_data

        def send_blocks(stdin: IO[bytes], _stand_in: bytes, process: object) -> None:
            try:
                with suppress(BrokenPipeError):  # ssh has ended, and its status says why.
                    stdin.writelines(read())
            finally:
                original(stdin, b"", process)

        self._plugin._send_initial_data = send_blocks
        try:
            with nullcontext() if compress else self._uncompressed():
                return self.execute(command, b"stand-in")
        finally:
            self._plugin._send_initial_data = original

    def execute_with_upload(self, command: str, data: bytes) -> tuple[int, str, str]:
        """Do as `execute` does, but upload the input to a temporary file first."""
        with self._reaching():
            folder = self._action._make_tmp_path()
            try:
                path = self._action._transfer_data(self._plugin._shell.join_path(folder, "request"), data)
                self._action._fixup_perms2((folder, path), execute=False)
                return self.execute(f"{{ {command}; }} <{self._plugin._shell.quote(path)}")
            finally:
                self._action._remove_tmp_path(folder, force=True)

    def forbid_retries(self) -> None:
        """Keep ssh from running a command again after the connection was cut."""
        if self.transport == "ssh":
            self._plugin.set_option("reconnection_retries", 0)

    def ssh_command(self) -> list[str]:
        """Return the command by which the ssh connection logs in, as far as it decides which host key is expected."""
        option = self._plugin.get_option
        extras = [option(name) or "" for name in ("ssh_args", "ssh_common_args", "ssh_extra_args")]
        unchecked = [] if option("host_key_checking") else ["-o", "StrictHostKeyChecking=no"]
        port = ["-p", str(option("port"))] if option("port") else []
        arguments = [*shlex.split(extras[0]), *unchecked, *port, *shlex.split(" ".join(extras[1:]))]
        return [option("ssh_executable"), *arguments, "--", option("host")]

    def reset(self) -> None:
        """Close the connection, so that the next command makes a new one."""
        self._plugin.reset()

    @contextmanager
    def _uncompressed(self) -> Iterator[None]:
        """Use a second connection, without the compression that Ansible asks of ssh unless the user says otherwise."""
        plugin = self._plugin
        if self.transport != "ssh" or plugin.get_option("ssh_args") != _SSH_ARGS or plugin.get_option("control_path"):
            yield
            return
        # It is this task's own and soon ends, since `meta: reset_connection` would not find it.
        plugin.set_option("ssh_args", "-o ControlMaster=auto -o ControlPersist=5s")
        plugin.set_option("control_path", f"%(directory)s/{self._second_socket}")
        try:
            yield
        finally:
            plugin.set_option("ssh_args", _SSH_ARGS)
            plugin.set_option("control_path", None)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        from ..._steps.connection import Unreachable

        try:
            yield
        except AnsibleConnectionFailure as error:
            raise Unreachable(str(error)) from None
