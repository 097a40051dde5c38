# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The checks that the shipped playbooks make on the controller."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._ansible.action import Action
from ..plugin_utils._ansible.playbook_checks import PlaybookChecks


class ActionModule(Action):
    ARGUMENTS: ClassVar = {
        "playbook": {"type": "str", "required": True, "choices": ["after_apply", "plan", "deploy", "destroy"]},
        "stage": {"type": "str", "required": True, "choices": ["before_plan", "planned", "applied"]},
    }

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        checks = PlaybookChecks(self, variables, arguments["playbook"])
        stages = {"before_plan": checks.before_plan, "planned": checks.planned, "applied": checks.applied}
        stages[arguments["stage"]]()
        return {}
