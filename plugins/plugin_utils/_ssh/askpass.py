# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives ssh a password while it keeps its terminal, with no `sshpass`. This takes OpenSSH 8.4."""

from __future__ import annotations

from pathlib import Path

# ssh puts all of its questions to this program. Those that are not for the password go on to the terminal.
_PROGRAM = r"""#!/bin/sh
folder=${0%/*}
case $1 in
    *"(yes/no"*) typing=echo ;;
    *"$(cat "$folder/prompt")"*) exec cat "$folder/password" ;;
    *) typing=-echo ;;
esac
modes=$( { stty -g < /dev/tty; } 2> /dev/null ) || exit
trap 'stty "$modes" < /dev/tty' EXIT
trap 'exit 1' HUP INT TERM
stty "$typing" < /dev/tty
printf %s "$1" > /dev/tty
IFS= read -r answer < /dev/tty
[ "$typing" = echo ] || echo > /dev/tty
printf '%s\n' "$answer"
"""


def answering(prompt: str, password: str, folder: Path) -> dict[str, str]:
    """Return the environment variables with which ssh gets the password for a question that contains `prompt`.

    The password is written to `folder`, which must be private.
    """
    for name, text, mode in (("prompt", prompt, 0o600), ("password", password, 0o600), ("askpass", _PROGRAM, 0o700)):
        (folder / name).touch(mode)
        (folder / name).write_text(text, encoding="utf-8", errors="surrogateescape")
    return {"SSH_ASKPASS": str(folder / "askpass"), "SSH_ASKPASS_REQUIRE": "force"}
