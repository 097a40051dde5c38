# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: _convert
short_description: Private step of the convert playbook
version_added: 1.0.0
author:
  - The handoff.terraform maintainers (!UNKNOWN)
description:
  - Not for use in other playbooks, since it may change in any release.
options:
  folder:
    description: The Terraform folder.
    type: path
    required: true
  output:
    description: Where to write. By default O(folder).
    type: path
  var_files:
    description: Files of values for the project's variables.
    type: list
    elements: path
    default: []
  exclude:
    description: Addresses of the resources and modules whose provisioners stay in Terraform.
    type: list
    elements: str
    default: []
    version_added: 1.2.0
  force:
    description: Overwrite files that exist.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Convert
  ansible.builtin.import_playbook: handoff.terraform.convert
"""
