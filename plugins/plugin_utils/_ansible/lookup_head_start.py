# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The work that the main process does for the lookups of its workers."""

from __future__ import annotations

from functools import cache, partial
from typing import TYPE_CHECKING

from ansible.plugins.loader import lookup_loader

from .._lookups.head_start import HeadStart

if TYPE_CHECKING:
    from .._lookups.index import StateIndex

_LOOKUPS = ("ecs_desired_count", "expression", "output", "resource")


def prepare_for_lookups() -> None:
    """Be ready to work ahead on the states that the inventory is about to keep."""
    head_start().start_over()


@cache
def head_start() -> HeadStart:
    """Return the one `HeadStart`. It serves workers only if the inventory has called this before they were forked."""
    # Loading a lookup compiles its modules and parses its documentation.
    loading = {name: partial(lookup_loader.get, f"handoff.terraform.{name}", class_only=True) for name in _LOOKUPS}
    return HeadStart(
        {
            **loading,
            "corrections": lambda: [index.corrected_machines(include_sensitive=False) for index in _indexes()],
            "sensitive corrections": lambda: [index.corrected_machines(include_sensitive=True) for index in _indexes()],
            "relations": lambda: [index.relations for index in _indexes()],
        }
    )


def _indexes() -> list[StateIndex]:
    from .._lookups.index import indexes_of_inventory

    return indexes_of_inventory()
