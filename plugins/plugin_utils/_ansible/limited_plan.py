# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A `--limit` or `--tags` that leaves out the role `plan`. None of our roles runs then, so none can see to it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError
from ansible.utils.display import Display

from . import compat

_PLAN_ROLE = "handoff.terraform.plan"


def check_limit_keeps_the_plan(variables: Mapping[str, Any]) -> None:
    """Warn, since the user may only want to configure. With an approved plan that cannot be meant, so stop."""
    playbook = compat.RunningPlaybook()
    planning = _planning_plays(playbook)
    # A pattern that is a template may need what an earlier play will set.
    if not planning or any("{{" in str(play.hosts) or _has_hosts(playbook, play) for play in planning):
        return
    message = (
        f"--limit leaves out the host of the role {_PLAN_ROLE}, so nothing is planned or applied. "
        "To deploy, add it, as in `--limit localhost,web`."
    )
    if "handoff_plan_file" in variables:
        raise AnsibleError(message)
    Display().warning(message)


def declare_groups() -> None:
    """Add the groups that the plan would fill, so that Ansible does not warn of each one as if it were misspelt."""
    playbook = compat.RunningPlaybook()
    if not _planning_plays(playbook):
        return
    from .._deploy.roster import GROUPS
    from .deployment_plays import groups_named

    # A template may ask whether a group exists, to learn whether there is a plan.
    for play in (play for play in playbook.plays if "{{" not in str(play.hosts)):
        for name in groups_named(play, GROUPS):
            playbook.inventory.add_group(name)


def _planning_plays(playbook: compat.RunningPlaybook) -> list[Any]:
    # This runs for any playbook with a limit or tags, so it goes by the plays' text: rendering could fail.
    return [play for play in playbook.plays if _PLAN_ROLE in str(play.get_ds())]


def _has_hosts(playbook: compat.RunningPlaybook, play: Any) -> bool:
    return bool(playbook.inventory.get_hosts(play.hosts, ignore_restrictions=True))
