# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the steps need from a connection to a machine. `_ansible.compat.TaskConnection` provides it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Protocol


class Unreachable(Exception):
    """The connection could not be made, or was lost. Ansible then reports the host as unreachable, not as failed."""


class Connection(Protocol):
    """A way to run commands on one machine. Each method that does so returns the status, stdout and stderr."""

    transport: str
    windows: bool
    address: str | None
    become_method: str | None
    has_pipelining: bool
    can_stream: bool

    def execute(self, command: str, data: bytes | None = None, *, become: bool = True) -> tuple[int, str, str]:
        """Run a command with `data` as its input."""

    def stream(
        self, command: str, read: Callable[[], Iterable[bytes]], *, compress: bool = True
    ) -> tuple[int, str, str]:
        """Run a command whose input is read while it is sent. This needs `can_stream`.

        `read` starts from the beginning each time, since Ansible tries again if a shared connection has just closed.
        """

    def execute_with_upload(self, command: str, data: bytes) -> tuple[int, str, str]:
        """Run a command whose input is uploaded to a temporary file first."""

    def forbid_retries(self) -> None:
        """Keep a command from being run again after the connection was cut."""

    def reset(self) -> None:
        """Close the connection, so that the next command makes a new one."""
