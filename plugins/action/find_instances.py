# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The first task of a converted playbook."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._ansible.provisioning import InstanceAction
from ..plugin_utils._provisioning.finding import hosts_to_add
from ..plugin_utils._provisioning.moves import check_names


class ActionModule(InstanceAction):
    ARGUMENTS: ClassVar = {
        "resources": {"type": "list", "elements": "str", "required": True},
        "source": {"type": "str"},
    }

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        blocks = arguments["resources"]
        stacks = self.stacks(variables, arguments["source"], blocks)
        for stack in stacks:
            check_names(blocks, stack.root, stack.state)
        return {"hosts": hosts_to_add(stacks, blocks)}
