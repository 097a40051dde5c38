# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Documentation of the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: apply
short_description: Plan and apply a Terraform or OpenTofu project
version_added: 1.0.0
author:
  - The handoff.terraform maintainers (!UNKNOWN)
description:
  - Runs Terraform or OpenTofu on the controller. It makes a plan, then applies exactly that plan.
  - It runs C(init) when that is needed, and leaves the project's selected workspace alone.
  - The progress of each resource and action is shown on standard error while it runs, unless the task has C(no_log).
  - An interrupt is passed on and waited for, so that the state is saved and its lock released.
  - A state that Terraform could not store is saved, and stops later runs until it has been pushed.
  - A folder with a C(terragrunt.hcl) is run through Terragrunt.
  - In a play with several hosts, add C(run_once).
requirements:
  - Terraform 1.0 or later, or OpenTofu, on the controller
  - Terragrunt on the controller, for a Terragrunt unit
extends_documentation_fragment:
  - handoff.terraform._attributes
attributes:
  check_mode:
    support: full
    details: Only plans. It still runs C(init) if needed, and writes O(plan_file) if that is given.
  diff_mode:
    support: full
    details: Sensitive values are masked.
  idempotent:
    support: full
options:
  project_path:
    description:
      - The folder of the C(.tf) files, or a Terragrunt unit.
      - A relative path starts at the playbook's folder, which is the default.
    type: str
  state:
    description: V(present) applies the configuration, V(absent) destroys what it manages, and V(planned) only plans.
    type: str
    choices: [present, absent, planned]
    default: present
  binary_path:
    description:
      - The program, as a path or a name on E(PATH).
      - The default is C(terraform), else C(tofu). With C(.tofu) files or OpenTofu's lock file, C(tofu) comes first.
      - In a Terragrunt unit this is the program that Terragrunt runs, or else Terragrunt itself.
      - On Linux the program reads its variables and plan through C(/proc). So a wrapper that starts it in a container,
        or as another user, must let it see the controller's processes.
    type: str
  workspace:
    description:
      - The workspace, which is created if it is missing.
      - The default is E(TF_WORKSPACE), else the one selected in the project.
    type: str
  variables:
    description:
      - Input variables. They keep their types, and travel in a private file, which on Linux is only in memory.
      - They win over O(variables_files).
      - They also reach C(init) and the other commands that need them for a C(const) variable, or for OpenTofu's
        backend, encryption and module sources.
    type: dict
  variables_files:
    description: Files of variables. Later ones win. A relative path is looked for in the project, then at the playbook.
    type: list
    elements: str
  targets:
    description: Limit the plan to these addresses and what they depend on.
    type: list
    elements: str
  replace:
    description: Replace the resources at these addresses, even if they have not changed.
    type: list
    elements: str
  plan_file:
    description:
      - A saved plan. In check mode and with O(state=planned) it is written, readable by its owner alone.
      - Otherwise it is applied as it stands, whatever O(state), O(targets) and O(replace) say.
      - A plan does not store ephemeral variables, so give those again. A plan that ended with an error is refused.
      - A relative path starts at the project.
    type: str
  check_destroy:
    description: Fail, with nothing applied, if the plan destroys or replaces anything. This covers O(plan_file) too.
    type: bool
    default: false
  include_sensitive:
    description: Return the values of sensitive outputs too. Give the task C(no_log).
    type: bool
    default: false
  backend_config:
    description: Backend arguments for C(init). They travel in a private file, and win over O(backend_config_files).
    type: dict
  backend_config_files:
    description: Files of backend arguments for C(init). Relative paths are found as for O(variables_files).
    type: list
    elements: str
  plugin_paths:
    description: The only folders where C(init) finds providers. Relative paths are found as for O(variables_files).
    type: list
    elements: str
  init_reconfigure:
    description: Accept a changed backend, and leave the old state where it is. Without this such a change is an error.
    type: bool
    default: false
  provider_upgrade:
    description: Run C(init -upgrade) first, to get the newest providers and modules that the configuration allows.
    type: bool
    default: false
  parallelism:
    description: How many operations may run at a time.
    type: int
  lock:
    description: Lock the state while planning and applying.
    type: bool
    default: true
  lock_timeout:
    description: How long to wait for the lock, in seconds or as a duration such as V(2m). By default it does not wait.
    type: raw
"""

EXAMPLES = r"""
- name: Build the infrastructure
  handoff.terraform.apply:
    project_path: infra
    workspace: staging
    variables:
      web_count: 3
      zones: [eu-west-1a, eu-west-1b]
  register: infra

- name: Use an output
  ansible.builtin.debug:
    var: infra.outputs.url.value

- name: Save a plan for review
  handoff.terraform.apply:
    state: planned
    plan_file: release.tfplan
  diff: true

- name: Apply it, unless it destroys something
  handoff.terraform.apply:
    plan_file: release.tfplan
    check_destroy: true
"""

RETURN = r"""
outputs:
  description:
    - Each output's C(value), C(type) and C(sensitive). A sensitive one has no C(value) without O(include_sensitive).
    - When the task only plans, these are the outputs that the state has now.
  returned: success
  type: dict
  sample: {"url": {"value": "https://example.com", "type": "string", "sensitive": false}}
created:
  description:
    - The addresses that were created, or would be.
    - After a failed apply, this, RV(updated), RV(replaced) and RV(destroyed) hold what was done before the failure.
  returned: success, or when the apply step fails
  type: list
  elements: str
  sample: ["aws_instance.web[2]"]
updated:
  description: The addresses that were updated in place.
  returned: success, or when the apply step fails
  type: list
  elements: str
replaced:
  description: The addresses that were destroyed and created again, in either order.
  returned: success, or when the apply step fails
  type: list
  elements: str
destroyed:
  description:
    - The addresses that were destroyed.
    - What an unfinished replacement left behind is listed as its address, followed by the key of the deposed object.
  returned: success, or when the apply step fails
  type: list
  elements: str
forgotten:
  description:
    - The addresses whose objects were removed from the state and not destroyed, as by a C(removed) block.
    - One that got a new object in its place is in RV(created) too.
  returned: success
  type: list
  elements: str
  version_added: 1.2.0
actions:
  description:
    - Each run of an C(action) block, with its C(address) and C(type).
    - C(trigger) is the address of the resource that causes it, and C(event) says when. Both are null for C(-invoke).
  returned: success
  type: list
  elements: dict
  sample:
    - address: action.aws_ec2_stop_instance.db
      type: aws_ec2_stop_instance
      trigger: aws_instance.web
      event: after_update
  version_added: 1.2.0
unknown_parts:
  description: A sentence for each part of the plan that this release cannot interpret. Each is also a warning.
  returned: success
  type: list
  elements: str
  sample: ["The plan has deferred_changes, which this release does not know."]
  version_added: 1.2.0
moved:
  description: The previous address of each resource that has a new one.
  returned: success
  type: dict
  sample: {"aws_instance.web[0]": "aws_instance.web"}
drifted:
  description: The addresses that had changed outside Terraform. Empty when a saved plan is applied.
  returned: success
  type: list
  elements: str
"""
