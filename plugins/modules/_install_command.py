# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: _install_command
short_description: Private step of the install_command playbook
version_added: 1.2.0
author:
  - The handoff.terraform maintainers (!UNKNOWN)
description:
  - Not for use in other playbooks, since it may change in any release.
options:
  bin_path:
    description: The folder to write the command into.
    type: path
    required: true
"""

EXAMPLES = r"""
- name: Install the command
  ansible.builtin.import_playbook: handoff.terraform.install_command
"""
