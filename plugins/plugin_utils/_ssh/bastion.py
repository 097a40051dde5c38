# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The route through a bastion, for the inventory's `bastion` option and for `connection` blocks.

It is a `ProxyCommand`, since `ProxyJump` cannot give the bastion a key or a host key of its own. The command has two
forms: `proxy_option` for a login that is known, and `PROXY_TEMPLATE` for one that is in Ansible's variables. A test
holds them to the same result.
"""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from .arguments import flags, literal

_FORWARD = "-W '[%h]:%p' --"


class Bastion(NamedTuple):
    """A machine that forwards connections, and the way to log in to it."""

    address: str
    user: str
    port: str
    options: Sequence[str] = ()
    """Options of ssh for the connection to the bastion itself."""
    password_file: str | None = None


def proxy_option(bastion: Bastion) -> str:
    """Return the option of ssh that sends a connection through the bastion."""
    program = ["sshpass", "-f", bastion.password_file, "ssh"] if bastion.password_file else ["ssh"]
    words = [*program, *flags(bastion.options), "-l", bastion.user, "-p", bastion.port]
    return f"ProxyCommand={literal(shlex.join(words))} {_FORWARD} {bastion.address}"


# Logins often come from group_vars, which only a template can see. It uses no filter of ours, because AWX stores it and
# may run it in a project without this collection. The command is quoted for the shell that ssh starts, then for ssh's
# % tokens, then for Ansible's splitting of the arguments.
PROXY_TEMPLATE = (
    "{% set usual = tf_bastion.usual %}"
    "{% set hop = hostvars[tf_bastion.host] if 'host' in tf_bastion else {} %}"
    "{% set address = hop.ansible_host | default(tf_bastion.address) %}"
    "{% set user = tf_bastion.user | default(hop.ansible_user) | default(ansible_user) | default(usual.user) %}"
    "{% set port = tf_bastion.port | default(hop.ansible_port) | default('') %}"
    "{% set key = tf_bastion.key | default(hop.ansible_ssh_private_key_file) | default(hop.ansible_private_key_file)"
    " | default(ansible_ssh_private_key_file) | default(ansible_private_key_file) | default(usual.key) %}"
    "{% set checks = hop.ansible_host_key_checking | default(tf_bastion.checks) | default(usual.checks) | bool %}"
    "{% set words = ([] if checks else ['-o', 'StrictHostKeyChecking=no']) + (['-i', key] if key else [])"
    " + (['-l', user] if user else []) + (['-p', port] if port else []) %}"
    "{% set args = hop.ansible_ssh_common_args | default(tf_bastion.args) | default(usual.args) %}"
    "{% set login = args ~ ' ' ~ words | map('quote') | join(' ') %}"
    "-o {{ ('ProxyCommand=ssh ' ~ login | replace('%', '%%')"
    f' ~ " {_FORWARD} "'
    " ~ address | quote | replace('%', '%%')) | quote }}"
    " {{ tf_bastion.target_args }}"
)
"""The value of `ansible_ssh_common_args` for a host whose variable `tf_bastion` describes its route."""
