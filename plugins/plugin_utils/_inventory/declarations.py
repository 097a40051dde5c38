# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the providers `ansible/ansible` and `nbering/ansible` record about hosts and groups, read into one shape."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from .._common.errors import HandoffError
from .._common.options import as_list
from .._common.secrets import is_secret, strings_in
from .._common.text import to_text
from .._state.depth import within_depth
from .._state.model import Resource
from .._state.paths import select
from .._state.sensitive import unmarked_attributes
from .hidden import Hider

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

    @property
    def only_adds(self) -> bool:
        """Whether this is one of nbering's resources that hold a single variable."""
        return self.resource.type.endswith("_var")


def declares(resource: Resource) -> bool:
    """Tell whether a resource says something about hosts or groups."""
    return resource.type in _DECLARING if resource.managed else resource.type == "ansible_inventory"


def read_declarations(resources: list[Resource], *, decode_json: bool) -> tuple[list[HostOrGroup], list[HostOrGroup]]:
    """Return the declarations of hosts, and those of groups. Raise `RecursionError` for a value that is too deep."""
    hosts: list[HostOrGroup] = []
    groups: list[HostOrGroup] = []
    for resource in resources:
        if resource.type == "ansible_inventory":
            for name, group in _groups_of_inventory(resource):
                groups.append(
                    _of_data_source(resource, name, _members(group, "vars"), list(_members(group, "children")))
                )
                listed = _members(group, "hosts")
                hosts += [_of_data_source(resource, host, _members(listed, host), [name]) for host in listed]
        elif resource.type.startswith("ansible_host"):
            hosts.append(_of_resource(resource, older_name="inventory_hostname", groups="groups"))
        else:
            groups.append(_of_resource(resource, older_name="inventory_group_name", groups="children"))
    return _finished(hosts, decode_json), _finished(groups, decode_json)


def hide_secrets(declarations: list[HostOrGroup], hider: Hider, kind: str) -> list[HostOrGroup]:
    """Replace each variable that is marked or looks like a secret with a template. `kind` is `host` or `group`."""
    result = []
    for declaration in declarations:
        place = (kind, declaration.resource.address, declaration.name, *declaration.groups)
        hidden = {
            name: hider.hide(value, *place, name)
            for name, value in declaration.variables.items()
            # Ansible reads a group's priority before it renders any template.
            if name != "ansible_group_priority" and (name in declaration.marked or _holds_secret(name, value))
        }
        result.append(declaration._replace(variables=declaration.variables | hidden))
    return result


def _holds_secret(name: str, value: Any) -> bool:
    if is_secret(name, value):
        return True
    if isinstance(value, dict):
        return any(_holds_secret(str(key), item) for key, item in value.items())
    if isinstance(value, list):
        return any(_holds_secret("", item) for item in value)
    return isinstance(value, str) and not isinstance(inner := _decoded(value), str) and _holds_secret(name, inner)


def _of_data_source(resource: Resource, name: str, variables: dict[str, Any], groups: list[str]) -> HostOrGroup:
    """Terraform's marks are on the arguments, and do not follow them into `json`, so the values are compared."""
    secrets = {text for location in resource.sensitive for text in strings_in(select(resource.attributes, location))}
    marked = [
        key
        for key, value in variables.items()
        if ("json",) in resource.sensitive or secrets.intersection(strings_in(value))
    ]
    return HostOrGroup(resource, name, variables, groups, marked=marked)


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
