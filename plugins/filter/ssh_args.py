# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `ssh_args` filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: ssh_args
short_description: Turn the arguments of a Terraform connection block into options of ssh
version_added: 1.0.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - For the arguments that Ansible has no variables for. The result belongs in C(ansible_ssh_extra_args).
  - The agent is forwarded only if C(agent) is true. If it is false, the agent is not used to log in either.
  - Without C(host_key), the key of the machine at C(ansible_host) is trusted on first use and pinned to that machine,
    as by the inventory's C(host_keys=per_machine). If the inventory has no machine with that address, the pin
    belongs to the address and the host's C(tf_id). The same goes for a bastion without C(bastion_host_key).
  - As in Terraform, the bastion's login defaults to the target's.
  - A bastion that takes only a password needs C(sshpass) on the controller.
options:
  _input:
    description:
      - A map with any of C(agent), C(agent_identity), C(certificate), C(host_key), C(user), C(port), C(password),
        C(private_key) and the C(bastion_) arguments.
      - Private keys and certificates are paths. An empty value counts as not given.
    type: dict
    required: true
"""

EXAMPLES = r"""
ansible_ssh_extra_args: "{{ {'bastion_host': '192.0.2.1', 'bastion_user': 'jump'} | handoff.terraform.ssh_args }}"
"""

RETURN = r"""
_value:
  description: The options, quoted for a shell.
  type: str
"""

from collections.abc import Callable, Mapping
from typing import Any

from ansible.errors import AnsibleFilterError
from jinja2 import pass_context
from jinja2.runtime import Context

from ..plugin_utils._ansible import compat
from ..plugin_utils._common.errors import HandoffError
from ..plugin_utils._inventory.records import inventory_records
from ..plugin_utils._provisioning.pins import Pins
from ..plugin_utils._ssh.connection_block import ssh_arguments
from ..plugin_utils._ssh.host_keys import PINS_FILE
from .private_file import private_file


@pass_context
def ssh_args(context: Context, connection: Mapping[str, Any]) -> str:
    pins = Pins(compat.ansible_home() / PINS_FILE, inventory_records(), str(context.get("tf_id", "")))
    host = context.get("ansible_host") or context.get("inventory_hostname")
    port = connection.get("port") or context.get("ansible_port")
    try:
        return ssh_arguments({**connection, "host": host, "port": port}, private_file, pins.options)
    except HandoffError as error:
        raise AnsibleFilterError(str(error)) from error


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"ssh_args": ssh_args}
