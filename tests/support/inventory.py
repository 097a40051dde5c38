"""Inventories built in this process and without Ansible, for the tests of `_inventory`."""

from dataclasses import dataclass, field

from ansible_collections.handoff.terraform.plugins.plugin_utils._ansible.inventory_parser import parse_inventory
from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.build import build
from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.controller import Controller
from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.groups import Groups
from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.options import read_options
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.options import read_source_options
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.reader import read_states


@dataclass
class Listing:
    """What the inventory would hand to Ansible, and what it said on the way."""

    built: list = field(default_factory=list)
    details: dict = field(default_factory=dict)
    warnings: list = field(default_factory=list)
    verbose: list = field(default_factory=list)

    def warning(self, message):
        self.warnings.append(message)

    def vvv(self, message):
        self.verbose.append(message)

    @property
    def output(self):
        return "\n".join([*self.warnings, *self.verbose])

    @property
    def hosts(self):
        """Each host's variables, with those of the groups that it is in directly."""
        hosts = {}
        for host in self.built:
            groups = [self.details[name] for name in host.groups if name in self.details]
            hosts[host.name] = {name: value for each in (*groups, host) for name, value in each.variables.items()}
        return hosts

    @property
    def groups(self):
        groups = {name: [] for name in self.details}
        for host in self.built:
            for name in dict.fromkeys(host.groups):
                groups.setdefault(name, []).append(host.name)
        return groups

    def values(self, variable):
        return {name: host.get(variable) for name, host in self.hosts.items()}


def list_inventory(folder, kept_name=None, seen=None, **options):
    """Build the inventory of a file in `folder` that has these options. Expressions need Ansible, and are left out."""
    listing, groups = Listing(), Groups()
    controller = Controller(
        log=listing,
        earlier_hosts={},
        earlier_source_groups=(),
        expressions=None,
        is_reserved_name=lambda name: name in ("name", "port", "tags"),
        ssh_setting=lambda option: True if option == "host_key_checking" else None,
        home=lambda: folder,
        parse_inventory=parse_inventory,
        explain=lambda explanation: listing.verbose.extend(explanation.lines),
    )
    states = read_states(read_source_options(options, folder), listing)
    if seen:
        states = [(source, seen(source, state)) for source, state in states]
    listing.built = build(
        states, read_options(options), groups, controller, inventory_file=folder / "terraform.yml", kept_name=kept_name
    )
    listing.details = dict(groups.details)
    return listing
