# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The work of the `function` filter: Terraform's functions on plain data."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from .._common.errors import HandoffError, suggest
from .._configuration.chance import fresh_world
from .._language.data import from_data, to_data
from .._language.evaluator import Evaluator
from .._language.library import FUNCTIONS
from .._language.types import UNRECORDED
from .._language.values import Null, unmark_deeply

_OF_CONVERTER_1_0 = "convert each_value entries expand get given group module_key modulo splat text"
"""The calls that release 1.0's converter wrote for Terraform's syntax."""


def call_function(name: str, *arguments: Any) -> Any:
    """Return a function's result. Raises `Invalid` where Terraform would report an error."""
    if name in _OF_CONVERTER_1_0.split():
        raise HandoffError(
            f"There is no function {name!r}. If release 1.0's converter wrote this playbook, convert the project again "
            "with --force, from a commit that has its provisioner blocks. Then adopt again: run the new playbook with "
            "-e handoff_adopt=true, and with a --limit that leaves out any instance whose steps are still to run."
        )
    if name not in FUNCTIONS:
        raise HandoffError(f"There is no function {name!r}. {suggest(name, FUNCTIONS)}")
    # Plain data has lost the type that a null had in Terraform.
    values = [from_data(argument, null=Null(UNRECORDED)) for argument in arguments]
    result = FUNCTIONS[name].call(name, values, Evaluator(fresh_world(Path.cwd())))
    return to_data(unmark_deeply(result)[0])
