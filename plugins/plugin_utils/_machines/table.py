# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The shape of a table, which says where one resource type keeps the facts about a machine."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from .._common.text import to_text
from .._state.model import Resource
from .._state.paths import parse_path, select

ADDRESS_KINDS = ("public_ip", "private_ip", "ipv6", "public_dns", "private_dns")
CONNECT_KINDS = (*ADDRESS_KINDS, "name", "id")
"""What a connection may be given to find a machine. Containers go by name, and SSM by id."""


class Derived(NamedTuple):
    """A fact that a function computes from each value at `path`. The empty path gives it all the attributes."""

    path: str
    convert: Callable[[Any], Any]


Paths = str | Derived | list[str | Derived] | None
"""One attribute path, or several with the best first."""


class Elsewhere(NamedTuple):
    """A fact that other resources or data sources hold. `on`, `same` and `within` find them, as in a `Join`."""

    type: str
    on: Mapping[str, Paths]
    gives: Places
    same: Mapping[str, Paths] = {}
    within: str = ""
    unless: Paths = None
    """If this finds a value in ours, they do not apply."""


Places = str | Derived | Elsewhere | Sequence[str | Derived | Elsewhere]
"""Where a fact of a login may be, with the best first."""


class LoginTable(NamedTuple):
    """Where a state records how to log in to the machines of one type. Only `login: auto` reads it."""

    keys: Places = ()
    """The keys that the cloud installs: lines of public keys, perhaps after `user:`, or a generated private key."""
    os_login: Places = ()
    """Switches, of which the first counts. If it is on, the cloud installs none of `keys`."""
    key_files: Places = ()
    """The paths at which a provider saved the private key of a pair that it generated."""
    user_data: Places = "user_data"
    user_data_files: Places = ()
    """The paths of local files that a provider uploads as user data."""
    image: Places = ()
    """The names of the image, which may tell its user, and whether it is Windows."""
    user: Places = ()
    """The user, where a resource other than the machine states it."""
    guesses_user: bool = False
    """Whether the machine's `user` is only what its image probably has, which cloud-init may rename or leave out."""
    image_users: Mapping[str, str] = {}
    """Maps a pattern for an image's name to the user that this cloud gives it. The first match wins."""
    usual_user: str = ""
    """The user that the cloud gives every other image."""
    host_keys: Places = ()
    ssh_password: Places = ()
    """The password of Linux. It is used only if the machine has no key at all."""
    ssh_password_user: str = ""
    """Whose password that is, if it is not that of the user who would get the keys."""
    windows: Places = ()
    """If this finds a value, the machine runs Windows."""
    windows_ssh: Places = ()
    """If this finds a value, Windows runs OpenSSH."""
    winrm_protocols: Places = ()
    administrator: str = "Administrator"
    """The user of Windows, where the state names none."""
    password: Places = ()
    """The password of Windows."""
    password_data: Places = ()
    """The same, encrypted with the machine's RSA key, in Base64."""


class Table(NamedTuple):
    """The paths at which the instances of one resource type keep each fact."""

    name: Paths = "name"
    id: Paths = "id"
    public_ip: Paths = None
    private_ip: Paths = None
    """A type that does not tell public from private has its address here. IPv6 addresses are sorted out of both."""
    ipv6: Paths = None
    public_dns: Paths = None
    private_dns: Paths = None
    tags: Paths = None
    """Maps, lists of key and value objects, lists of bare tags, or bare tags in one string, split at `,` and `;`."""
    zone: Paths = None
    user: Paths = None
    skip_if: Paths = None
    """An instance in which this finds a value is no machine. It may be a template."""
    members: Paths = None
    """The records of the machines, if one instance holds several. A record inherits the instance's attributes."""
    secrets: tuple[str, ...] = ()
    """The attributes and members, at any depth, that hold secrets although their names do not say so."""
    joins: tuple[Join, ...] = ()
    set_at_creation: Paths = None
    """What tells a replacement with the same id from the old machine, beyond the attributes in `_state.identity`."""
    asks_guest: bool = False
    """Whether the private addresses are what the guest system reports, which may include one that floats."""
    forwarded: tuple[str, str] | None = None
    """The paths of an address and of its port for SSH. With a port other than 22, the address is a forwarder's."""
    expects_public_ip: Paths = None
    """If this finds a value, there is a public address, although the state may not hold it."""
    login: LoginTable = LoginTable()


USER_FIELDS = tuple(
    field for field in Table._fields if field not in ("asks_guest", "forwarded", "expects_public_ip", "login")
)
"""The fields that the inventory's `machine_types` option may set."""


class Join(NamedTuple):
    """A type of resource or data source, anywhere in the state, that knows more about a machine than it does itself.

    If the joins of two machines give the same public address, it belongs to the one whose join is listed first.
    """

    type: str
    on: Mapping[str, Paths]
    """Maps a path of theirs to paths of ours. One match is enough."""
    gives: Table = Table()
    """Their addresses and tags, and the joins that lead on from them."""
    wins: bool = False
    """Whether their addresses replace the machine's own, which were recorded earlier."""
    attributes: Mapping[str, Paths] = {}
    """Maps an attribute of ours to the path of its newer value in theirs."""
    lists: Mapping[str, Paths] = {}
    """Maps a new list attribute of ours to the path of what each match adds to it."""
    same: Mapping[str, Paths] = {}
    """Maps a path of theirs to paths of ours that must agree too, where both have a value."""
    within: str = ""
    """The path of the records, in a data source that lists several."""
    releases: Paths = None
    """If this finds a value in theirs, the machine has given up its own public address."""


class TrafficTable(NamedTuple):
    """What a deployment must know about one cloud to run a new machine beside the old one."""

    balancers: Sequence[str] = ()
    """The types that make a machine a member of a load balancer, a pool or a group, or that list the members."""
    dns: Sequence[str] = ()
    """The types of DNS records."""
    addresses: Sequence[str] = ()
    """The types of floating and reserved addresses, and of their associations."""
    by_tag: Mapping[str, Paths] = {}
    """Maps a type of `balancers` to the tag or label by which it may choose its members."""
    claims: Mapping[str, Sequence[str | Derived]] = {}
    """Maps a type of machine to the values that only one machine can have at a time. A `Derived` picks among them."""
    attachments: Mapping[str, str] = {}
    """Maps the type that attaches a disk or an interface to the attribute that names the disk or the interface."""


def table_key(resource: Resource) -> str:
    """Return the name under which the tables know a resource's type. That of a data source starts with `data.`."""
    return resource.type if resource.managed else f"data.{resource.type}"


def values(attributes: Mapping[str, Any], paths: Paths) -> list[Any]:
    """Return what the paths lead to, without nulls and empty strings."""
    if isinstance(paths, str):
        if paths.isidentifier():  # Most paths are one name, and each machine has some twenty of them read.
            return [] if (value := attributes.get(paths)) is None or value == "" else [value]
        return [value for value in select(attributes, parse_path(paths)) if value is not None and value != ""]
    if isinstance(paths, Derived):
        return [result for value in values(attributes, paths.path) if (result := paths.convert(value))]
    return [value for path in paths for value in values(attributes, path)] if paths else []


def first_text(attributes: Mapping[str, Any], paths: Paths) -> str:
    """Return the best value that the paths lead to as text, or empty text if there is none."""
    found = values(attributes, paths)
    return to_text(found[0]) if found else ""


def is_on(switch: object) -> bool:
    """Read a switch that a cloud keeps as text."""
    return str(switch).lower() in ("true", "1", "yes", "y")


def qualified_name(path: str, *, host: str, domain: str) -> Derived:
    """Describe a DNS name that the object at `path` keeps in two halves."""

    def join(record: Any) -> str | None:
        halves = values(record, [host, domain]) if isinstance(record, dict) else []
        return ".".join(map(str, halves)) if len(halves) == 2 else None

    return Derived(path, join)
