# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: include_playbook
short_description: Run a playbook in this run, on the hosts and with the options of its own command line
version_added: 1.2.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - The converter writes this task where Terraform called C(ansible-playbook). The plays run after the task's play,
    which an import of C(handoff.terraform.included_playbooks) must follow. The calls of several hosts take turns.
  - Unlike with C(import_playbook), the plays see only the call's inventory, extra variables, tags, limit and login.
    They share the run's output, its vault passwords, C(--check) and C(--diff). A failure ends the run.
  - Options and settings that can only apply to a whole run, such as C(--ask-pass) or C(collections_path), are refused.
    Those about the display are ignored.
extends_documentation_fragment:
  - handoff.terraform._attributes
options:
  arguments:
    description:
      - What follows C(ansible-playbook) on a command line. A shell splits and expands it, but it may run no command.
      - Give either this or O(playbooks).
    type: str
  playbooks:
    description: The paths of the playbooks.
    type: list
    elements: str
  options:
    description:
      - Long options of C(ansible-playbook), without their dashes.
      - V(true) is a switch, a list repeats the option, and a map is extra variables whose values are text.
    type: dict
    default: {}
  inventories:
    description: Inventories, each as INI, YAML or JSON text, or as a map.
    type: list
    elements: raw
    default: []
  working_dir:
    description: Where relative paths start, and C(ansible.cfg) is looked for. The default is the playbook's folder.
    type: str
  environment:
    description: Environment variables of the controller while the plays run.
    type: dict
  once:
    description: A label under which success is remembered, as for M(handoff.terraform.local_exec).
    type: str
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
  idempotent:
    support: partial
    details: With O(once), a playbook that has passed does not run again.
"""

EXAMPLES = r"""
- name: Name the playbook
  hosts: localhost
  tasks:
    - name: Run site.yml on one machine
      handoff.terraform.include_playbook:
        arguments: -i 192.0.2.1, -u ubuntu -e release=2 site.yml

- name: Run it
  ansible.builtin.import_playbook: handoff.terraform.included_playbooks
"""
