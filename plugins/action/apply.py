# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The apply module: plan, then apply exactly that plan."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar

from ..plugin_utils._ansible.action import Action
from ..plugin_utils._ansible.compat import run_folder
from ..plugin_utils._ansible.folders import base_folder
from ..plugin_utils._ansible.progress import displayed_events
from ..plugin_utils._desired_count.origins import CountOrigins, count_inputs
from ..plugin_utils._desired_count.plan_check import check_counts_kept
from ..plugin_utils._terraform.arguments import ARGUMENTS
from ..plugin_utils._terraform.converge import converge
from ..plugin_utils._terraform.options import open_project


class ActionModule(Action):
    ARGUMENTS: ClassVar[Mapping[str, Mapping[str, Any]]] = ARGUMENTS
    _requires_connection = False

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        return self.converge(arguments, variables, plan_only=self._task.check_mode or arguments["state"] == "planned")

    def converge(self, arguments: dict[str, Any], variables: dict[str, Any], *, plan_only: bool) -> dict[str, Any]:
        events = displayed_events(no_log=bool(self._task.no_log))
        with open_project(arguments, base_folder(variables), self.task_environment()) as project:
            origins = CountOrigins(partial(count_inputs, project.folder, arguments["binary_path"]))
            origins.note_lookups(run_folder())
            return converge(
                project,
                arguments,
                events,
                plan_only=plan_only,
                diff=bool(self._task.diff),
                check=lambda plan: check_counts_kept(plan.document, origins),
            )
