# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The inventory plugin."""

from __future__ import annotations

DOCUMENTATION = r"""
name: inventory
short_description: Machines from Terraform or OpenTofu state
version_added: 1.0.0
author: The handoff.terraform maintainers
description:
  - Lists every machine of a state, with its address, grouped by tag. It needs neither the program nor C(init), and
    changes nothing.
  - The file may have any name that ends in C(.yml) or C(.yaml). With only the C(plugin) line it reads the project
    beside it.
  - Options accept lookups and vaulted values, except those that hold expressions.
  - Expressions see every C(tf_) variable, and every attribute by its bare name.
  - Text from a state is never templated, and secrets become variables only when named.
options:
  plugin:
    description: Always V(handoff.terraform.inventory).
    type: str
    required: true
  sources:
    description:
      - Several states, as a list of maps. Each takes the options that say where a state is, and a C(name).
      - The same options at the top level are the defaults of every entry.
    type: raw
  hostnames:
    description:
      - How to name hosts. The first entry that gives a name wins; with none, the default name is used.
      - An entry is V(tag:KEY), an attribute's path, a C(tf_) variable, or a map of C(name), C(prefix) and C(separator).
      - The default is the C(Name) tag, else the machine's name attribute, else the names and keys of its address.
      - Machines that would share a name each get as much of their address as tells them apart.
    type: raw
  connect_via:
    description:
      - Which address becomes C(ansible_host), best first.
      - Any of V(public_ip), V(private_ip), V(ipv6), V(public_dns) and V(private_dns).
    type: raw
    default: [public_ip, private_ip, ipv6]
  group_by_tags:
    description: Make the groups C(tag_KEY_VALUE), and C(tag_VALUE) for a bare tag. V(true), V(false) or a list of keys.
    type: raw
    default: true
  groups_from_tags:
    description: Keys of tags whose values are group names themselves, separated by commas.
    type: raw
  group_by:
    description: Make the groups C(tf_KIND_VALUE). Any of V(type), V(resource), V(module), V(zone) and V(workspace).
    type: raw
  include_tags:
    description:
      - Keep only hosts that match. A map from key to one or several globs; every key must match one of its globs.
    type: raw
  exclude_tags:
    description: Leave out hosts that match. It has the form of O(include_tags).
    type: raw
  filters:
    description:
      - A list of maps, each with an expression under C(include) or C(exclude). The first that is true decides.
      - A host that matches none is kept, unless every entry is an C(include).
    type: raw
  attributes:
    description: The attributes to put in C(tf_attributes), or V(all), which leaves out secrets.
    type: raw
  outputs:
    description:
      - The outputs to put in C(tf_outputs). V(true) means all but sensitive ones; V(false) means none.
      - A list gives those that it names, sensitive or not.
    type: raw
    default: true
  hosts_from_outputs:
    description:
      - Outputs that hold an address, a list or map of addresses, or a list or map of objects. Each gives a group.
      - An entry is the output's name, or a map of C(output) and the objects' fields for C(name), C(address),
        C(groups), C(user) and C(port). Other fields become variables.
      - The address of a known machine adds to that host, and makes no second one.
    type: raw
  machine_types:
    description:
      - More resource types that are machines. Each maps to the attribute paths of its C(name), C(id), C(public_ip),
        C(private_ip), C(ipv6), C(public_dns), C(private_dns), C(tags), C(zone) and C(user).
      - It also takes C(skip_if), C(secrets) and C(joins).
    type: raw
  include_sensitive:
    description: Let sensitive tags, attributes and outputs through without naming each.
    type: raw
    default: false
  autoscaling:
    description: Ask AWS for the members of the state's Auto Scaling groups, with the usual AWS credentials.
    type: raw
    default: false
  bastion:
    description:
      - The way to hosts that are not reached at a public address. A host or group of this inventory, or an address.
      - Or a map with that under C(host), and optionally C(user), C(port) and C(key), the path of a private key.
    type: raw
  host_keys:
    description:
      - V(ssh_config) leaves host keys to the settings of ssh and Ansible.
      - V(per_machine) trusts a machine's key on first use and pins it to the machine's id, not to its address.
    type: raw
    default: ssh_config
extends_documentation_fragment:
  - ansible.builtin.constructed
  - handoff.terraform._source
"""

EXAMPLES = r"""
---
# terraform.yml, beside the .tf files
plugin: handoff.terraform.inventory

---
# Production machines of two projects, reached through a bastion
plugin: handoff.terraform.inventory
project_path: [../network, ../shop]
include_tags:
  Environment: prod
groups_from_tags: [Role]
bastion: bastion
host_keys: per_machine
keyed_groups:
  - key: instance_type
    prefix: size
compose:
  ansible_user: "'ubuntu'"
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ansible.errors import AnsibleParserError
from ansible.inventory.data import InventoryData
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.inventory import BaseInventoryPlugin

from ..plugin_utils._ansible.templating import resolve
from ..plugin_utils._common.errors import HandoffError
from ..plugin_utils._inventory.build import build
from ..plugin_utils._inventory.groups import Groups
from ..plugin_utils._inventory.options import check_option_names
from ..plugin_utils._inventory.publish import publish
from ..plugin_utils._inventory.records import start_record
from ..plugin_utils._sources.options import read_source_options

if TYPE_CHECKING:
    from ..plugin_utils._inventory.constructed import Constructor

EXPRESSION_OPTIONS = ("filters", "compose", "groups", "keyed_groups")


class InventoryModule(BaseInventoryPlugin):
    NAME = "handoff.terraform.inventory"

    def verify_file(self, path: str) -> bool:
        return path.endswith((".yml", ".yaml")) and bool(super().verify_file(path))  # type: ignore[no-untyped-call]

    def parse(self, inventory: InventoryData, loader: DataLoader, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path)
        try:
            options, groups = self._load_options(path), Groups()
            record = start_record(Path(path), read_source_options(options, Path(path).absolute().parent))
            hosts = build(options, record.options, groups, self._constructor(options, groups), inventory, self.display)
            publish(inventory, hosts, groups)
            record.hosts = hosts
            return
        except HandoffError as error:
            message = str(error)
        # Raised out here, since Ansible would print the message of a chained error a second time.
        raise AnsibleParserError(message)

    def _load_options(self, path: str) -> dict[str, Any]:
        written = self._read_config_data(path)
        options = self.get_options()
        check_option_names(written, options)
        self.templar.available_variables = self._vars or {}
        for name in written.keys() - {"plugin", *EXPRESSION_OPTIONS}:
            options[name] = resolve(self.templar, name, options[name])
        return dict(options)

    def _constructor(self, options: dict[str, Any], groups: Groups) -> Constructor | None:
        if not any(options[name] for name in EXPRESSION_OPTIONS):
            return None
        from ..plugin_utils._inventory.constructed import Constructor

        return Constructor(options, self.templar, self._vars or {}, groups)
