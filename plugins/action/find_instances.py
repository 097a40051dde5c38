# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The first task of a converted playbook."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._ansible.provisioning import InstanceAction
from ..plugin_utils._common.errors import HandoffError, listing
from ..plugin_utils._provisioning.finding import Stack, hosts_to_add, unlisted_blocks
from ..plugin_utils._provisioning.moves import check_names
from ..plugin_utils._provisioning.scope import overriding_name


class ActionModule(InstanceAction):
    ARGUMENTS: ClassVar = {
        "resources": {"type": "list", "elements": "str", "required": True},
        "source": {"type": "str"},
        "deploying": {"type": "bool", "default": False},
    }

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        blocks = arguments["resources"]
        stacks = self.stacks(variables, arguments["source"], blocks)
        for stack in stacks:
            check_names(blocks, stack.root, stack.state)
        if arguments["deploying"]:
            if self.setting(variables, "handoff_adopt", {"type": "bool"}):
                raise HandoffError(
                    "With handoff_adopt, this playbook would make instances and skip their steps. Nothing was changed. "
                    "Adopt with provision.yml."
                )
            _check_deployment(stacks, blocks, variables)
        return {"hosts": hosts_to_add(stacks, blocks)}


def _check_deployment(stacks: list[Stack], blocks: list[str], variables: dict[str, Any]) -> None:
    if unlisted := unlisted_blocks(stacks, blocks):
        raise HandoffError(
            f"The inventory's option `instances` lacks {listing(unlisted)}, so those steps would be skipped. "
            "Nothing was changed. Copy that option from the terraform.yml that the converter wrote."
        )
    for name in (name for stack in stacks for name in stack.root.files.names("variable")):
        if overriding_name(name) in variables:
            raise HandoffError(
                f"{overriding_name(name)} reaches only the steps, and Terraform would apply another value. Nothing was "
                f"changed. Give {name} in handoff_variables, or as TF_VAR_{name}."
            )
