# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `file` provisioner."""

from __future__ import annotations

from typing import Any, ClassVar

from ansible import constants

from ..plugin_utils._common.errors import HandoffError
from ..plugin_utils._steps.comparison import Permissions, parse_mode
from ..plugin_utils._steps.dialects import Call, to_bytes
from ..plugin_utils._steps.diffs import describe
from ..plugin_utils._steps.placement import place
from ..plugin_utils._steps.shell import Shell
from ..plugin_utils._steps.sources import Content, Tree, read_tree
from ..plugin_utils._steps.step import ONCE, TIMEOUT, Step, spell
from ..plugin_utils._steps.upload import upload


class ActionModule(Step):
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
        if self._task.action == "file" and "destination" not in self._task.args:
            try:
                return dict(self._execute_module("ansible.legacy.file", task_vars=task_vars))
            finally:
                self._remove_tmp_path(self._connection._shell.tmpdir)
        return super().run(tmp, task_vars)

    def prepare(self, arguments: dict[str, Any]) -> None:
        if not arguments["destination"] or "\n" in arguments["destination"]:
            raise HandoffError("destination must be a path on one line.")
        self._wanted = Permissions(parse_mode(arguments["mode"]), arguments["owner"] or "", arguments["group"] or "")
        if arguments["source"] is None:
            data = to_bytes(spell(arguments["content"]))
            self._tree: Tree = {"": Content(data, len(data))}
        else:
            self._tree = read_tree(self.find_local("source", arguments["source"]), self.decrypted)

    def provision(self, shell: Shell, arguments: dict[str, Any], record: tuple[str, str] | None) -> dict[str, Any]:
        if shell.windows and self._wanted != (None, "", ""):
            raise HandoffError("mode, owner and group do not apply to Windows. Leave them out, and use icacls.")
        root, differences, first = place(shell, self._tree, arguments["source"], arguments["destination"], self._wanted)
        result = {"changed": bool(differences.paths), "destination": root, "changed_paths": differences.paths}
        if self._task.diff and not self._task.no_log:
            result["diff"] = describe(shell, differences, constants.config.get_config_value("MAX_FILE_SIZE_FOR_DIFF"))
        last: list[Call] = [("write_marker", *record)] if record else []
        if (differences.paths or first or last) and not self._task.check_mode:
            upload(shell, differences, self._wanted, first, last)
        return result
