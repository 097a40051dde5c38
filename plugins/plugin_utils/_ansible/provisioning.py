# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the actions of a converted playbook share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError
from .._common.options import check_value
from .._inventory.records import inventory_records
from .._provisioning.finding import Stack, chosen_stacks, read_stacks
from .._provisioning.scope import describe, overriding_name, variables_file
from .._state.model import Resource
from . import compat
from .action import Action
from .deployed_variables import deployed_variables
from .folders import base_folder
from .secret_folder import make_secret_folder
from .templating import resolve


class InstanceAction(Action):
    """An action that reads what the inventory has read, and never connects."""

    _requires_connection = False

    def setting(self, variables: Mapping[str, Any], name: str, spec: Mapping[str, Any] | None = None) -> Any:
        """Return one of the host's variables, checked against the spec of an option if there is one."""
        value = resolve(self._templar, name, variables.get(name))
        return value if spec is None or value is None else check_value(value, spec, name)

    def stacks(self, variables: Mapping[str, Any], source: str | None, blocks: Sequence[str]) -> list[Stack]:
        return chosen_stacks(inventory_records(), blocks, source, base_folder(variables))

    def own_instance(self, variables: Mapping[str, Any]) -> tuple[Stack, Resource]:
        """Return the instance that the task's host stands for."""
        address, *place = (self.setting(variables, name) for name in ("tf_address", "tf_source", "tf_workspace"))
        for stack in read_stacks(inventory_records()):
            if [stack.source.name, stack.source.workspace] == place and (resource := stack.instance(str(address))):
                return stack, resource
        raise HandoffError(f"{self.host} is no instance in the state. Run this on a group named tf_instances_...")

    def describe(self, variables: Mapping[str, Any], var_files: Sequence[str]) -> dict[str, Any]:
        """Return `tf_instance`. Terraform's variables get the values that a deployment gives them, then `var_NAME`."""
        stack, resource = self.own_instance(variables)
        values, deployed_files = deployed_variables(self._templar, variables, stack.source)
        files = [*var_files, *deployed_files]
        if any(name.startswith("var_") for name in variables):
            declared = {overriding_name(name): name for name in stack.root.files.names("variable")}
            values |= {declared[name]: self.setting(variables, name) for name in declared if name in variables}
        if values:
            files.append(variables_file(values, make_secret_folder(compat.run_folder() / "handoff-variables")))
        namesakes = [one for one in read_stacks(inventory_records()) if one.source.name == stack.source.name]
        ssh_args = self.setting(variables, "ansible_ssh_args") or compat.ssh_setting("ssh_args")
        return describe(stack, resource, files, with_workspace=len(namesakes) > 1) | {"ssh_args": ssh_args}


def shared_folder() -> Path:
    """Return the folder in which the hosts of this run leave word for each other."""
    return compat.run_folder() / "handoff-provisioning"
