# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The work that the main process does for the lookups of its workers."""

from __future__ import annotations

from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING

from ansible.plugins.loader import lookup_loader
from ansible.utils.display import Display

from .._common.errors import HandoffError
from .._inventory.records import inventory_records
from .._lookups.head_start import HeadStart
from .._sources.cache import reread

if TYPE_CHECKING:
    from .._lookups.index import StateIndex

_LOOKUPS = ("ecs_desired_count", "expression", "output", "resource")
_JOBS_BY_SIGN = {
    "handoff.terraform.output": ("output",),
    "handoff.terraform.resource": ("resource", "corrections"),
    "handoff.terraform.expression": ("expression", "parser", "corrections"),
    "related_to=": ("relations",),
}
_COMMON_SYNTAX = '[for k, v in f(a.b[0], "c${d}e", 1, { g = h[*].i }) : { for l in m : l => n } if o == p ? !q : null]'
"""The parser compiles the patterns for each construct when it first meets that construct."""


@cache
def head_start() -> HeadStart:
    """Return the one `HeadStart`. It serves workers only if the inventory has called this before they were forked."""
    # Loading a lookup imports its modules and parses its documentation.
    loading = {name: partial(lookup_loader.get, f"handoff.terraform.{name}", class_only=True) for name in _LOOKUPS}
    return HeadStart(
        {
            **loading,
            "parser": _load_parser,
            "states": _catch_up,
            "corrections": lambda: [index.corrected_machines(include_sensitive=False) for index in _indexes()],
            "sensitive corrections": lambda: [index.corrected_machines(include_sensitive=True) for index in _indexes()],
            "relations": lambda: [index.relations for index in _indexes()],
        }
    )


def anticipate_lookups(text: str) -> None:
    """Ask for the jobs that a task with this text will want, which its first workers would else all do at once."""
    for sign, jobs in _JOBS_BY_SIGN.items():
        if sign in text:
            for job in jobs:
                head_start().ask_for(job)


def _load_parser() -> None:
    from .._hcl.parser import parse_expression

    with suppress(HandoffError):  # Without python-hcl2, the lookup reports that.
        parse_expression(_COMMON_SYNTAX, "")


def _catch_up() -> None:
    """Download those of the inventory's states that have changed."""
    for record in inventory_records():
        for source in record.states:
            with suppress(HandoffError):  # A lookup that needs this state will meet the failure too, and report it.
                reread(source, source.pinned_options, Display())


def _indexes() -> list[StateIndex]:
    from .._lookups.index import indexes_of_inventory

    return indexes_of_inventory()
