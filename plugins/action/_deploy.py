# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps that the deploy and destroy playbooks take on the controller."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar

from ansible import constants

from ..plugin_utils._ansible.templating import resolve
from ..plugin_utils._common.errors import HandoffError, listing
from ..plugin_utils._deploy.pending import Pending
from ..plugin_utils._deploy.settings import FROM_INVENTORY, live_counts, source_options, state_identity
from ..plugin_utils._terraform import options
from . import apply


class ActionModule(apply.ActionModule):
    ARGUMENTS: ClassVar = {
        "step": {"type": "str", "required": True, "choices": ["plan", "apply", "find_created", "finish"]},
        "destroy": {"type": "bool", "default": False},
    }

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        self._variables, self._destroy = variables, arguments["destroy"]
        self._source = source_options(variables.get("ansible_inventory_sources", ()), self._loader, self._templar)
        self._pending = Pending(Path(constants.config.get_config_value("ANSIBLE_HOME")), state_identity(self._source))
        steps = {"plan": self._plan, "apply": self._apply, "find_created": self._find_created, "finish": self._finish}
        return steps[arguments["step"]]()

    def _plan(self) -> dict[str, Any]:
        if self._destroy and str(self._setting("confirm_destroy")).lower() not in ("true", "yes"):
            raise HandoffError(
                f"This would destroy everything that {self._source['project_path']} manages. "
                "If that is meant, add `-e handoff_confirm_destroy=true`."
            )
        counts = live_counts(self._setting("ecs_services") or {}, self._source, self._display)
        plan = self._terraform(counts, plan_only=True)
        destroying = [plan["moved"].get(address, address) for address in plan["destroyed"] + plan["replaced"]]
        if destroying and "terraform" not in self._variables["groups"]:
            raise HandoffError("The inventory could not be read (see above), so no destroy-time task could run.")
        # As in Terraform, a machine whose creation failed is not asked to shut down properly.
        doomed = [
            name
            for name, host in self._hosts().items()
            if host["tf_address"] in destroying and not host.get("tf_tainted")
        ]
        return plan | {"counts": counts, "destroying": destroying, "doomed": doomed}

    def _apply(self) -> dict[str, Any]:
        plan, hosts = self._setting("plan"), self._variables["hostvars"]
        if unready := [name for name in plan["doomed"] if not hosts[name].get("handoff_ready_to_destroy")]:
            raise HandoffError(
                f"Nothing was applied, since the destroy-time tasks failed or did not run on {listing(unready)}. "
                "Mend that and run again, or skip them with `-e handoff_destroy_tasks=`."
            )
        earlier = self._pending.read()
        result = self._terraform(plan["counts"], plan_only=False)
        earlier |= {address for address, previous in plan["moved"].items() if previous in earlier}
        self._pending.write(earlier - set(result["destroyed"]) | {*result["created"], *result["replaced"]})
        return result

    def _find_created(self) -> dict[str, Any]:
        if "terraform" not in self._variables["groups"]:
            raise HandoffError(
                "The apply is done, but the inventory could not be read after it. See the warning above."
            )
        pending = self._pending.read()
        return {"hosts": [name for name, host in self._hosts().items() if host["tf_address"] in pending]}

    def _finish(self) -> dict[str, Any]:
        unfinished = {host["tf_address"] for host in self._hosts().values() if not host.get("handoff_configured")}
        self._pending.write(self._pending.read() & unfinished)
        return {}

    def _terraform(self, counts: dict[str, int], *, plan_only: bool) -> dict[str, Any]:
        for name in filter(self._setting, FROM_INVENTORY):
            raise HandoffError(f"handoff_{name} is not read. Set {name} in the inventory file, for the hosts too.")
        for name in filter(self._setting, ("state", "plan_file")):
            raise HandoffError(f"handoff_{name} is not read. To only plan, use --check; else use the apply module.")
        given = {name: self._setting(name) for name in options.ARGUMENTS}
        given |= {name: self._source[name] for name in FROM_INVENTORY}
        given |= {"binary_path": given["binary_path"] or self._source["binary_path"], "state": None}
        arguments = self.checked(given, options.ARGUMENTS)
        arguments["variables"] = (arguments["variables"] or {}) | counts
        arguments["state"] = "absent" if self._destroy else "present"
        # Ansible removes this folder when it exits, however the run ends.
        plan_file = Path(constants.DEFAULT_LOCAL_TMP, "handoff.tfplan")  # type: ignore[attr-defined]
        arguments["plan_file"] = None if self._task.check_mode else str(plan_file)
        return self.converge(arguments, self._variables, plan_only=plan_only)

    def _setting(self, name: str) -> Any:
        return resolve(self._templar, f"handoff_{name}", self._variables.get(f"handoff_{name}"))

    def _hosts(self) -> dict[str, Any]:
        every = {name: self._variables["hostvars"][name] for name in self._variables["groups"].get("terraform", ())}
        return {name: host for name, host in every.items() if "tf_address" in host}
