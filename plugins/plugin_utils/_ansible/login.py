# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives a play the key, the password or the hidden variable that one of our templates names."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar
from ansible.utils.display import Display

from .._common.errors import HandoffError
from .._common.markers import fingerprint
from .._inventory.declarations import hide_secrets, read_declarations
from .._inventory.hidden import KEPT_VARIABLES, VARIABLE_PREFIX, Hider
from .._inventory.login_secrets import KEY_PREFIX, PASSWORD_PREFIX, Secret, find_secret, kept_secret, reveal
from .._inventory.options import InventoryOptions, read_options
from .._sources.cache import Reading
from .._sources.options import SOURCE_OPTIONS, read_source_options
from .._sources.reader import read_states
from . import compat
from .inventory_parser import parse_inventory
from .secret_folder import make_secret_folder
from .templating import load_options, resolve

_SHAPING_SECRETS = ("login", "machine_types", "include_sensitive", "decode_json", "inventory_files")


def login_value(name: str, inventory_file: Path, loader: DataLoader, templar: Templar) -> Any:
    """Return a variable, a password, or the path of a private file with a key, which lasts as long as this run."""
    if not (name.startswith((KEY_PREFIX, PASSWORD_PREFIX, VARIABLE_PREFIX)) and name.replace("-", "").isalnum()):
        raise HandoffError("This login was listed by a newer handoff.terraform. Upgrade, or list the inventory again.")
    if name.startswith(VARIABLE_PREFIX):
        return (
            KEPT_VARIABLES[name] if name in KEPT_VARIABLES else _variable_again(name, inventory_file, loader, templar)
        )
    is_key, secret = name.startswith(KEY_PREFIX), kept_secret(name)
    if secret and not is_key:
        return reveal(secret)
    # Each task is a process of its own, and the file saves the later ones from reading the state again.
    file = compat.run_folder() / "handoff-login" / name
    if not file.exists():
        _write_for_this_run(file, reveal(secret or _login_again(name, inventory_file, loader, templar)))
    return str(file) if is_key else file.read_bytes().decode().removesuffix("\n")


def _write_for_this_run(file: Path, text: str) -> None:
    make_secret_folder(file.parent)
    # Several workers may write the same file, so it gets its name only when it is whole.
    with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as partial:
        partial.write(f"{text}\n".encode())
    Path(partial.name).replace(file)


def _login_again(name: str, listed_file: Path, loader: DataLoader, templar: Templar) -> Secret:
    states, options = _read_again(listed_file, loader, templar)
    if options.login != "auto":
        raise HandoffError(f"{listed_file} no longer has `login: auto`. List the inventory again.")
    if secret := find_secret(name, states, options):
        return secret
    raise _gone("key" if name.startswith(KEY_PREFIX) else "password", listed_file)


def _variable_again(name: str, listed_file: Path, loader: DataLoader, templar: Templar) -> Any:
    # A task may use many of these, so one reading of the states serves them all.
    file = compat.run_folder() / "handoff-login" / f"variables-{fingerprint(str(listed_file))}"
    if not file.exists():
        states, options = _read_again(listed_file, loader, templar)
        for position, (source, state) in enumerate(states):
            hide_secrets(
                read_declarations(state, options, parse_inventory), Hider(listed_file, position, source, state)
            )
        _write_for_this_run(file, json.dumps(KEPT_VARIABLES))
    KEPT_VARIABLES.update(json.loads(file.read_text()))
    if name not in KEPT_VARIABLES:
        raise _gone("variable", listed_file)
    return KEPT_VARIABLES[name]


def _read_again(listed_file: Path, loader: DataLoader, templar: Templar) -> tuple[Iterable[Reading], InventoryOptions]:
    """Return the states and the options of an inventory that another process has listed, as AWX does."""
    path = _locate(listed_file, Path(loader.get_basedir()).absolute())
    written = load_options(loader, path)
    if not isinstance(written, Mapping) or "plugin" not in written:
        raise HandoffError(f"{path} is no longer an inventory file of handoff.terraform. List the inventory again.")
    given = {option: resolve(templar, option, written.get(option)) for option in (*SOURCE_OPTIONS, "sources")}
    options = read_options({option: resolve(templar, option, written.get(option)) for option in _SHAPING_SECRETS})
    return read_states(read_source_options(given, path.parent), Display()), options


def _gone(kind: str, listed_file: Path) -> HandoffError:
    return HandoffError(
        f"The state that {listed_file} reads no longer has this host's {kind}. "
        "List the inventory again, and give this run the workspace that the listing had."
    )


def _locate(listed_file: Path, playbook_folder: Path) -> Path:
    """Return the inventory file. The project may have been listed in another folder than it is in now."""
    tails = [Path(*listed_file.parts[start:]) for start in range(1, len(listed_file.parts))]
    for path in (listed_file, *(folder / tail for tail in tails for folder in (Path.cwd(), playbook_folder))):
        if path.is_file():
            return path
    raise HandoffError(
        f"A secret of this host needs the inventory file {listed_file}, which is not here. Run with the project that "
        "it was listed from, or set the variable yourself."
    )
