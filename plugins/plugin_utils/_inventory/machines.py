# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One host for each machine: the name that it wants, its address and its variables."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from .._common.errors import HandoffError
from .._common.text import to_text
from .._machines.find import Machine
from .._sources.source import Source
from .._state.depth import within_depth
from .._state.formats import too_deep
from .._state.paths import parse_path, select
from .model import Host
from .names import safe_name
from .options import NameRule, Options


def machine_host(machine: Machine, source: Source, options: Options, mentioned: Collection[str]) -> Host:
    """`mentioned` are the names that the user's expressions use."""
    resource, addresses = machine.resource, machine.addresses
    host = Host(source, resource)
    host.resource_addresses = (resource.address,) if resource.managed else ()
    host.addresses, host.stale_addresses = machine.every_address, machine.stale_addresses
    host.public_addresses = [address.value for kind, address in addresses.items() if kind.startswith("public")]
    via = next((kind for kind in options.connect_via if kind in addresses), None)
    if via:
        giver = addresses[via].given_by
        host.addressed_by = via if giver is resource else f"{via} of {giver.address}"
    variables = {
        "ansible_host": via and addresses[via].value,
        "ansible_user": machine.user,
        "tf_address": resource.address,
        "tf_type": resource.type,
        "tf_id": machine.id,
        "tf_module": resource.module,
        "tf_zone": machine.zone,
        **{f"tf_{kind}": addresses[kind].value for kind in ("public_ip", "private_ip", "ipv6") if kind in addresses},
        "tf_tags": machine.tags,
        "tf_tag_list": machine.tag_list,
        "tf_tainted": resource.tainted,
        "tf_attributes": options.attributes and _attributes(machine, source, options, options.attributes),
    }
    host.variables = {name: value for name, value in variables.items() if value}
    if resource.key is not None:
        host.variables["tf_index"] = resource.key
    if mentioned:
        host.attributes = _attributes(machine, source, options, mentioned)
        if "tags" in mentioned and isinstance(resource.attributes.get("tags"), dict | None):
            host.attributes["tags"] = machine.tags
    host.wanted, host.named_by = _wanted_name(host, machine, options)
    return host


def first_step(path: str) -> str:
    """The attribute that a path starts in."""
    steps = parse_path(path)
    if not steps or not isinstance(steps[0], str):
        raise HandoffError(f"hostnames has the entry {path!r}. Write tag:KEY, or an attribute such as private_ip.")
    return steps[0]


def _attributes(machine: Machine, source: Source, options: Options, names: bool | Collection[str]) -> dict[str, Any]:
    """The named attributes, or with `True` all of them."""
    from .._machines.secrets import named_attributes, public_attributes

    resource = machine.resource
    if machine.corrections:
        resource = resource._replace(attributes=resource.attributes | machine.corrections)
    try:
        if options.include_sensitive:
            every = resource.attributes
            found = every if isinstance(names, bool) else {name: every[name] for name in names if name in every}
        elif isinstance(names, bool):
            found = public_attributes(resource, machine.table.secrets)
        else:
            found = named_attributes(resource, names, machine.table.secrets)
        return within_depth(found)
    except RecursionError:
        raise too_deep(f"{resource.address} in {source.origin}") from None


def _wanted_name(host: Host, machine: Machine, options: Options) -> tuple[str, str]:
    for rule in options.hostnames:
        if name := safe_name(_by_rule(rule, host, machine, options)):
            return name, f"the hostnames entry {rule.name}"
    if name := safe_name(machine.name):
        return name, "its Name tag" if machine.tags.get("Name") else "its name attribute"
    return "", ""


def _by_rule(rule: NameRule, host: Host, machine: Machine, options: Options) -> str:
    def look_up(entry: str) -> str | None:
        """None if the entry is neither a tag nor an attribute."""
        if entry.startswith("tag:"):
            return _by_tags(entry.removeprefix("tag:"), host)
        known = {"tf_source": host.source.name, "tf_workspace": host.source.workspace, **host.variables}
        if (start := first_step(entry)) not in known:
            known = _attributes(machine, host.source, options, [start])
        return next(filter(None, map(to_text, select(known, parse_path(entry)))), "") if start in known else None

    name = look_up(rule.name)
    if not name or not rule.prefix:
        return name or ""
    is_path = rule.prefix.startswith("tag:") or rule.prefix.partition(".")[0].partition("[")[0].isidentifier()
    prefix = look_up(rule.prefix) if is_path else None
    return rule.separator.join(filter(None, [rule.prefix if prefix is None else prefix, name]))


def _by_tags(entry: str, host: Host) -> str:
    """`A,B` gives the first tag that is set, and `K=V` gives `K_V`, as in amazon.aws."""
    for part in (entry, *entry.split(",")):
        if value := next(iter(host.tag_values(part)), ""):
            return value
        key, is_pair, value = part.partition("=")
        if is_pair and value in host.tag_values(key):
            return f"{key}_{value}"
    return ""
