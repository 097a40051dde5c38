# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a configuration and a plan say about the root module's input variables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .._configuration.files import read_folder
from .._hcl.expressions import Literal


def planned_variables(plan: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Return the values of a plan's variables.

    A number from `-var` is a string here, and stays one: Terraform converts it for a new plan, and compares it as it
    is for an apply. Ephemeral variables are left out, since a plan shows their defaults whatever they were given.
    """
    values = {name: variable.get("value") for name, variable in plan.get("variables", {}).items()}
    ephemeral = declared_with("ephemeral", values, folder)
    return {name: value for name, value in values.items() if name not in ephemeral}


def declared_with(switch: str, names: Iterable[str], folder: Path) -> set[str]:
    """Return those of the variables whose declaration turns a switch on, such as `sensitive`."""
    configuration, found = read_folder(folder), set()
    for name in names:
        settings = [block.get(switch) for block in configuration.blocks("variable", name, holding=switch)]
        # Override files come last.
        literals = [setting.value for setting in settings if isinstance(setting, Literal)]
        if literals and literals[-1] in (True, "true"):
            found.add(name)
    return found
