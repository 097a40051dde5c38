# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The private lookup in the names of the tasks of the role plan."""

from __future__ import annotations

DOCUMENTATION = r"""
name: _inventory
short_description: Private part of the role plan
version_added: 1.1.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - Adds the inventory that C(handoff_inventory) names to those of the command line.
  - Fills the groups of a deployment, and has its batches opened and closed.
  - It stands in a task's name, since Ansible renders that in its main process, which owns the inventory and the plays.
  - Not for use in other playbooks, since it may change in any release.
"""

EXAMPLES = r"""
- name: Deploy
  ansible.builtin.import_playbook: handoff.terraform.deploy
"""

RETURN = r"""
_raw:
  description: Empty text.
  type: list
  elements: str
"""

from pathlib import Path
from typing import Any, cast

from ansible.plugins.lookup import LookupBase
from ansible.template import Templar

from ..plugin_utils._ansible.added_inventory import add_inventory
from ..plugin_utils._ansible.deployment_watch import follow_deployment
from ..plugin_utils._ansible.templating import resolve


class LookupModule(LookupBase):
    def run(self, terms: Any, variables: dict[str, Any] | None = None, **options: Any) -> list[Any]:
        if variables and "handoff_inventory" in variables:
            path = resolve(cast(Templar, self._templar), "handoff_inventory", variables["handoff_inventory"])
            add_inventory(path, Path(variables["playbook_dir"]))
        follow_deployment()
        return [""]
