# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: _deprovision
short_description: Private step of the deprovision playbook
version_added: 1.1.0
author:
  - The handoff.terraform maintainers (!UNKNOWN)
description:
  - Not for use in other playbooks, since it may change in any release.
options:
  step:
    description: Find the instances that go, start the steps of one, or check that all have finished.
    type: str
    choices: [find, start, finish]
    required: true
"""

EXAMPLES = r"""
- name: Run the destroy-time steps
  ansible.builtin.import_playbook: handoff.terraform.deprovision
"""
