# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: _check
short_description: Private checks of the shipped playbooks
version_added: 1.1.0
author:
  - The handoff.terraform maintainers (!UNKNOWN)
description:
  - Refuses what the shipped playbooks would ignore, or find out too late.
  - Not for use in other playbooks, since it may change in any release.
options:
  playbook:
    description: The playbook that is running.
    type: str
    required: true
    choices: [after_apply, plan, deploy, destroy]
  stage:
    description: How far the playbook has come.
    type: str
    required: true
    choices: [before_plan, planned, applied]
"""

EXAMPLES = r"""
- name: Configure what an apply has built
  ansible.builtin.import_playbook: handoff.terraform.after_apply
"""
