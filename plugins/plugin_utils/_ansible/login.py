# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives a connection the key or the password that a template of `login: auto` names."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from pathlib import Path

from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar
from ansible.utils.display import Display

from .._common.errors import HandoffError
from .._inventory.login_secrets import KEY_PREFIX, PASSWORD_PREFIX, Secret, find_secret, kept_secret, reveal
from .._inventory.options import read_options
from .._sources.options import SOURCE_OPTIONS, read_source_options
from .._sources.reader import read_states
from . import compat
from .secret_folder import make_secret_folder
from .templating import load_options, resolve

_SHAPING_MACHINES = ("machine_types", "include_sensitive")


def login_value(name: str, inventory_file: Path, loader: DataLoader, templar: Templar) -> str:
    """Return a password, or the path of a private file with a key, which lasts as long as this run."""
    if not (name.startswith((KEY_PREFIX, PASSWORD_PREFIX)) and name.replace("-", "").isalnum()):
        raise HandoffError("This login was listed by a newer handoff.terraform. Upgrade, or list the inventory again.")
    is_key, secret = name.startswith(KEY_PREFIX), kept_secret(name)
    if secret and not is_key:
        return reveal(secret)
    # Each task is a process of its own, and the file saves the later ones from reading the state again.
    file = compat.run_folder() / "handoff-login" / name
    if not file.exists():
        _write_for_this_run(file, reveal(secret or _read_again(name, inventory_file, loader, templar)))
    return str(file) if is_key else file.read_bytes().decode().removesuffix("\n")


def _write_for_this_run(file: Path, text: str) -> None:
    make_secret_folder(file.parent)
    # Several workers may write the same file, so it gets its name only when it is whole.
    with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as partial:
        partial.write(f"{text}\n".encode())
    Path(partial.name).replace(file)


def _read_again(name: str, listed_file: Path, loader: DataLoader, templar: Templar) -> Secret:
    """Fetch a secret of an inventory that another process has listed, as AWX does."""
    path = _locate(listed_file, Path(loader.get_basedir()).absolute())
    written = load_options(loader, path)
    if not isinstance(written, Mapping) or written.get("login") is None:
        raise HandoffError(f"{path} no longer has `login: auto`. List the inventory again.")
    given = {option: resolve(templar, option, written.get(option)) for option in (*SOURCE_OPTIONS, "sources")}
    options = read_options({option: resolve(templar, option, written.get(option)) for option in _SHAPING_MACHINES})
    if secret := find_secret(name, read_states(read_source_options(given, path.parent), Display()), options):
        return secret
    kind = "key" if name.startswith(KEY_PREFIX) else "password"
    raise HandoffError(
        f"The state that {path} reads no longer has this host's {kind}. "
        "List the inventory again, and give this run the workspace that the listing had."
    )


def _locate(listed_file: Path, playbook_folder: Path) -> Path:
    """Return the inventory file. The project may have been listed in another folder than it is in now."""
    tails = [Path(*listed_file.parts[start:]) for start in range(1, len(listed_file.parts))]
    for path in (listed_file, *(folder / tail for tail in tails for folder in (Path.cwd(), playbook_folder))):
        if path.is_file():
            return path
    raise HandoffError(
        f"`login: auto` needs the inventory file {listed_file}, which is not here. Run with the project that it was "
        "listed from, or set ansible_ssh_private_key_file or ansible_password for the host."
    )
