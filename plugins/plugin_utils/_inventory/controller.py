# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What building an inventory needs from Ansible. `_ansible` supplies it, so that this package imports none of it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from .._common.log import Log
from .inventory_files import Parser
from .model import Host

if TYPE_CHECKING:
    from .explanations import Explanation


class JinjaOptions(Protocol):
    """The options that hold Jinja: `filters`, `compose`, `groups` and `keyed_groups`."""

    mentioned: set[str]
    """The variables and attributes that the expressions use."""
    words: set[str]
    """The keys and the quoted texts in the expressions, any of which may be the key of a tag."""

    def rejection(self, host: Host, shared: dict[str, Any]) -> str | None:
        """Return why `filters` leaves the host out, or None if it stays."""

    def shape(self, host: Host, shared: dict[str, Any]) -> None:
        """Give the host its composed variables and groups."""

    def report_failures(self, log: Log) -> None:
        """Tell of each expression that worked for no host."""


class Controller(NamedTuple):
    """The Ansible that is running."""

    log: Log
    earlier_hosts: Mapping[str, Mapping[str, Any]]
    """The variables of each host that an earlier inventory file gave."""
    earlier_source_groups: Collection[str]
    """The groups that carry the variables of a state from an earlier inventory file."""
    expressions: JinjaOptions | None
    is_reserved_name: Callable[[str], bool]
    ssh_setting: Callable[[str], Any]
    home: Callable[[], Path]
    parse_inventory: Parser
    explain: Callable[[Explanation], None] | None = None
    """Takes the explanations. Without it nobody would read them, and they are not worked out."""
