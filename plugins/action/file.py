# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `file` provisioner."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._ansible import compat
from ..plugin_utils._ansible.step_action import ONCE, TIMEOUT, StepAction
from ..plugin_utils._common.errors import HandoffError
from ..plugin_utils._steps.copying import Copy, copy_tree
from ..plugin_utils._steps.dialects import encode
from ..plugin_utils._steps.gate import Gate
from ..plugin_utils._steps.permissions import Permissions, parse_mode
from ..plugin_utils._steps.tree import Content, Tree, read_tree
from ..plugin_utils._steps.values import argument_text


class ActionModule(StepAction):
    ARGUMENTS: ClassVar = {
        "source": {"type": "str"},
        "content": {"type": "raw"},
        "destination": {"type": "str", "required": True},
        "mode": {"type": "raw"},
        "owner": {"type": "str"},
        "group": {"type": "str"},
        **ONCE,
        **TIMEOUT,
    }
    EXACTLY_ONE_OF = ("source", "content")
    IDLE_RESULT: ClassVar = {"changed_paths": []}

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        # Once a playbook of ours is loaded, Ansible gives us every task that says `file`, in the user's roles too.
        if self._task.action == "file":
            variables = task_vars or {}
            given = compat.own_arguments(self, "handoff.terraform.file", variables)
            if given.keys().isdisjoint(("destination", "source", "content")):
                defaults = compat.module_defaults(self, "ansible.legacy.file", variables)
                return compat.run_module(self, "ansible.legacy.file", defaults | given, variables)
        return super().run(tmp, task_vars)

    def prepare(self, arguments: dict[str, Any]) -> None:
        source, destination = arguments["source"], arguments["destination"]
        if not destination or "\n" in destination:
            raise HandoffError("destination must be a path on one line.")
        wanted = Permissions(parse_mode(arguments["mode"]), arguments["owner"] or "", arguments["group"] or "")
        if source is None:
            data = encode(argument_text(arguments["content"]))
            tree: Tree = {"": Content(data, len(data))}
        else:
            tree = read_tree(self.find_local("source", source), self.decrypt)
        self._copy = Copy(tree, source, destination, wanted)

    def provision(self, gate: Gate, arguments: dict[str, Any]) -> dict[str, Any]:
        shows_diff = self._task.diff and not self._task.no_log
        diff_limit = compat.setting("MAX_FILE_SIZE_FOR_DIFF") if shows_diff else None
        return copy_tree(gate, self._copy, check_mode=self._task.check_mode, diff_limit=diff_limit)
