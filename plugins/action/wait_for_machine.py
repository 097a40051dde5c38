# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The waiting that Terraform's `connection` block does."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._ansible.action import Action
from ..plugin_utils._steps.shell import Shell
from ..plugin_utils._steps.step import TIMEOUT
from ..plugin_utils._steps.waiting import Wait


class ActionModule(Action):
    ARGUMENTS: ClassVar = {**TIMEOUT, "cloud_init": {"type": "bool", "default": False}}

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        wait = Wait(Shell(self, self.task_environment()), arguments["timeout"], self.host, self._display)
        wait.for_login()
        result = {"cloud_init": wait.for_cloud_init()} if arguments["cloud_init"] else {}
        return {**result, "elapsed": round(wait.elapsed, 1)}
