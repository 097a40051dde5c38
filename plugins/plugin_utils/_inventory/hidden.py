# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Variables that a play can use and a listing does not show.

Such a variable is only a template, which calls the lookup `_login` with the inventory file and the name of a secret.
AWX stores these templates, so their form is a format: this is version 1. A name is never made from the secret itself.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any
from urllib.parse import quote

from .._common.markers import fingerprint
from .._sources.source import Source
from .._state.model import State
from .model import OwnTemplate

VARIABLE_PREFIX = "v1-variable-"

KEPT_VARIABLES: dict[str, Any] = {}
"""The values of the hidden variables that this process has read, by name. Ansible's workers inherit them."""


class Hidden(OwnTemplate):
    """The template that stands for a secret variable of a declared host or group."""

    name: str


class Hider:
    """Hides the secret variables of one state."""

    def __init__(self, inventory_file: Path, position: int, source: Source, state: State) -> None:
        """`position` is the state's among those of the file, since a state that began as a copy shares its lineage."""
        self._inventory_file = inventory_file
        self._scope = (str(inventory_file), position, state.lineage or source.name, source.workspace)

    def hide(self, value: Any, *place: str) -> Hidden:
        """Keep a value, and return its template. `place` tells it from every other of the state."""
        name = VARIABLE_PREFIX + fingerprint([*self._scope, *place])[:32]
        KEPT_VARIABLES[name] = value
        template = Hidden(secret_template(self._inventory_file, name, is_text=isinstance(value, str)))
        template.name = name
        return template


def secret_template(inventory_file: Path, name: str, *, is_text: bool = True) -> OwnTemplate:
    """Return the template that gives the secret of this name."""
    arguments = f"'handoff.terraform._login', '{quote(str(inventory_file))}', '{name}'"
    # Without `string`, Ansible before 2.19 would turn a password such as [1] into a list.
    return OwnTemplate(f"{{{{ lookup({arguments}) | string }}}}" if is_text else f"{{{{ query({arguments})[0] }}}}")


def in_clear(value: Any) -> Any:
    """Return the value of a variable, hidden or not. It is for comparing, and must not be shown."""
    return KEPT_VARIABLES[value.name] if isinstance(value, Hidden) else value


def with_arguments(ours: str, theirs: Any) -> str:
    """Return our arguments for ssh before the user's, which may be hidden."""
    if not isinstance(theirs, OwnTemplate):
        return f"{ours} {theirs}".strip()
    # Ours may hold text from the state, so none of its braces may open an expression.
    return OwnTemplate(ours.replace("{", "{{ '{' }}") + f" {theirs}")
