# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The chef, habitat, puppet and salt-masterless provisioners, as calls of our roles."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from ..._hcl.blocks import Block
from ..._hcl.expressions import Expression
from ..reading.provisioners import Provisioner
from .problems import Unconvertible
from .values import Values

ROLES = {"chef": "chef", "habitat": "habitat", "puppet": "puppet", "salt-masterless": "salt_masterless"}

_Spec = Mapping[str, Mapping[str, Any]]

_LOCAL_PATHS = ("local_state_tree", "local_pillar_roots", "minion_config_file")


@functools.cache
def _spec(role: str) -> _Spec:
    path = Path(__file__).parents[4] / "roles" / role / "meta/argument_specs.yml"
    options = yaml.safe_load(path.read_bytes())["argument_specs"]["main"]["options"]
    return {name.removeprefix(f"{role}_"): option for name, option in options.items()}


def secret_arguments(provisioner: Provisioner) -> Iterator[tuple[str, Expression]]:
    """Yield keys and tokens. Other arguments that a role hides, such as `user_toml`, are mostly plain settings."""
    if role := ROLES.get(provisioner.kind):
        for block in (provisioner.block, *provisioner.block.blocks("service")):
            for name, value in block.arguments.items():
                if name != "ring_key" and name.endswith(("_key", "_key_content", "_secret", "_token")):
                    yield f"{role}_{name}_value", value


def role_variables(
    provisioner: Provisioner, values: Values, prepare: Callable[[Expression], Expression]
) -> dict[str, Any]:
    """`prepare` checks an expression, and takes its secrets out."""

    def translate(block: Block, arguments: Mapping[str, Expression], spec: _Spec) -> dict[str, Any]:
        translated: dict[str, Any] = {}
        for name, value in arguments.items():
            if name not in spec:
                raise Unconvertible(value.span, "the provisioner has no such argument", quote=name)
            if inner := spec[name].get("options"):
                translated[name] = [translate(each, each.arguments, inner) for each in block.blocks(name)]
            elif name in _LOCAL_PATHS:
                translated[name] = values.path(prepare(value))
            elif name == "ohai_hints":
                translated[name] = values.paths(prepare(value))
            elif spec[name].get("type", "str") == "str":
                translated[name] = values.text(prepare(value), exact=True)
            else:
                translated[name] = values.data(prepare(value))
        return {name: value for name, value in translated.items() if value is not None}

    role = ROLES[provisioner.kind]
    arguments = translate(provisioner.block, provisioner.arguments, _spec(role))
    return {f"{role}_{name}": value for name, value in arguments.items()}


def role_task(provisioner: Provisioner, variables: dict[str, Any], marker: dict[str, Any]) -> dict[str, Any]:
    """Return the block that runs the role. `marker` holds the arguments that make it run once, if it is to."""
    tool = provisioner.kind.partition("-")[0].capitalize()
    run: dict[str, Any] = {
        "name": f"Run {tool}",
        "ansible.builtin.include_role": {"name": f"handoff.terraform.{ROLES[provisioner.kind]}"},
        "vars": variables,
    }
    tasks = [run]
    if "once" in marker:
        # A role has no `once`, so an empty step keeps the marker for it.
        empty_step = {"handoff.terraform.remote_exec": {"inline": ["exit 0"], **marker}}
        run["when"] = "due is reachable and due is changed"
        ask = {"name": f"Ask whether {tool} is due", **empty_step, "check_mode": True, "register": "due"}
        tasks = [ask, run, {"name": f"Note that {tool} has run", **empty_step}]
    name = f"Hand the machine to {tool}"
    if not provisioner.continues:
        return {"name": name, "block": tasks}
    rescue = {"name": f"Go on without {tool}", "ansible.builtin.debug": {"msg": "on_failure is continue."}}
    return {"name": name, "ignore_unreachable": True, "block": tasks, "rescue": [rescue]}
