# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Asking OpenSSH's programs about known hosts, and having them forget one."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .._common.errors import HandoffError

_TRUSTS_NEW_HOSTS = ("accept-new", "false")


def pinned_keys(file: Path, name: str) -> list[str]:
    """Return the keys that a file has for a name, each as its type and its Base64. The names may be hashed."""
    if not file.exists():
        return []
    found = subprocess.run(["ssh-keygen", "-F", name, "-f", file], capture_output=True, text=True, check=False)
    return [" ".join(line.split()[1:3]) for line in found.stdout.splitlines() if not line.startswith(("#", "@"))]


def takes_keys_from_command() -> bool:
    """Tell whether ssh has `KnownHostsCommand`. A machine without ssh can only be listing hosts for another."""
    if not (ssh := shutil.which("ssh")):
        return True
    # With -V ssh checks the options before it, prints its version, and makes no connection.
    return not subprocess.run([ssh, "-o", "KnownHostsCommand=none", "-V"], capture_output=True, check=False).returncode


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
