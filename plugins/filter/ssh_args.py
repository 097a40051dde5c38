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
  - As in Terraform, the agent is forwarded unless C(agent) is false, and the bastion's login defaults to the target's.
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

from ..plugin_utils._common.errors import HandoffError
from ..plugin_utils._ssh.connection_block import ssh_arguments
from .private_file import private_file


def ssh_args(connection: Mapping[str, Any]) -> str:
    try:
        return ssh_arguments(connection, private_file)
    except HandoffError as error:
        raise AnsibleFilterError(str(error)) from error


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"ssh_args": ssh_args}
