# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: balancer
short_description: Drain a host from its AWS load balancers, or put it back
version_added: 1.2.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - Deregisters or registers the task's host in the target groups and classic load balancers that its Terraform state
    puts it in, and waits until it has drained or is healthy.
  - It runs on the controller, with the usual AWS credentials and the task's C(environment). It does not connect to the
    machine.
  - The host must be an EC2 instance from P(handoff.terraform.inventory#inventory). A member of an Auto Scaling group
    is refused.
  - A target group's attachment counts if it names the instance or one of its private addresses.
  - While it waits, a line on standard error shows each change, and repeats every 30 seconds. A throttled call is tried
    ten times.
extends_documentation_fragment:
  - handoff.terraform._attributes
requirements:
  - boto3, on the controller
options:
  state:
    description:
      - V(drained) deregisters the machine, and waits until its requests have had their time to finish. If the state
        has no attachment for the machine, it searches the balancers of the machine's VPC. It waits if the machine is
        still draining there, and fails if something else has registered it.
      - V(serving) registers the machine, and waits until it is healthy. It fails if the state has no attachment for
        the machine. After the role C(handoff.terraform.replace), put C(handoff.terraform.switch) before it.
    type: str
    choices: [drained, serving]
    required: true
  timeout:
    description:
      - How long to wait, in seconds or as a duration such as V(90s) or V(1h30m).
      - The default is the time that each balancer's settings need, and five minutes more.
      - For health, that time is the healthy threshold's number of checks and the slow start. For a drain, it is the
        deregistration delay.
    type: str
attributes:
  check_mode:
    support: full
    details: Asks AWS, and does not wait.
  diff_mode:
    support: none
  idempotent:
    support: full
"""

EXAMPLES = r"""
- name: Take the machine out of service
  handoff.terraform.balancer:
    state: drained

- name: Reboot it
  ansible.builtin.reboot:

- name: Put it back
  handoff.terraform.balancer:
    state: serving
    timeout: 10m
"""

RETURN = r"""
targets:
  description: The machine's memberships.
  returned: success
  type: list
  elements: dict
  contains:
    balancer:
      description: The target group's ARN, or the classic load balancer's name.
      type: str
    id:
      description: The instance id or IP address that is registered.
      type: str
    port:
      description: The port, or null if the attachment names none.
      type: int
    health:
      description: The state that AWS last reported, with its reason and description.
      type: str
      sample: healthy
"""
