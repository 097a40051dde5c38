# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Follows a machine to its user, its private key or password, and its host keys."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

from ..._common.errors import listing
from ..._state.model import Resource, State
from ..documents import Unreadable
from ..find import Machine
from ..images import image_user, is_windows_image
from ..joins import Joiner
from ..table import Derived, Elsewhere, Places, first_text, is_on, values
from .cloud_init import CloudInit, UserData, read_cloud_init
from .keys import Keyring, PrivateKey, authorized_keys

# ssh expands tokens in a user's name, and a name from a template of cloud-init's is not known yet.
_USER_NAME = r"\w[\w.@-]*"
# What providers record where they cannot read a password back.
_NO_PASSWORD = r"ignored-as-imported|\*+|[0-9a-f]{40}|[A-Za-z0-9+/]{86}==|\$(\d\w?|g?y)\$.*"


class Fact(NamedTuple):
    """A value, and in words where it came from."""

    value: str = ""
    origin: str = ""


class Password(NamedTuple):
    """A password as the state records it."""

    text: str
    origin: str
    key: PrivateKey | None = None
    """The key that decrypts it, if it is encrypted."""

    def __repr__(self) -> str:
        return f"<the password in {self.origin}>"


class Windows(NamedTuple):
    """How a machine that runs Windows is reached."""

    origin: str
    ssh_shell: str
    """The shell of its OpenSSH server. It is empty for WinRM."""
    only_http: bool


class MachineLogin(NamedTuple):
    """All that a state tells about logging in to one machine. `notes` say what it does not, and hold no secret."""

    user: Fact
    key: PrivateKey | None
    key_origin: str
    password: Password | None
    host_keys: list[Fact]
    windows: Windows | None
    notes: list[str]


class KeyFinder(Protocol):
    """The private keys and the user data that are files on the controller."""

    def find(self, public: str) -> PrivateKey | None:
        """Return the private half of a key, or None if no file is known to hold it."""

    def read(self, path: str) -> PrivateKey | None:
        """Return the key at a path that the state gives, or None if there is none."""

    def text(self, path: str) -> str:
        """Return the text at a path that the state gives, or empty text if it cannot be read."""


class _Account(NamedTuple):
    """A user of the machine, whose name may be unknown, and the public keys and the password that it accepts."""

    user: Fact
    keys: list[Fact]
    password: Password | None = None


class LoginFinder:
    """Finds the logins of the machines of one state."""

    def __init__(self, state: State, files: KeyFinder) -> None:
        self._joiner = Joiner(state.resources, lambda resource: resource.attributes)
        self._keyring, self._files = Keyring(state.resources), files
        # Machines often share their user data.
        user_data = UserData(state.resources)
        self._user_data, self._written_to = functools.lru_cache(64)(user_data.text), user_data.written_to
        self._cloud_init = functools.lru_cache(64)(read_cloud_init)

    def find(self, machine: Machine) -> MachineLogin:
        table, resource = machine.table.login, machine.resource
        notes: list[str] = []
        script, cloud_init = self._read_user_data(machine, notes)
        images = self._facts(resource, table.image)
        windows = self._windows(machine, images, script)
        default = self._administrator(machine) if windows else self._default_user(machine, cloud_init, images)
        installed = self._installed_keys(machine, notes)
        usual, ranked = self._accounts(machine, default, installed, cloud_init)
        accounts = [account for account in ranked if account.keys]
        if not (accounts or windows or cloud_init.forbids_passwords or _names_a_key(machine)):
            accounts = [account for account in ranked if account.password][:1]
        accounts = accounts or [usual._replace(password=None)]
        user, key, key_origin = self._choose(accounts, notes)
        if user.value and not re.fullmatch(_USER_NAME, user.value):
            user = Fact("", f"the name in {user.origin} is not a plain one")
        password = None
        if windows:
            password = self._windows_password(machine, key, notes)
        elif not accounts[0].keys:
            password = accounts[0].password
        if not user.value:
            notes.append(f"login: the user is left unset, since {user.origin or 'the state does not tell it'}")
        if not key and not password and not windows:
            notes.append(f"login: the key is left unset, since {_why_no_key(accounts)}")
        host_keys = [Fact(public, _in_cloud_init(resource)) for public in cloud_init.host_keys]
        host_keys += [fact for _, fact in self._public_keys(resource, table.host_keys)]
        return MachineLogin(user, key, key_origin, password, host_keys, windows, notes)

    def _found(self, resource: Resource, places: Places) -> Iterator[tuple[Any, Resource]]:
        """Yield each value at the places, with the resource that holds it."""
        for place in [places] if isinstance(places, str | Derived | Elsewhere) else places:
            if not isinstance(place, Elsewhere):
                yield from ((value, resource) for value in values(resource.attributes, place))
            elif not values(resource.attributes, place.unless):
                for other in self._joiner.matches(resource, place):
                    yield from self._found(other, place.gives)

    def _facts(self, resource: Resource, places: Places) -> list[Fact]:
        found = self._found(resource, places)
        return list(dict.fromkeys(Fact(value, holder.address) for value, holder in found if isinstance(value, str)))

    def _public_keys(self, resource: Resource, places: Places) -> list[tuple[str, Fact]]:
        """Return each key at the places, after the user that its line names, if it names one."""
        lists = self._facts(resource, places)
        return [(user, Fact(public, origin)) for text, origin in lists for user, public in authorized_keys(text)]

    def _read_user_data(self, machine: Machine, notes: list[str]) -> tuple[str, CloudInit]:
        found = self._facts(machine.resource, machine.table.login.user_data)
        for path, origin in self._facts(machine.resource, machine.table.login.user_data_files):
            if text := self._written_to(path) or self._files.text(path):
                found.append(Fact(text, origin))
            else:
                notes.append(f"passed over: the user data of {origin}, whose file is not here")
        for recorded, origin in found:
            try:
                text = self._user_data(recorded)
                return text, self._cloud_init(text)
            except Unreadable as reason:
                notes.append(f"passed over: the user data of {origin}, which {reason}")
        return "", CloudInit()

    def _stated_user(self, machine: Machine) -> Fact | None:
        resource = machine.resource
        if machine.user:
            return Fact(machine.user, "the state")
        if first_text(resource.attributes, machine.table.user):
            return Fact("", "the state marks it as sensitive; set include_sensitive or ansible_user")
        return next(iter(self._facts(resource, machine.table.login.user)), None)

    def _default_user(self, machine: Machine, cloud_init: CloudInit, images: list[Fact]) -> Fact:
        """Return the user to whom the cloud gives the machine's keys."""
        table = machine.table.login
        if cloud_init.default_user and (table.guesses_user or machine.user in ("", "root")):
            return Fact(cloud_init.default_user, _in_cloud_init(machine.resource))
        if stated := self._stated_user(machine):
            return stated
        for name, origin in images:
            if (user := image_user(name, table.image_users)) is not None:
                return Fact(user, f"the image's name in {origin}") if user else Fact()
        return Fact(table.usual_user, "the custom of its cloud") if table.usual_user else Fact()

    def _administrator(self, machine: Machine) -> Fact:
        stated, usual = self._stated_user(machine), machine.table.login.administrator
        if stated and stated.value != "root":
            return stated
        return Fact(usual, "the custom for Windows on its cloud") if usual else Fact()

    def _installed_keys(self, machine: Machine, notes: list[str]) -> list[tuple[str, Fact]]:
        table = machine.table.login
        switches = self._facts(machine.resource, table.os_login)
        if switches and is_on(switches[0].value):
            notes.append(f"passed over: the keys in metadata, since {switches[0].origin} turns on OS Login")
            return []
        return self._public_keys(machine.resource, table.keys)

    def _accounts(
        self, machine: Machine, default: Fact, installed: list[tuple[str, Fact]], cloud_init: CloudInit
    ) -> tuple[_Account, list[_Account]]:
        """Return the default user, and all the users, best first."""
        resource, table, here = machine.resource, machine.table.login, _in_cloud_init(machine.resource)
        named = [_Account(Fact(user, f"the keys in {key.origin}"), [key]) for user, key in installed if user]
        keys = [key for user, key in installed if not user] + [Fact(key, here) for key in cloud_init.default_keys]
        for path, origin in self._facts(resource, table.key_files):
            if saved := self._files.read(path):
                keys.append(Fact(saved.public, origin))

        def password(name: str, otherwise: str = "") -> Password | None:
            return _usable_password([Fact(cloud_init.passwords.get(name, otherwise), here)])

        admins: list[_Account] = []
        others: list[_Account] = []
        for user in cloud_init.users:
            account = _Account(
                Fact(user.name, here), [Fact(key, here) for key in user.keys], password(user.name, user.password)
            )
            (admins if user.is_admin else others).append(account)
        others += [_Account(Fact(name, here), [], password(name)) for name in cloud_init.passwords if name != "root"]
        recorded = self._password(resource, table.ssh_password)
        if table.ssh_password_user and recorded:
            others.append(_Account(Fact(table.ssh_password_user, f"the password in {recorded.origin}"), [], recorded))
            recorded = None
        # Most images do not let root log in with a password, so it comes last.
        others.append(_Account(Fact("root", here), [], password("root")))

        own = _Account(default, keys, password(default.value, cloud_init.default_password) or recorded)
        if default.value == "root":
            # Those who make an administrator of their own usually forbid root to log in.
            ranked = [*named, *admins, own, *others]
        elif cloud_init.drops_default and (table.guesses_user or not machine.user):
            ranked, own = [*named, *admins, *others], _Account(Fact("", "cloud-init does not create the usual one"), [])
        else:
            # A user whose name is unknown is of no use while another accepts a key that we have.
            ranked = [*named, own, *admins, *others] if default.value else [*named, *admins, own, *others]
        return own, ranked

    def _choose(self, accounts: list[_Account], notes: list[str]) -> tuple[Fact, PrivateKey | None, str]:
        """Return the best user whose private key is at hand, that key, and its origin. Else return the best user."""
        lacking: list[str] = []
        for user, keys, _ in accounts:
            for public, origin in keys:
                if key := self._keyring.find(public) or self._files.find(public):
                    if lacking:
                        notes.append(
                            f"passed over: keys in {listing(dict.fromkeys(lacking))}, with no private half here"
                        )
                    names = dict.fromkeys(other.user.value for other in accounts)
                    if rest := [name for name in names if name not in ("", user.value)]:
                        notes.append(f"passed over: the users {listing(rest)}")
                    return user, key, f"{key.origin}, which matches a key in {origin}"
                lacking.append(origin)
        return accounts[0].user, None, ""

    def _windows(self, machine: Machine, images: list[Fact], script: str) -> Windows | None:
        table, resource = machine.table.login, machine.resource
        signs = [holder.address for value, holder in self._found(resource, table.windows) if value]
        signs += [f"the image's name in {origin}" for name, origin in images if is_windows_image(name)]
        if script.lstrip().startswith(("<powershell>", "#ps1")):
            signs.append(f"the user data of {resource.address}")
        if not signs:
            return None
        script = script.lower()
        protocols = {protocol.lower() for protocol, _ in self._facts(resource, table.winrm_protocols)}
        if re.search("5986|transport[=: \"']+https|configureremotingforansible", script):
            protocols.add("https")
        if re.search("5985|winrm +q(uick)?c|enable-psremoting", script):
            protocols.add("http")
        has_ssh = "openssh.server" in script or any(self._found(resource, table.windows_ssh))
        shell = "powershell" if "defaultshell" in script else "cmd"
        return Windows(signs[0], shell if has_ssh and not protocols else "", protocols == {"http"})

    def _password(self, resource: Resource, places: Places) -> Password | None:
        return _usable_password(self._facts(resource, places))

    def _windows_password(self, machine: Machine, key: PrivateKey | None, notes: list[str]) -> Password | None:
        table = machine.table.login
        if password := self._password(machine.resource, table.password):
            return password
        encrypted = self._facts(machine.resource, table.password_data)
        if encrypted and key:
            return Password(encrypted[0].value, f"password_data of {encrypted[0].origin}, opened by {key.origin}", key)
        if encrypted:
            reason = "the private key for its password_data is not at hand"
        else:
            reason = "the state does not hold it" + (
                "; set get_password_data" if table.password_data == "password_data" else ""
            )
        notes.append(f"login: the password is left unset, since {reason}")
        return None


def _usable_password(found: list[Fact]) -> Password | None:
    return next((Password(*fact) for fact in found if fact.value and not re.fullmatch(_NO_PASSWORD, fact.value)), None)


def _names_a_key(machine: Machine) -> bool:
    """Say whether a machine refers to a key pair, which it has even if the state does not hold that pair."""
    keys = machine.table.login.keys
    places = [keys] if isinstance(keys, str | Derived | Elsewhere) else keys
    references = (paths for place in places if isinstance(place, Elsewhere) for paths in place.on.values())
    # What is found by the machine's own id refers to the machine, and not the other way round.
    return any(values(machine.resource.attributes, paths) for paths in references if paths != "id")


def _in_cloud_init(resource: Resource) -> str:
    return f"the cloud-init of {resource.address}"


def _why_no_key(accounts: list[_Account]) -> str:
    if origins := {key.origin: None for account in accounts for key in account.keys}:
        return f"neither the state nor a known file has the private half of a key in {listing(origins)}"
    return "the state holds no public key of this machine"
