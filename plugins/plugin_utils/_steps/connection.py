# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the steps need from a connection to a machine. `_ansible.compat.TaskConnection` provides it."""

from __future__ import annotations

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

    def execute(
        self, command: str, data: bytes | None = None, *, become: bool = True, compress: bool = True
    ) -> tuple[int, str, str]:
        """Run a command with `data` as its input."""

    def execute_with_upload(self, command: str, data: bytes) -> tuple[int, str, str]:
        """Run a command whose input is uploaded to a temporary file first."""

    def forbid_retries(self) -> None:
        """Keep a command from being run again after the connection was cut."""

    def reset(self) -> None:
        """Close the connection, so that the next command makes a new one."""
