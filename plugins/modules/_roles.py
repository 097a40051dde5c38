# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: _roles
short_description: Private search for the roles of the shipped playbooks
version_added: 1.1.0
author:
  - The handoff.terraform maintainers (!UNKNOWN)
description:
  - Finds the roles of C(handoff_roles), and works out whose defaults each of them sees.
  - Not for use in other playbooks, since it may change in any release.
options:
  roles:
    description: The value of C(handoff_roles).
    type: raw
    required: true
"""

EXAMPLES = r"""
- name: Configure what an apply has built
  ansible.builtin.import_playbook: handoff.terraform.after_apply
"""
