# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: provisioning
short_description: Start or finish the steps of one instance in a converted playbook
version_added: 1.1.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - The converter writes these two tasks around the steps of each instance, so that the steps run only for a new one.
    Neither connects to the host.
  - A finished instance is noted in the record beside the state. Where there can be no record, it gets a file in the
    folder C(provisioned) beside the playbook. The variable C(handoff_provisioned_path) names another folder, which is
    then always filled. The files hold no secret.
  - With the variable C(handoff_adopt=true), an instance is recorded as it starts, unless it is tainted.
extends_documentation_fragment:
  - handoff.terraform._attributes
options:
  state:
    description:
      - V(started) tells whether the steps are due. It fails if an instance of an earlier play has not finished.
      - V(finished) records the instance.
    type: str
    choices: [started, finished]
    required: true
  var_files:
    description:
      - Files of values for Terraform's variables, relative to the project.
      - The variables C(handoff_variables_files), C(handoff_variables) and C(var_NAME) win over them, in this order.
    type: list
    elements: str
    default: []
  variables:
    description:
      - For each resource block, the names of the root module's variables that its steps use.
      - V(started) fails if the state shows that Terraform applied with another value than the steps would get.
        A variable that C(var_NAME) sets is not checked.
    type: dict
    default: {}
    version_added: 1.2.0
attributes:
  check_mode:
    support: full
  diff_mode:
    support: none
  idempotent:
    support: full
seealso:
  - module: handoff.terraform.find_instances
"""

EXAMPLES = r"""
- name: See whether the instance is new
  handoff.terraform.provisioning:
    state: started
  register: tf_instance

- name: Run its steps
  ansible.builtin.include_tasks: steps.yml
  when: tf_instance.due

- name: Record it as provisioned
  handoff.terraform.provisioning:
    state: finished
  when: tf_instance.due
"""

RETURN = r"""
due:
  description: Whether the steps are to run.
  returned: with O(state=started)
  type: bool
adopted:
  description: Whether the instance has just been recorded by adoption.
  returned: when due
  type: bool
generation:
  description: How often a deployment has made the instance anew with the same id. Its C(once) steps then run again.
  returned: when due
  type: int
resource:
  description: The address of the instance's resource block.
  returned: when due
  type: str
key:
  description: Its C(count.index) or C(each.key).
  returned: when due
  type: raw
folder:
  description: The project's folder.
  returned: when due
  type: str
ssh_args:
  description: The host's setting of this name, for a step that puts options before it.
  returned: when due
  type: str
  version_added: 1.2.0
as_value:
  description: The options with which P(handoff.terraform.expression#lookup) sees what the instance's provisioners saw.
  returned: when due
  type: dict
as_text:
  description: The same options, for a result as text.
  returned: when due
  type: dict
"""
