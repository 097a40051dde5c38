# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The tasks of the deprovision playbook."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar

from ..plugin_utils._ansible.folders import base_folder, deployment_folder
from ..plugin_utils._ansible.provisioning import InstanceAction
from ..plugin_utils._common.errors import HandoffError, listing
from ..plugin_utils._common.options import as_list
from ..plugin_utils._deploy.deployment import read_roster
from ..plugin_utils._inventory.records import inventory_records
from ..plugin_utils._provisioning.finding import read_stacks
from ..plugin_utils._provisioning.leaving import SETTINGS, check_none_is_overlooked, leaving_instances, tasks_file
from ..plugin_utils._provisioning.moves import check_not_renamed


class ActionModule(InstanceAction):
    ARGUMENTS: ClassVar = {"step": {"type": "str", "required": True, "choices": ["find", "start", "finish"]}}

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        if arguments["step"] == "find":
            return self._find(variables)
        hostvars = variables["hostvars"]
        instances = hostvars["localhost"]["_handoff_leaving"]["instances"]
        own = instances[self.host] if arguments["step"] == "start" else None
        earlier = [name for name, instance in instances.items() if not own or instance["stage"] < own["stage"]]
        if unfinished := [name for name in earlier if not hostvars[name].get("_handoff_deprovisioned")]:
            raise HandoffError(
                f"Nothing was applied, since the destroy-time steps failed or did not run on {listing(unfinished)}. "
                "Mend that and run again, or skip them with `-e handoff_deprovision=`."
            )
        return self.describe(variables, own["var_files"]) | own if own else {}

    def _find(self, variables: dict[str, Any]) -> dict[str, Any]:
        found: dict[str, Any] = {"instances": {}, "batches": [], "added": []}
        if not (plan := variables.get("handoff_plan")):
            raise HandoffError("There is no plan. The role handoff.terraform.plan must come first, on localhost.")
        if not self.setting(variables, "handoff_deprovision"):
            if "handoff_deprovision" not in variables and plan["destroying"]:
                check_none_is_overlooked(read_stacks(inventory_records()), plan)
            return found
        settings = self.setting(variables, "handoff_deprovision", {"type": "dict", "options": SETTINGS})
        stages = [list(map(str, as_list(stage))) for stage in settings["stages"]]
        blocks = [block for stage in stages for block in stage]
        stacks = self.stacks(variables, settings["source"], blocks) if plan["destroying"] else []
        for stack in stacks:
            check_not_renamed(blocks, stack.root)
        leaving = [instance for stack in stacks for instance in leaving_instances(stack, plan, blocks)]
        # Terraform would have tainted an instance whose creation steps never ended.
        roster = read_roster(deployment_folder())
        spared = {host.name for host in roster.hosts(inventory_records()) if host.can_go_undrained} if roster else set()
        leaving = [instance for instance in leaving if instance.host()["name"] not in spared]
        if plan.get("replaces_in_batches") and (replaced := [one for one in leaving if one.is_replaced]):
            raise HandoffError(
                f"The destroy-time steps of {listing(one.resource.address for one in replaced)} would all run before "
                "the first batch. Deploy without batches, or move the steps to handoff_destroy_tasks."
            )
        for number, stage in enumerate(stages):
            members = [instance for instance in leaving if instance.block in stage]
            found["batches"] += [len(members)] if members else []
            for instance in members:
                host = instance.host()
                folders = [base_folder(variables), Path(variables["playbook_dir"]), instance.stack.folder]
                found["added"] += [host] if "tf_address" in host else []
                found["instances"][host["name"]] = {
                    "stage": number,
                    "tasks": str(tasks_file(instance, settings["tasks"], folders)),
                    "replaced": instance.is_replaced,
                    "var_files": settings["var_files"],
                }
        return found
