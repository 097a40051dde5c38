# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Where code that does not import Ansible sends its messages."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol


class Log(Protocol):
    """The part of Ansible's `Display` that we use."""

    def warning(self, msg: str, /) -> None: ...

    def vvv(self, msg: str, /) -> None: ...


class Silent:
    """A log that drops every message."""

    def warning(self, msg: str, /) -> None:
        pass

    def vvv(self, msg: str, /) -> None:
        pass


class AtOnce(Silent):
    """A log for one who waits. From 2.19, ansible-core holds back a task's warnings until the task has ended."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show = show

    def warning(self, msg: str, /) -> None:
        self._show(msg)
