# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`login: auto`: gives hosts the variables that log in to their machines. Each loses to what the user wrote."""

from __future__ import annotations

import shlex
from pathlib import Path

from .._common.errors import listing
from .._machines.find import Machine
from .._machines.login.find import Fact, Windows
from .._sources.source import Source
from .._ssh.arguments import flags
from .._ssh.host_keys import pin_recorded
from .._state.model import State
from .controller import Controller
from .login_secrets import key_template, login_finder, password_name, password_template
from .model import Host, OwnTemplate

# WinRM's default is HTTPS on 5986. The port follows the connection, which the user may have changed.
_HTTP_PORT = OwnTemplate("{{ 5985 if ansible_connection | default('') is search('winrm|psrp') else 22 }}")


def set_logins(
    pairs: list[tuple[Host, Machine]], source: Source, state: State, inventory_file: Path, controller: Controller
) -> None:
    """Give the hosts of one state their logins."""
    finder = login_finder(source, state)
    logins = [finder.find(machine) for _, machine in pairs]
    for (host, machine), login in zip(pairs, logins, strict=True):
        host.notes += login.notes
        if login.user.value:
            host.infer("ansible_user", *login.user)
        if login.password:
            template = password_template(inventory_file, password_name(source, state, machine), login.password)
            host.infer("ansible_password", template, login.password.origin)
        if login.windows:
            _connect_to_windows(host, login.windows)
        if login.key and (not login.windows or login.windows.ssh_shell):
            path = login.key.path or key_template(inventory_file, login.key)
            host.infer("ansible_private_key_file", path, login.key_origin)

    if pinned := [(host, login.host_keys) for (host, _), login in zip(pairs, logins, strict=True) if login.host_keys]:
        usual_arguments = controller.ssh_setting("ssh_common_args") or ""
        checks = controller.ssh_setting("host_key_checking")
        for host, keys in pinned:
            _pin(host, keys, usual_arguments)
            if not checks:
                host.notes.append("login: with host_key_checking off, only `host_keys: per_machine` enforces its keys")


def _connect_to_windows(host: Host, windows: Windows) -> None:
    if windows.ssh_shell:
        host.infer("ansible_shell_type", windows.ssh_shell, windows.origin)
        return
    host.infer("ansible_connection", "winrm", windows.origin)
    # Windows refuses the default, basic authentication, unless it is told otherwise.
    host.infer("ansible_winrm_transport", "ntlm", windows.origin)
    if windows.only_http:
        host.infer("ansible_port", _HTTP_PORT, "its only listener for WinRM, which is HTTP on 5985")


def _pin(host: Host, keys: list[Fact], usual_arguments: str) -> None:
    host.host_keys = [key.value for key in keys]
    origins = listing(dict.fromkeys(key.origin for key in keys))
    # ssh takes the first value of each option, so the user's come first.
    arguments = f"{usual_arguments} {shlex.join(flags(pin_recorded(host.host_keys)))}"
    host.infer("ansible_ssh_common_args", arguments.strip(), f"the host keys in {origins}")
    host.notes.append(f"login: its host keys are pinned, from {origins}")
