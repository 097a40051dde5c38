# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: local_exec
short_description: Run a command on the controller, as Terraform's local-exec provisioner does
version_added: 1.0.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - Runs a command on the controller, with no input, for each host of the play. It never connects to the host.
  - The C(become) of a play or a host is meant for the machine. It applies here only if the task itself says C(become),
    or its connection is local.
  - Markers of O(once) are kept in the record beside the host's state, which every runner sees, and in C(handoff/once)
    below C(ANSIBLE_HOME). A host that is not from this collection's inventory has only the latter.
    If the two disagree, the record wins.
extends_documentation_fragment:
  - handoff.terraform._attributes
  - handoff.terraform._step
  - handoff.terraform._step.command
options:
  command:
    description:
      - The last argument of O(interpreter). Other users of the controller can see it, so pass secrets in
        O(environment).
    type: raw
    required: true
  working_dir:
    description:
      - Where the command runs, and where O(creates) and O(removes) start. By default the playbook's folder, where a
        relative path starts too.
    type: str
  interpreter:
    description: A program and its first arguments, such as V([perl, -e]). By default C(/bin/sh -c).
    type: list
    elements: str
  environment:
    description:
      - Variables to lay over those of the controller and of the task's C(environment) keyword.
      - Values are spelt as Terraform spells them, so V(true) is C(true) and V(1.50) is C(1.5). A null is left out.
    type: dict
  quiet:
    description: Leave the command out of the result, and out of what O(stream) shows.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Note each new machine
  handoff.terraform.local_exec:
    command: echo "$ADDRESS" >> private_ips.txt
    environment:
      ADDRESS: "{{ tf_private_ip }}"
    once: note-address

- name: Generate a cloud-init document
  handoff.terraform.local_exec:
    command: print "#cloud-config\npackages:", " [nginx]\n"
    interpreter: [perl, -e]
  register: user_data
  changed_when: false
"""

RETURN = r"""
rc:
  description: The exit status. V(0) if nothing ran.
  returned: unless the step could not be started
  type: int
stdout:
  description: Standard output as it was written, final newline included. C(stdout_lines) has it as a list.
  returned: with RV(rc)
  type: str
stderr:
  description: Standard error. C(stderr_lines) has it as a list.
  returned: with RV(rc)
  type: str
stdout_base64:
  description: The exact bytes of standard output.
  returned: when they are not UTF-8
  type: str
cmd:
  description: The interpreter and the command.
  returned: when the step is due, unless O(quiet)
  type: list
  elements: str
"""
