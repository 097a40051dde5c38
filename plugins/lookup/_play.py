# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The private lookup in the name of each shipped play."""

from __future__ import annotations

DOCUMENTATION = r"""
name: _play
short_description: Private start of a shipped play
version_added: 1.1.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - Ansible looks for C(group_vars), templates and plugins beside the playbook, which for a shipped one is in this
    collection. This makes the root of the user's repository the folder of the play.
  - It also has the main process skip the shipped tasks that a host does not need.
  - It stands in the play's name, since Ansible renders that in its main process, just before the play starts.
  - Not for use in other playbooks, since it may change in any release.
options:
  _terms:
    description: The name of the play.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Configure what an apply has built
  ansible.builtin.import_playbook: handoff.terraform.after_apply
"""

RETURN = r"""
_raw:
  description: The name of the play.
  type: list
  elements: str
"""

from typing import Any, cast

from ansible.parsing.dataloader import DataLoader
from ansible.plugins.loader import filter_loader, test_loader
from ansible.plugins.lookup import LookupBase

from ..plugin_utils._ansible.folders import move_play_to_root
from ..plugin_utils._ansible.skipping import skip_without_workers


class LookupModule(LookupBase):
    def run(self, terms: Any, variables: dict[str, Any] | None = None, **options: Any) -> list[Any]:
        move_play_to_root(cast(DataLoader, self._loader), variables or {})
        skip_without_workers()
        # Else every worker loads all the filters and tests anew, which takes longer than the rest of a skipped task.
        filter_loader.get("bool")
        test_loader.get("failed")
        return list(terms)
