# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: _deploy
short_description: Private steps of the roles that deploy
version_added: 1.0.0
author:
  - The handoff.terraform maintainers (!UNKNOWN)
description:
  - Not for use in other playbooks, since it may change in any release. Use those roles there.
options:
  step:
    description: The step to take.
    type: str
    required: true
    choices: [inventory, plan, show, arrive, replace, launch, switch, leave, retire, return, apply, read, finish]
  role:
    description: For V(arrive), the step that comes next.
    type: str
"""

EXAMPLES = r"""
- name: Deploy
  ansible.builtin.import_playbook: handoff.terraform.deploy
"""
