# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the steps of one instance are told about it: the variable `tf_instance` of a converted playbook."""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._inventory.instances import block_address
from .._state.model import Resource
from .finding import Stack


def describe(stack: Stack, resource: Resource, var_files: Sequence[str], *, with_workspace: bool) -> dict[str, Any]:
    """Return the instance's place, and the options with which the `expression` lookup sees what its provisioner saw."""
    options: dict[str, Any] = {"source": stack.source.name, "resource": resource.address, "include_sensitive": True}
    if with_workspace:
        options["workspace"] = stack.source.workspace
    if var_files:
        options["var_files"] = list(var_files)
    return {
        "resource": block_address(resource.address),
        # In a state of Terraform 0.11, the only instance of `count = 1` has no index.
        "key": 0 if resource.key is None else resource.key,
        "folder": str(stack.folder),
        "as_value": options,
        "as_text": options | {"text": True},
    }


def overriding_name(variable: str) -> str:
    """Return the Ansible variable that overrides one of the root module's."""
    return "var_" + re.sub(r"[^a-z0-9]+", "_", variable.lower()).strip("_")


def variables_file(values: Mapping[str, Any], run_folder: Path) -> str:
    """Put values for Terraform's variables in a private file, since a task's result is shown and they may be secret."""
    with tempfile.NamedTemporaryFile("w", dir=run_folder, suffix=".tfvars.json", delete=False) as file:
        json.dump(values, file)
    return file.name
