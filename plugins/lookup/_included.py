# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The private lookup that starts and ends the plays of `include_playbook`."""

from __future__ import annotations

DOCUMENTATION = r"""
name: _included
short_description: Private step of the included_playbooks playbook
version_added: 1.2.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - It stands in the C(hosts) of a play, since Ansible renders that in its main process, just before the play starts.
  - Not for use in other playbooks, since it may change in any release.
options:
  _terms:
    description: V(schedule), V(enter), V(leave) or V(outcome).
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Run the playbooks that the last play included
  ansible.builtin.import_playbook: handoff.terraform.included_playbooks
"""

RETURN = r"""
_raw:
  description: The hosts of the play, or the outcome of the playbook that has just ended.
  type: list
  elements: raw
"""

from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

from ..plugin_utils._ansible.included_playbooks import INCLUDED
from ..plugin_utils._common.errors import HandoffError


class LookupModule(LookupBase):
    def run(self, terms: Any, variables: dict[str, Any] | None = None, **options: Any) -> list[Any]:
        steps = {"schedule": INCLUDED.schedule, "enter": INCLUDED.enter, "leave": INCLUDED.leave}
        try:
            return [INCLUDED.outcome if terms[0] == "outcome" else steps[terms[0]]()]
        except HandoffError as error:
            raise AnsibleError(str(error)) from error
