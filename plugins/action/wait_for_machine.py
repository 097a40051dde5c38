# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The waiting that Terraform's `connection` block does."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._ansible.machine_notes import keep_host_keys
from ..plugin_utils._ansible.step_action import TIMEOUT, MachineAction


class ActionModule(MachineAction):
    ARGUMENTS: ClassVar = {**TIMEOUT, "cloud_init": {"type": "bool", "default": False}}

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        shell, wait = self.open_shell(arguments["timeout"])
        result = {}
        if arguments["cloud_init"]:
            result["cloud_init"] = wait.for_cloud_init(shell, self._display.warning)
        else:
            wait.for_login()
        elapsed = round(wait.elapsed, 1)
        if not (self._task.check_mode or self._task.delegate_to):
            keep_host_keys(self.host)
        return {**result, "elapsed": elapsed}
