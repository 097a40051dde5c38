# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The chef, habitat, puppet and salt-masterless provisioners, as calls of our roles."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from .._hcl.blocks import Block
from .._hcl.expressions import Expression
from .code import Code, as_text, constant, mapping, sequence
from .project import Unconvertible
from .scope import Scope
from .text import as_data

ROLES = {"chef": "chef", "habitat": "habitat", "puppet": "puppet", "salt-masterless": "salt_masterless"}
META_ARGUMENTS = ("connection", "when", "on_failure")

Spec = Mapping[str, Mapping[str, Any]]

_LOCAL_PATHS = ("local_state_tree", "local_pillar_roots", "minion_config_file")


@functools.cache
def _spec(role: str) -> Spec:
    path = Path(__file__).parents[3] / "roles" / role / "meta/argument_specs.yml"
    options = yaml.safe_load(path.read_bytes())["argument_specs"]["main"]["options"]
    return {name.removeprefix(f"{role}_"): option for name, option in options.items()}


def secret_arguments(provisioner: Block) -> Iterator[tuple[str, Expression]]:
    """Keys and tokens. Other arguments that a role hides, such as `user_toml`, are mostly plain settings."""
    if role := ROLES.get(provisioner.labels[0]):
        for block in (provisioner, *provisioner.blocks("service")):
            for name, value in block.arguments.items():
                if name != "ring_key" and name.endswith(("_key", "_key_content", "_secret", "_token")):
                    yield f"{role}_{name}_value", value


def role_variables(scope: Scope, provisioner: Block) -> dict[str, Any]:
    role = ROLES[provisioner.labels[0]]
    return {f"{role}_{name}": as_data(code) for name, code in _arguments(scope, provisioner, _spec(role)).items()}


def _arguments(scope: Scope, block: Block, spec: Spec) -> dict[str, Code]:
    codes = {}
    for name, value in block.arguments.items():
        if name in META_ARGUMENTS:
            continue
        if name not in spec:
            raise Unconvertible(value.span, "the provisioner has no such argument", quote=name)
        if inner := spec[name].get("options"):
            entries = [_arguments(scope, each, inner) for each in block.blocks(name)]
            code = sequence([mapping([(constant(key), item) for key, item in entry.items()]) for entry in entries])
        else:
            code = scope.code(value)
        if name in _LOCAL_PATHS:
            code = scope.local_path(as_text(code))
        if not code.is_null:
            codes[name] = scope.local_paths(code) if name == "ohai_hints" else code
    return codes
