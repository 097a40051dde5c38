# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: find_instances
short_description: Find the instances that a converted playbook provisions
version_added: 1.1.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - The converter writes this task. It fails if the state was not read, if the project no longer has one of the
    resources, or if a C(moved) block has renamed one, since the plays would then find no hosts and succeed.
  - It returns the hosts of the resources that the inventory's C(instances) option does not list.
extends_documentation_fragment:
  - handoff.terraform._attributes
options:
  resources:
    description: Addresses of resource blocks, without keys.
    type: list
    elements: str
    required: true
  source:
    description: Which source of the inventory holds them, if it has several.
    type: str
  deploying:
    description:
      - Whether the playbook also applies. The task then fails unless the inventory's C(instances) option lists all the
        resources. It also refuses C(handoff_adopt), and any C(var_NAME), which Terraform would not see.
    type: bool
    default: false
    version_added: 1.2.0
attributes:
  check_mode:
    support: full
  diff_mode:
    support: none
  idempotent:
    support: full
seealso:
  - module: handoff.terraform.provisioning
"""

EXAMPLES = r"""
- name: Compare the resources with the project and its state
  handoff.terraform.find_instances:
    resources: [aws_instance.web, module.app.null_resource.setup]
  register: tf_found
"""

RETURN = r"""
hosts:
  description: For each host the arguments of M(ansible.builtin.add_host). A machine has only C(name) and C(groups).
  returned: success
  type: list
  elements: dict
"""
