# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the providers `ansible/ansible` and `nbering/ansible` and `inventory_files` declare, read into one shape."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple

from .._common.errors import HandoffError
from .._common.options import as_list
from .._common.secrets import is_secret, strings_in
from .._common.text import to_text
from .._state.depth import within_depth
from .._state.model import Resource, State
from .._state.paths import select
from .._state.sensitive import unmarked_attributes
from .hidden import Hider
from .inventory_files import Parser, groups_in, is_marked, named_files
from .options import InventoryOptions

_DECLARING = ("ansible_host", "ansible_host_var", "ansible_group", "ansible_group_var")


class HostOrGroup(NamedTuple):
    """What one resource says about one host or group."""

    resource: Resource
    name: str
    variables: dict[str, Any]
    groups: list[str]
    """The groups of a host, or the children of a group."""
    priority: int = 50
    """Where several declarations set one variable, the highest wins."""
    marked: Collection[str] = ()
    """The names of the variables that Terraform marks as sensitive."""
    is_one_of_many: bool = False
    """Whether the resource holds a whole inventory."""

    @property
    def only_adds(self) -> bool:
        """Whether this is one of nbering's resources that hold a single variable."""
        return self.resource.type.endswith("_var")


class Declarations(NamedTuple):
    """All that one state declares."""

    hosts: list[HostOrGroup]
    groups: list[HostOrGroup]


def declares(resource: Resource) -> bool:
    """Tell whether a resource says something about hosts or groups."""
    return resource.type in _DECLARING if resource.managed else resource.type == "ansible_inventory"


def read_declarations(state: State, options: InventoryOptions, parse: Parser) -> Declarations:
    """Return what a state declares, in clear. Raise `RecursionError` for a value that is too deep."""
    found = Declarations([], [])
    for resource in filter(declares, state.resources):
        if resource.type == "ansible_inventory":
            _add_inventory(found, resource, _groups_of_inventory(resource), _marks_of_data_source(resource))
        elif resource.type.startswith("ansible_host"):
            found.hosts.append(_of_resource(resource, older_name="inventory_hostname", groups="groups"))
        else:
            found.groups.append(_of_resource(resource, older_name="inventory_group_name", groups="children"))
    for file in named_files(options.inventory_files, state):
        _add_inventory(found, file, groups_in(file, parse), _marks_of_file(file))
    return Declarations(_finished(found.hosts, options.decode_json), _finished(found.groups, options.decode_json))


def _add_inventory(
    found: Declarations, resource: Resource, groups: Iterable[tuple[str, Any]], marks: Callable[[Any], bool]
) -> None:
    """Add a whole inventory, which one resource holds. `marks` tells whether a value of it is sensitive."""

    def declaration(name: str, variables: dict[str, Any], members: list[str]) -> HostOrGroup:
        marked = [key for key, value in variables.items() if marks(value)]
        return HostOrGroup(resource, name, variables, members, marked=marked, is_one_of_many=True)

    for name, group in groups:
        found.groups.append(declaration(name, _members(group, "vars"), list(_members(group, "children"))))
        listed = _members(group, "hosts")
        found.hosts.extend(declaration(host, _members(listed, host), [name]) for host in listed)


def names_with_templates(declarations: Declarations) -> list[str]:
    """Return the variables of generated inventories that Ansible would have rendered, had it read them from a file."""
    return sorted(
        {
            name
            for declaration in (*declarations.hosts, *declarations.groups)
            if declaration.is_one_of_many
            for name, value in declaration.variables.items()
            if any("{{" in text or "{%" in text for text in strings_in(value))
        }
    )


def hide_secrets(declarations: Declarations, hider: Hider) -> Declarations:
    """Replace each variable that is marked or looks like a secret with a template."""
    return Declarations(
        [_hidden(host, hider, "host") for host in declarations.hosts],
        [_hidden(group, hider, "group") for group in declarations.groups],
    )


def _hidden(declaration: HostOrGroup, hider: Hider, kind: str) -> HostOrGroup:
    hidden = {
        name: hider.hide(value, kind, declaration.resource.address, declaration.name, *declaration.groups, name)
        for name, value in declaration.variables.items()
        # Ansible reads a group's priority before it renders any template.
        if name != "ansible_group_priority" and (name in declaration.marked or _holds_secret(name, value))
    }
    return declaration._replace(variables=declaration.variables | hidden)


def _holds_secret(name: str, value: Any) -> bool:
    if is_secret(name, value):
        return True
    if isinstance(value, dict):
        return any(_holds_secret(str(key), item) for key, item in value.items())
    if isinstance(value, list):
        return any(_holds_secret("", item) for item in value)
    return isinstance(value, str) and not isinstance(inner := _decoded(value), str) and _holds_secret(name, inner)


def _marks_of_data_source(resource: Resource) -> Callable[[Any], bool]:
    """Terraform's marks are on the arguments, and do not follow them into `json`, so the values are compared."""
    secrets = {text for location in resource.sensitive for text in strings_in(select(resource.attributes, location))}
    return lambda value: ("json",) in resource.sensitive or not secrets.isdisjoint(strings_in(value))


def _marks_of_file(resource: Resource) -> Callable[[Any], bool]:
    marked = is_marked(resource)
    return lambda value: marked


def _of_resource(resource: Resource, *, older_name: str, groups: str) -> HostOrGroup:
    attributes = resource.attributes
    variables = _members(attributes, "variables") or _members(attributes, "vars")
    if key := to_text(attributes.get("key")):
        variables = {key: attributes.get("value")}
    priority = to_text(attributes.get("variable_priority"))
    if not priority.removeprefix("-").isdecimal():
        priority = "60" if resource.type.endswith("_var") else "50"
    name = to_text(attributes.get("name") or attributes.get(older_name))
    unmarked = unmarked_attributes(resource)
    plain = {*_members(unmarked, "variables"), *_members(unmarked, "vars"), *([key] if "value" in unmarked else [])}
    members = list(map(to_text, as_list(attributes.get(groups))))
    return HostOrGroup(resource, name, variables, members, int(priority), variables.keys() - plain)


def _groups_of_inventory(resource: Resource) -> Iterator[tuple[str, Any]]:
    """Yield every group, at any depth, of a `data.ansible_inventory`. Its `json` has the form of a YAML inventory."""
    try:
        top = json.loads(to_text(resource.attributes.get("json")) or "{}")
    except ValueError:
        top = None
    if not isinstance(top, dict):
        raise HandoffError(f"The json of {resource.address} is not an inventory. Refresh the state.")
    waiting = list(top.items())
    while waiting:
        name, group = waiting.pop(0)
        yield name, group
        waiting += _members(group, "children").items()


def _members(parent: Any, key: str) -> dict[str, Any]:
    """Return the map under a key. Providers write null, an empty map or nothing at all for the same thing."""
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, dict) else {}


def _finished(declarations: list[HostOrGroup], decode_json: bool) -> list[HostOrGroup]:
    finished = []
    for declaration in declarations:
        variables = declaration.variables
        if decode_json:
            variables = {name: _decoded(value) for name, value in variables.items()}
        if declaration.name:
            groups = [name for name in declaration.groups if name]
            finished.append(declaration._replace(variables=within_depth(variables), groups=groups))
    return finished


def _decoded(value: Any) -> Any:
    """Return the list or map that `jsonencode` made this text from. Other text stays, since `007` may be a password."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return value
    try:
        return json.loads(value)
    except ValueError:
        return value
