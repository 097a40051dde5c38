# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a configuration and a plan say about the root module's input variables."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError
from .._configuration.files import read_folder
from .._configuration.variables import read_values
from .._hcl.expressions import Literal
from .._hcl.folder import Folder


def planned_variables(plan: Mapping[str, Any], files: Folder) -> dict[str, Any]:
    """Return the values of a plan's variables.

    A number from `-var` is a string here, and stays one: Terraform converts it for a new plan, and compares it as it
    is for an apply. Ephemeral variables are left out, since a plan shows their defaults whatever they were given.
    """
    values = {name: variable.get("value") for name, variable in plan.get("variables", {}).items()}
    ephemeral = declared_with("ephemeral", values, files)
    return {name: value for name, value in values.items() if name not in ephemeral}


def names_in_files(files: Sequence[Path], folder: Path) -> set[str]:
    """Return the variables to which some `.tfvars` files give a value other than null."""
    values = read_values(files, folder)
    return {name for name, value in values.items() if not (isinstance(value, Literal) and value.value is None)}


def names_in_environment(env: Mapping[str, str], folder: Path) -> set[str]:
    """Return the variables that an environment gives to `apply`, by `TF_VAR_name` or in `TF_CLI_ARGS`."""
    names = {name.removeprefix("TF_VAR_") for name in env if name.startswith("TF_VAR_")}
    words = iter(shlex.split(f"{env.get('TF_CLI_ARGS', '')} {env.get('TF_CLI_ARGS_apply', '')}"))
    for word in words:
        option, _, value = word.lstrip("-").partition("=")
        if option == "var":
            names.add((value or next(words, "")).partition("=")[0])
        elif option == "var-file":
            names |= names_in_files([folder / (value or next(words, ""))], folder)
    return names


def has_const_variables(folder: Path) -> bool:
    """Tell whether Terraform needs variables even to load the configuration, as it can from 1.15 for module sources."""
    with suppress(HandoffError):  # A broken file is for Terraform to report.
        files = read_folder(folder, tofu=False).files("variable", "const")
        return any(block.get("const") for file in files for block in file.blocks("variable", 1))
    return False


def declared_with(switch: str, names: Iterable[str], files: Folder) -> set[str]:
    """Return those of the variables whose declaration turns a switch on, such as `sensitive`."""
    found = set()
    for name in names:
        settings = [block.get(switch) for block in files.blocks("variable", name, holding=switch)]
        # Override files come last.
        literals = [setting.value for setting in settings if isinstance(setting, Literal)]
        if literals and literals[-1] in (True, "true"):
            found.add(name)
    return found
