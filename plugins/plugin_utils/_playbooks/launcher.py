# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The script that starts `handoff-terraform` for a collection from Galaxy, which installs no command."""

from __future__ import annotations

import shlex
import tempfile
from pathlib import Path

from .._common.errors import HandoffError

NAME = "handoff-terraform"
_SIGNATURE = "# Written by the playbook handoff.terraform.install_command"

# A script outlives upgrades of the collection, so `_commands.main.main` must keep its place, as it must for pip.
# The folder is not put on Python's path, since it may be a project's root, with any file in it.
_SCRIPT = """#!/bin/sh
{signature}, format 1.
python={python}
collections={collections}
for needed in "$python" "$collections/ansible_collections/handoff/terraform"; do
    [ -e "$needed" ] && continue
    printf '%s: %s is gone. Run: ansible-playbook handoff.terraform.install_command\\n' {name} "$needed" >&2
    exit 1
done
exec "$python" -P -c '
import sys, types
package = sys.modules["ansible_collections"] = types.ModuleType("ansible_collections")
package.__path__ = [sys.argv.pop(1) + "/ansible_collections"]
from ansible_collections.handoff.terraform.plugins.plugin_utils._commands.main import main
sys.exit(main())
' "$collections" "$@"
"""


class Launcher:
    """The script in one folder. It runs the collection that is below `collections`, on the interpreter `python`."""

    def __init__(self, folder: Path, python: str, collections: Path) -> None:
        self.path = folder / NAME
        places = {"python": shlex.quote(python), "collections": shlex.quote(str(collections))}
        self._content = _SCRIPT.format(signature=_SIGNATURE, name=NAME, **places).encode(errors="surrogateescape")

    def is_current(self) -> bool:
        """Tell whether the script is there as `write` would leave it. Refuse to take the place of another program."""
        try:
            content = self.path.read_bytes()
        except FileNotFoundError:
            return False
        except OSError as error:
            raise self._unusable(error) from None
        if _SIGNATURE.encode() not in content:
            raise HandoffError(
                f"{self.path} exists, and this playbook did not write it. If pip, pipx or uv did, you have the command "
                "already. Otherwise remove it, or set handoff_bin_path to another folder."
            )
        return content == self._content and bool(self.path.stat().st_mode & 0o100)

    def write(self) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # Terraform may start the command at any moment, so it gets its name only when it is whole.
            with tempfile.TemporaryDirectory(dir=self.path.parent) as scratch:
                partial = Path(scratch, NAME)
                partial.write_bytes(self._content)
                partial.chmod(0o755)
                partial.replace(self.path)
        except OSError as error:
            raise self._unusable(error) from None

    def _unusable(self, error: OSError) -> HandoffError:
        return HandoffError(f"Cannot write {self.path}: {error.strerror}. Set handoff_bin_path to a folder of yours.")
