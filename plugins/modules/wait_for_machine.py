# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: wait_for_machine
short_description: Wait until a new machine takes a login
version_added: 1.0.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - Tries to log in until a command runs. Unlike M(ansible.builtin.wait_for_connection), it needs no Python on the
    machine.
  - Set C(gather_facts) to false in the play, since gathering would come first.
  - With the inventory's C(host_keys=per_machine), it keeps the machine's host key in the record beside the state.
extends_documentation_fragment:
  - handoff.terraform._attributes
  - handoff.terraform._step.timeout
options:
  cloud_init:
    description:
      - Then wait until cloud-init has finished, within the same O(timeout) and across a reboot. The task fails if
        cloud-init did.
      - A machine without cloud-init is ready at once.
    type: bool
    default: false
attributes:
  check_mode:
    support: full
    details: Waits in check mode too.
  diff_mode:
    support: none
  idempotent:
    support: full
"""

EXAMPLES = r"""
- name: Wait until the machine has booted
  handoff.terraform.wait_for_machine:
    timeout: 10m
    cloud_init: true
"""

RETURN = r"""
elapsed:
  description: The seconds spent waiting.
  returned: success
  type: float
cloud_init:
  description: How cloud-init ended, V(done), V(disabled) or V(absent).
  returned: success, with O(cloud_init)
  type: str
"""
