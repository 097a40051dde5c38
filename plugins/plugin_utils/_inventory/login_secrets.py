# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps the keys and passwords of `login: auto` out of the inventory.

A host's variable is only a template of `hidden`. The name in it is a digest of the public key, or of what identifies
the machine, so it tells nothing, and never stands for another key or another machine's password.
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from .._common.errors import HandoffError
from .._machines.find import Machine, find_machines
from .._machines.login.find import LoginFinder, Password
from .._machines.login.keys import Keyring, PrivateKey, decrypt_password, for_openssh
from .._sources.source import Source
from .._ssh.host_keys import digest
from .._ssh.key_files import KeyFiles, read_key_file
from .._state.model import State
from .hidden import secret_template
from .model import OwnTemplate
from .options import InventoryOptions

Secret = PrivateKey | Password

KEY_PREFIX = "v1-key-"
PASSWORD_PREFIX = "v1-password-"

_KEPT: dict[str, Secret] = {}
"""The secrets of the inventories that this process has read. Ansible's workers inherit them."""


def login_finder(source: Source, state: State) -> LoginFinder:
    folder = source.folder or Path(source.options.base, *source.options.state_file[:1]).parent
    return LoginFinder(state, KeyFiles(folder, state.resources))


def key_template(inventory_file: Path, key: PrivateKey) -> OwnTemplate:
    """Keep a key, and return the template that gives the path of a file with it."""
    return _keep(inventory_file, _key_name(key.public), key)


def password_name(source: Source, state: State, machine: Machine) -> str:
    # An id such as Proxmox's 100 is unique only within one state, and a state that began as a copy shares its lineage.
    identity = [state.lineage or source.name, source.workspace, machine.resource.address, machine.id]
    return PASSWORD_PREFIX + digest("\n".join([*identity, *sorted(machine.every_address)]), 32)


def password_template(inventory_file: Path, name: str, password: Password) -> OwnTemplate:
    """Keep a password under its `password_name`, and return the template that gives it."""
    return _keep(inventory_file, name, password)


def kept_secret(name: str) -> Secret | None:
    """Return a secret of an inventory that this process has read, or None."""
    return _KEPT.get(name)


def find_secret(name: str, states: Iterable[tuple[Source, State]], options: InventoryOptions) -> Secret | None:
    """Search states for a secret that another process has named."""
    for source, state in states:
        found: list[Secret | None]
        if name.startswith(KEY_PREFIX):
            found = [key for public, key in Keyring(state.resources).every().items() if _key_name(public) == name]
        else:
            every = find_machines(state, options.tables, include_sensitive=options.include_sensitive)
            machines = [machine for machine in every if password_name(source, state, machine) == name]
            found = [login_finder(source, state).find(machine).password for machine in machines]
        if found:
            return found[0]
    return None


def reveal(secret: Secret) -> str:
    """Return a key as ssh reads it, or a password in clear."""
    if isinstance(secret, PrivateKey):
        return for_openssh(secret)
    if not (key := secret.key):
        return secret.text
    password = decrypt_password(secret.text, key.text or read_key_file(Path(key.path)))
    if password is None:
        raise HandoffError(
            f"The key in {key.origin} does not open the machine's password_data. It must be the RSA key that the "
            "machine was started with, and have no passphrase. Otherwise set ansible_password."
        )
    return password


def _keep(inventory_file: Path, name: str, secret: Secret) -> OwnTemplate:
    _KEPT[name] = secret
    return secret_template(inventory_file, name)


def _key_name(public: str) -> str:
    return KEY_PREFIX + digest(public, 32)
