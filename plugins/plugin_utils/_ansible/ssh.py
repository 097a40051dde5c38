# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`handoff-terraform ssh`: runs the ssh command that Ansible would run for a host, on the user's own terminal."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from typing import Any

from .._common.errors import HandoffError, suggest
from .._ssh.askpass import answering
from . import compat
from .command import read_inventory, refuse_group
from .secret_folder import make_secret_folder
from .templating import resolve

_ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
# Ansible has ssh keep each connection open in the background. That would be a login that outlives this command.
_UNSHARED = ("-o", "ControlPath=none")


def main(arguments: dict[str, Any]) -> int:
    _exit_on_signals()
    login = _find_login(arguments)
    options, environment = [*_UNSHARED, *login.options], dict(os.environ)
    if login.password:
        folder = make_secret_folder(compat.run_folder() / "handoff-askpass")
        environment |= answering(login.prompt, login.password, folder)
        options += ["-o", "NumberOfPasswordPrompts=1"]  # More tries of a wrong one could lock the account.
    if arguments["tty"]:
        options.append("-t")
    return _run([login.program, *options, "--", login.address, *arguments["remote_command"]], environment)


def _exit_on_signals() -> None:
    """Have a signal end this process by way of Ansible's exit handler, which removes the folder with the secrets."""
    for number in _ENDING_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
            signal.signal(number, lambda received, _frame: sys.exit(128 + received))


def _find_login(arguments: dict[str, Any]) -> compat.SshLogin:
    name = arguments["host"]
    inventory, loader = read_inventory(arguments)
    if name not in inventory.hosts:
        refuse_group(name, inventory)
        raise HandoffError(f"{name} is no host of the inventory. {suggest(name, inventory.hosts)}")
    variables, templar = compat.variables_outside_a_play(inventory, loader, name)

    def value(variable: str) -> Any:
        return resolve(templar, f"{variable} of {name}", variables[variable])

    connection = value("ansible_connection") if "ansible_connection" in variables else None
    connection = connection or compat.setting("DEFAULT_TRANSPORT")
    if connection not in ("ssh", "smart", "ansible.builtin.ssh", "ansible.legacy.ssh"):
        raise HandoffError(
            f"Ansible reaches {name} with the connection {connection}, and not with ssh. "
            "If the host has an SSH server too, add -e ansible_connection=ssh."
        )
    return compat.ssh_login({variable: value(variable) for variable in compat.ssh_variables() if variable in variables})


def _run(words: list[str], environment: dict[str, str]) -> int:
    try:
        ssh = subprocess.Popen(words, env=environment)
    except OSError as error:
        raise HandoffError(f"Cannot run {words[0]}: {error.strerror}. Install OpenSSH's client.") from None
    try:
        status = ssh.wait()
    finally:
        ssh.terminate()
        ssh.wait()
    return status if status >= 0 else 128 - status
