# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Forgetting the host key of a machine whose successor has the same address."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence
from pathlib import Path

from .._common.errors import HandoffError

_TRUSTS_NEW_HOSTS = ("accept-new", "false")


def forget_host_key(ssh_command: Sequence[str]) -> None:
    """Remove the key that this command would expect, but only if it would trust an unknown host anyway."""
    # With -G ssh prints its settings, and makes no connection.
    lines = _run([ssh_command[0], "-G", *ssh_command[1:]]).splitlines()
    settings = dict(line.partition(" ")[::2] for line in lines)
    if settings["stricthostkeychecking"] not in _TRUSTS_NEW_HOSTS:
        return
    address = settings["hostname"] if settings["port"] == "22" else f"[{settings['hostname']}]:{settings['port']}"
    name, files = settings.get("hostkeyalias", address), settings["userknownhostsfile"]
    # ssh prints several paths, and one path that has a space, in the same way.
    for file in filter(Path.is_file, map(Path, {files, *files.split()})):
        if subprocess.run(["ssh-keygen", "-F", name, "-f", file], capture_output=True, check=False).returncode == 0:
            _run(["ssh-keygen", "-R", name, "-f", str(file)])


def _run(command: Sequence[str]) -> str:
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if result.returncode:
        raise HandoffError(f"Cannot forget the old machine's host key: {result.stderr.strip()}")
    return result.stdout
