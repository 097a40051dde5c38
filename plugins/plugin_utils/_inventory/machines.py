# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One host for each machine: the name that it wants, its address and its variables."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

from .._common.errors import HandoffError, listing, suggest
from .._common.log import Log
from .._common.text import to_text
from .._machines.find import Machine
from .._sources.source import Source
from .._state.depth import within_depth
from .._state.formats import too_deep
from .._state.paths import parse_path, select
from .._state.reused_ids import signs_of_replacement
from .model import Host
from .names import safe_name
from .options import InventoryOptions, NameRule, names_in, tag_alternatives


class MachineHosts:
    """Makes the hosts of machines, and keeps track of what the options name and no machine has."""

    def __init__(self, options: InventoryOptions, mentioned: Collection[str]) -> None:
        """`mentioned` are the names that the user's expressions use."""
        self._options, self._mentioned = options, mentioned
        self._unmatched = [rule.name for rule in options.hostnames]
        self._unmatched += [rule.prefix for rule in options.hostnames if rule.prefix.startswith("tag:")]
        self._attribute_names: set[str] = set()
        self._possible_entries: set[str] = set()

    def host(self, machine: Machine, source: Source) -> Host:
        options, resource, addresses = self._options, machine.resource, machine.addresses
        host = Host(source, resource)
        host.member = host.part = machine.member
        host.signs_of_replacement = signs_of_replacement(resource)
        host.category_tags = machine.category_tags
        host.resource_addresses = (resource.address,) if resource.managed else ()
        host.addresses, host.stale_addresses = machine.every_address, machine.stale_addresses
        host.shared_addresses, host.ports = machine.shared_addresses, machine.ports
        host.public_addresses = [address.value for kind, address in addresses.items() if kind.startswith("public")]
        if not resource.planned:
            self._choose_address(host, machine)
        if machine.user:
            host.infer("ansible_user", machine.user, "the state")
        variables = {
            "tf_address": resource.address,
            "tf_type": resource.type,
            "tf_id": machine.id,
            "tf_module": resource.module,
            "tf_zone": machine.zone,
            **{
                f"tf_{kind}": addresses[kind].value for kind in ("public_ip", "private_ip", "ipv6") if kind in addresses
            },
            "tf_tags": machine.tags,
            "tf_tag_list": machine.tag_list,
            "tf_tainted": resource.tainted,
            "tf_attributes": options.attributes and self._attributes(machine, source, options.attributes),
        }
        host.variables |= {name: value for name, value in variables.items() if value}
        if resource.key is not None:
            host.variables["tf_index"] = resource.key
        if self._mentioned:
            host.attributes = self._attributes(machine, source, self._mentioned)
            if "tags" in self._mentioned and isinstance(resource.attributes.get("tags"), dict | None):
                host.attributes["tags"] = machine.tags
        host.wanted, host.named_by = self._wanted_name(host, machine)
        self._note_matches(host, machine)
        return host

    def warn_of_unmatched_options(self, log: Log) -> None:
        for name in names_in(self._options.attributes):
            if self._attribute_names and name not in self._attribute_names:
                log.warning(f"attributes names {name!r}, which no machine has. {suggest(name, self._attribute_names)}")
        for entry in self._unmatched if self._possible_entries else ():
            others = self._possible_entries - {entry}
            log.warning(f"hostnames names {entry!r}, for which no machine has a value. {suggest(entry, others)}")

    def passed_over(self, host: Host, machine: Machine) -> Iterator[str]:
        """Yield a line for `explain` about each choice of the options that gave this machine nothing."""
        for rule in self._options.hostnames:
            if safe_name(self._name_by_rule(rule, host, machine)):
                break
            yield f"passed over: the hostnames entry {rule.name}, for which it has no value"
        for kind in self._options.connect_via:
            if (address := machine.address(kind)) and is_usable_target(address.value):
                break
            yield f"passed over: {kind} of connect_via, for which it has no value"
        if machine.hidden_tags:
            yield f"passed over: the tags {listing(machine.hidden_tags)}, which look like secrets"

    def _choose_address(self, host: Host, machine: Machine) -> None:
        for kind in self._options.connect_via:
            address = machine.address(kind)
            if address and is_usable_target(address.value):
                giver = address.given_by
                is_own = giver is machine.resource or giver.address == machine.resource.address
                host.infer("ansible_host", address.value, kind if is_own else f"{kind} of {giver.address}")
                if port := machine.ports.get(address.value):
                    host.infer("ansible_port", port, f"the state, by which {address.value} forwards this port")
                return
            if kind == "public_ip":
                host.awaited_public_ip = machine.awaited_public_ip

    def _note_matches(self, host: Host, machine: Machine) -> None:
        if self._options.attributes:
            self._attribute_names.update(machine.resource.attributes)
        if self._unmatched:
            self._unmatched = [entry for entry in self._unmatched if not self._look_up(entry, host, machine)]
            self._possible_entries.update(machine.resource.attributes, host.variables)
            self._possible_entries.update(f"tag:{key}" for key in machine.tags)

    def _attributes(self, machine: Machine, source: Source, names: bool | Collection[str]) -> dict[str, Any]:
        """Return the named attributes, or with `True` all of them."""
        from .._machines.secrets import named_attributes, public_attributes

        resource = machine.resource
        if machine.corrections:
            resource = resource._replace(attributes=resource.attributes | machine.corrections)
        try:
            if self._options.include_sensitive:
                every = resource.attributes
                found = every if isinstance(names, bool) else {name: every[name] for name in names if name in every}
            elif isinstance(names, bool):
                found = public_attributes(resource, machine.table.secrets)
            else:
                found = named_attributes(resource, names, machine.table.secrets)
            return within_depth(found)
        except RecursionError:
            raise too_deep(f"{resource.address} in {source.origin}") from None

    def _wanted_name(self, host: Host, machine: Machine) -> tuple[str, str]:
        """Return the name and, in words, where it came from. Both are empty if the machine has no name."""
        for rule in self._options.hostnames:
            if name := safe_name(self._name_by_rule(rule, host, machine)):
                return name, f"the hostnames entry {rule.name}"
        if name := safe_name(machine.name):
            return name, "its Name tag" if machine.tags.get("Name") else "its name attribute"
        return "", ""

    def _name_by_rule(self, rule: NameRule, host: Host, machine: Machine) -> str:
        name = self._look_up(rule.name, host, machine)
        if not name or not rule.prefix:
            return name or ""
        is_path = rule.prefix.startswith("tag:") or rule.prefix.partition(".")[0].partition("[")[0].isidentifier()
        prefix = self._look_up(rule.prefix, host, machine) if is_path else None
        if prefix is None:
            prefix = rule.prefix
        return f"{prefix}{rule.separator}{name}" if prefix else name

    def _look_up(self, entry: str, host: Host, machine: Machine) -> str | None:
        """Return the value of an entry of `hostnames`, or None if it is neither a tag, a variable nor an attribute."""
        if entry.startswith("tag:"):
            return _name_by_tags(entry, host)
        path = parse_path(entry)
        if not path or not isinstance(start := path[0], str):
            raise HandoffError(f"hostnames has the entry {entry!r}. Write tag:KEY, or an attribute such as private_ip.")
        known = {"tf_source": host.source.name, "tf_workspace": host.source.workspace, **host.variables}
        if start not in known:
            known = self._attributes(machine, host.source, [start])
        if start not in known:
            return None
        return next(filter(None, map(to_text, select(known, path))), "")


def is_usable_target(text: str) -> bool:
    """Tell whether a name or an id may be `ansible_host`. ssh and docker would take a leading hyphen for an option."""
    return bool(text) and not text.startswith("-")


def _name_by_tags(entry: str, host: Host) -> str:
    """`A,B` gives the first tag that is set, and `K=V` gives `K_V`, as in amazon.aws."""
    for part in tag_alternatives(entry):
        if value := next(iter(host.tag_values(part)), ""):
            return value
        key, is_pair, value = part.partition("=")
        if is_pair and value in host.tag_values(key):
            return f"{key}_{value}"
    return ""
