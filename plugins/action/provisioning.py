# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The tasks before and after an instance's steps."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar

from ..plugin_utils._ansible import compat
from ..plugin_utils._ansible.folders import base_folder
from ..plugin_utils._ansible.machine_notes import Origin
from ..plugin_utils._ansible.provisioning import InstanceAction, shared_folder
from ..plugin_utils._common.errors import HandoffError, listing
from ..plugin_utils._common.options import as_list
from ..plugin_utils._provisioning.attempts import Attempts
from ..plugin_utils._provisioning.finding import Stack
from ..plugin_utils._provisioning.playbook_calls import Queue
from ..plugin_utils._provisioning.records import FOLDER, Record
from ..plugin_utils._provisioning.scope import overriding_name
from ..plugin_utils._provisioning.witnesses import check_variables
from ..plugin_utils._state.model import Resource


class ActionModule(InstanceAction):
    ARGUMENTS: ClassVar = {
        "state": {"type": "str", "required": True, "choices": ["started", "finished"]},
        "var_files": {"type": "list", "elements": "str", "default": []},
        "variables": {"type": "dict", "default": {}},
    }

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        stack, resource = self.own_instance(variables)
        chosen = self.setting(variables, "handoff_provisioned_path", {"type": "str"})
        identity = str(self.setting(variables, "tf_id") or "")
        record = Record(
            Origin(stack.source, stack.state).notes(identity),
            base_folder(variables) / Path(chosen or FOLDER).expanduser(),
            resource,
            identity,
            is_machine=resource.type in stack.record.tables,
            is_chosen=bool(chosen),
        )
        attempts, play = Attempts(shared_folder()), str(variables["ansible_play_name"])
        writes = not self._task.check_mode
        if arguments["state"] == "finished":
            Queue(compat.run_folder()).check_taken(self.host)
            if writes:
                record.write(finished=True)
            attempts.finish(self.host, play)
            return {}

        if failed := attempts.failed_before(play):
            raise HandoffError(f"Not started, since the steps of {listing(failed)} failed.")
        is_new = self._is_made_by_this_run(variables, stack, resource) and not attempts.has_begun(self.host)
        if writes and record.is_finished and is_new:  # It has the id of its predecessor.
            record.start_over()
            record.write(finished=False)
        if record.is_finished:
            if writes:
                record.write_note()
            return {"due": False, "msg": f"{resource.address} is provisioned."}
        adopting = bool(self.setting(variables, "handoff_adopt", {"type": "bool"}))
        if adopting and resource.tainted:
            self._display.warning(f"{resource.address} is not adopted: it is tainted, so its steps may never have run.")
            return {"due": False, "msg": f"{resource.address} is tainted."}
        description = self.describe(variables, arguments["var_files"])
        if writes:
            record.prepare()
        if writes and adopting:
            record.write(finished=True)  # At once, since its steps may have removed their own login.
        attempts.start(self.host, play)
        used = as_list(arguments["variables"].get(description["resource"], []))
        if not adopting and (names := [name for name in used if overriding_name(name) not in variables]):
            check_variables(stack, resource, names, description["as_value"].get("var_files", ()), shared_folder())
        return {"due": True, "adopted": record.is_finished, "generation": record.generation, **description}

    def _is_made_by_this_run(self, variables: dict[str, Any], stack: Stack, resource: Resource) -> bool:
        applied = stack.own_part(variables["hostvars"]["localhost"].get("handoff_applied", {}))
        batch = variables.get("handoff_batch", {})
        kinds = ("created", "replaced")
        return any(resource.address in applied.get(kind, ()) or self.host in batch.get(kind, ()) for kind in kinds)
