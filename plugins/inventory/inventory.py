# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The inventory plugin."""

from __future__ import annotations

DOCUMENTATION = r"""
name: inventory
short_description: Machines from Terraform or OpenTofu state
version_added: 1.0.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - Lists every machine of a state, with its address, grouped by tag. It needs neither the program nor C(init), and
    changes nothing.
  - The file may have any name that ends in C(.yml) or C(.yaml). With only the C(plugin) line it reads the project
    beside it.
  - Options accept lookups and vaulted values, except those that hold expressions.
  - Expressions see every C(tf_) variable, and every attribute by its bare name.
  - The C(ansible_host) and C(ansible_user) that come from a state lose to any that you set, wherever you set them.
  - Text from a state is never templated, and secrets become variables only when named.
options:
  plugin:
    description: Always V(handoff.terraform.inventory).
    type: str
    required: true
  sources:
    description:
      - Several states. Each entry takes the options that say where a state is, a C(name) and a C(since).
      - The same options at the top level are the defaults of every entry.
    type: list
    elements: dict
  hostnames:
    description:
      - How to name hosts. The first entry that gives a name wins; with none, the default name is used.
      - An entry that is not a map stands for its O(hostnames[].name), as in V([tag:Hostname, private_ip]).
      - The default is the C(Name) tag, else the machine's name attribute, else the names and keys of its address.
      - Machines that would share a name each get as much of their address as tells them apart.
    type: list
    elements: dict
    suboptions:
      name:
        description: V(tag:KEY), an attribute's path or a C(tf_) variable.
        type: str
        required: true
      prefix:
        description: What goes before the name. It is looked up like the name, and is otherwise taken as it is.
        type: str
        default: ""
      separator:
        description: What goes between the prefix and the name.
        type: str
        default: _
  connect_via:
    description:
      - What becomes C(ansible_host), best first.
      - V(name) and V(id) are the machine's own, for connections to containers or through a cloud's API.
        They were added in 1.1.0.
    type: list
    elements: str
    choices: [public_ip, private_ip, ipv6, public_dns, private_dns, name, id]
    default: [public_ip, private_ip, ipv6]
  group_by_tags:
    description: Make the groups C(tag_KEY_VALUE), and C(tag_VALUE) for a bare tag. V(true), V(false) or a list of keys.
    type: raw  # A switch or a list.
    default: true
  groups_from_tags:
    description: Keys of tags whose values are group names themselves, separated by commas.
    type: list
    elements: str
  group_by:
    description: Make the groups C(tf_KIND_VALUE) for these kinds.
    type: list
    elements: str
    choices: [type, resource, module, zone, workspace]
  include_tags:
    description:
      - Keep only hosts that match. A map from key to one or several globs; every key must match one of its globs.
    type: dict
  exclude_tags:
    description: Leave out hosts that match. It has the form of O(include_tags).
    type: dict
  filters:
    description:
      - Expressions that choose hosts, one in each entry. The first that is true decides.
      - A host that matches none is kept, unless every entry is an C(include).
    type: list
    elements: dict
    suboptions:
      include:
        description: Keep the hosts for which this is true.
        type: str
      exclude:
        description: Leave out the hosts for which this is true.
        type: str
  attributes:
    description: The attributes to put in C(tf_attributes), or V(all), which leaves out secrets.
    type: list
    elements: str
  outputs:
    description:
      - The outputs to put in C(tf_outputs). V(true) means all but sensitive ones and those that O(inventory_files)
        reads; V(false) means none.
      - A list gives those that it names, sensitive or not. P(handoff.terraform.output#lookup) reads any of them.
    type: raw  # A switch or a list.
    default: true
  hosts_from_outputs:
    description:
      - Outputs that hold an address, a list or map of addresses, or a list or map of objects. Each gives a group.
      - An entry that is not a map stands for its O(hosts_from_outputs[].output).
      - Fields of an object that have no other use become variables.
      - The address of a known machine adds to that host, and makes no second one.
    type: list
    elements: dict
    suboptions:
      output:
        description: The output's name.
        type: str
        required: true
      name:
        description: The field that holds the host's name, if it is neither C(name) nor C(hostname).
        type: str
      address:
        description: The field that holds the address, if it is not a usual one such as C(ip) or C(address).
        type: str
      groups:
        description: The field that holds the host's groups, if it is neither C(groups) nor C(group).
        type: str
      user:
        description: The field that holds the login, if it is neither C(ansible_user) nor C(user).
        type: str
      port:
        description: The field that holds the port, if it is neither C(ansible_port) nor C(port).
        type: str
  inventory_files:
    description:
      - Addresses of resources or outputs whose text is an INI or YAML inventory, such as V(local_file.inventory) or
        V(output.inventory). The text is read from the state, so the file need not be on this machine.
      - The resource may be a C(local_file), a C(local_sensitive_file), a C(data.template_file) or a C(terraform_data).
        An address without a key means every instance.
      - An entry that no state has is an error, or a warning with O(missing_state=empty).
      - A host with the address of a known machine is that machine, and so takes part in deployments.
      - Variables are never templated. Secret ones work in a play, and are not listed. That holds for all variables of a
        C(local_sensitive_file), and of a template that uses any sensitive value, since Terraform then marks the whole
        text.
    type: list
    elements: str
    version_added: 1.2.0
  instances:
    description:
      - Addresses of resource blocks, without keys, whose every instance is to be a host. The converter writes this.
      - Each block gets the group C(tf_instances_ADDRESS). An instance that is no machine is named by its address, with
        dots for brackets. It has no address to connect to, and is not in the group C(terraform).
    type: list
    elements: str
    version_added: 1.1.0
  machine_types:
    description:
      - More resource types that are machines. Each maps to the attribute paths of its C(name), C(id), C(public_ip),
        C(private_ip), C(ipv6), C(public_dns), C(private_dns), C(tags), C(zone) and C(user).
      - It also takes C(members), C(skip_if), C(secrets) and C(joins).
    type: dict
  since:
    description:
      - A state from before an apply, a saved plan, or a plan's JSON. It fills the groups C(tf_created), with the hosts
        that are new or replaced, and C(tf_updated), with those that changed in place.
      - Each state takes one file. Give them as a list in any order, as a glob, or in the entries of O(sources).
      - A file is matched to its state by its lineage. JSON from C(show -json) has none, and is matched by the ids of
        its resources. A file of another state, or one that is newer than the state, is an error.
      - A file that OpenTofu encrypted is opened with the state's key.
      - Before a first apply, C(state pull) leaves an empty file. It is accepted with O(missing_state=empty).
      - The members of an Auto Scaling group are in no state, so they count as new only when their group is new.
      - A plan's JSON lacks what data sources held before the plan, so hosts from data sources draw a warning.
      - This option wins over E(HANDOFF_SINCE), and its paths start at the inventory file. The paths in the variable are
        separated by commas, and start at the current folder.
    type: list
    elements: str
    env:
      - name: HANDOFF_SINCE
    version_added: 1.1.0
  decode_json:
    description:
      - Turn JSON lists and maps in the variables of C(ansible_host) and C(ansible_group) into lists and maps.
      - Numbers, booleans and text that is not JSON stay text.
    type: bool
    default: false
    version_added: 1.1.0
  include_sensitive:
    description: List sensitive tags, attributes, outputs and declared variables in clear, without naming each.
    type: bool
    default: false
  autoscaling:
    description:
      - Ask AWS for the members of the state's Auto Scaling groups, with the usual AWS credentials.
      - Members that are in service become hosts. This needs the permissions C(autoscaling:DescribeAutoScalingGroups)
        and C(ec2:DescribeInstances).
    type: bool
    default: false
  login:
    description:
      - Whether to work out how to log in to each machine. Whatever this sets loses to anything that you set.
      - Keys and passwords are fetched when a connection needs them, and are never part of the inventory.
      - A Linux password from cloud-init is that of C(password), C(chpasswd), or C(plain_text_passwd) with
        C(lock_passwd) off. It is not used if C(ssh_pwauth) is off.
      - Windows over SSH gets the C(ansible_shell_type) V(cmd), or V(powershell) if its user data sets C(DefaultShell).
    type: str
    choices:
      none: Set only C(ansible_user), where the machine's own resource names it.
      auto: Take the user, the private key or password, the connection to Windows and the host keys from the state.
    default: none
    version_added: 1.1.0
  bastion:
    description:
      - The way to hosts that are not reached at a public address.
      - A value that is not a map stands for O(bastion.host).
    type: dict
    suboptions:
      host:
        description: A host or group of this inventory, or an address.
        type: str
        required: true
      user:
        description: The login. The default is that of the bastion's own host, else the target's.
        type: str
      port:
        description: The port. The default is that of the bastion's own host.
        type: int
      key:
        description: The path of a private key. The default is that of the bastion's own host, else the target's.
        type: str
  tunnel:
    description:
      - The cloud's own way to its machines that are not reached at a public address. ssh runs the vendor's program.
      - A value that is not a map stands for O(tunnel.type).
      - With O(bastion) too, the bastion serves the hosts that the tunnel does not lead to. The bastion may itself be
        behind the tunnel.
    type: dict
    version_added: 1.1.0
    suboptions:
      type:
        description: The service.
        type: str
        required: true
        choices:
          ssm: AWS Session Manager. It needs C(aws) and C(session-manager-plugin).
          instance_connect: An EC2 Instance Connect Endpoint. It needs C(aws), version 2.12 or later.
          iap: Google's Identity-Aware Proxy. It needs C(gcloud), and uses its active account.
      profile:
        description:
          - The AWS profile that opens the tunnel. Empty text means the credentials that the environment gives.
          - The default is the C(profile) of the state's C(s3) backend, else those credentials.
          - Keys and roles in a backend block are not used. For a role, name a profile that assumes it.
        type: str
  host_keys:
    description: Which host keys ssh trusts.
    type: str
    choices:
      ssh_config: Leave host keys to the settings of ssh and Ansible.
      per_machine: Trust a machine's key on first use, and pin it to the machine's id, not to its address.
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
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.inventory.data import InventoryData
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.inventory import BaseInventoryPlugin

from ..plugin_utils._ansible import compat
from ..plugin_utils._ansible.folders import deployment_folder
from ..plugin_utils._ansible.inventory import describe_controller, is_missing_state_allowed, publish
from ..plugin_utils._ansible.templating import resolve
from ..plugin_utils._common.errors import HandoffError, MissingLibraries, lacking
from ..plugin_utils._inventory.build import build
from ..plugin_utils._inventory.controller import JinjaOptions
from ..plugin_utils._inventory.groups import Groups
from ..plugin_utils._inventory.instances import Instances
from ..plugin_utils._inventory.options import check_option_names, read_options, with_since_gathered
from ..plugin_utils._inventory.records import FAILED_FILES, start_record
from ..plugin_utils._sources.options import read_source_options
from ..plugin_utils._sources.reader import read_states

EXPRESSION_OPTIONS = ("filters", "compose", "groups", "keyed_groups")
ANSIBLES_OPTIONS = ("plugin", "compose", "groups", "keyed_groups", "strict", "leading_separator", "use_extra_vars")


class InventoryModule(BaseInventoryPlugin):
    NAME = "handoff.terraform.inventory"

    def verify_file(self, path: str) -> bool:
        is_yaml = path.lower().endswith((".yml", ".yaml"))
        return is_yaml and bool(super().verify_file(path))  # type: ignore[no-untyped-call]

    def set_options(self, task_keys: Any = None, var_options: Any = None, direct: Any = None) -> None:
        """Let Ansible convert only its own options. Ours may be templates or vaulted, which it would refuse."""
        own = {name: value for name, value in (direct or {}).items() if name in ANSIBLES_OPTIONS}
        super().set_options(task_keys, var_options, own)  # type: ignore[no-untyped-call]

    def parse(self, inventory: InventoryData, loader: DataLoader, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path)
        try:
            given = self._load_options(path)
            self._populate(inventory, loader, Path(path).absolute(), given)
            FAILED_FILES.discard(path)
            return
        except MissingLibraries as error:
            for_later = lacking({"boto3": "boto3"}) if given["autoscaling"] else []
            message = str(MissingLibraries("This inventory", error.packages + for_later))
        except HandoffError as error:
            message = str(error)
        FAILED_FILES.add(path)
        # Raised out here, since Ansible would print the message of a chained error a second time.
        raise AnsibleParserError(message)

    def _populate(self, inventory: InventoryData, loader: DataLoader, path: Path, given: dict[str, Any]) -> None:
        deployment = None
        if deployment_folder().exists():
            from ..plugin_utils._ansible.deployment_inventory import join_deployment

            deployment = join_deployment(inventory, path)
        record = start_record(path, read_source_options(given, path.parent))
        options, groups = read_options(given), Groups()
        record.tables, record.instances = options.tables, options.instances
        controller = describe_controller(inventory, self._expressions(given, groups), self.display)
        wanted = deployment.source_options(record) if deployment else record.options
        if is_missing_state_allowed():
            from ..plugin_utils._deploy.stacks import for_first_apply

            wanted = list(map(for_first_apply, wanted))
        states = read_states(wanted, self.display)
        if compat.runs_tasks():
            from ..plugin_utils._ansible.task_watch import watch_tasks

            states = record.keeping(states)
            watch_tasks()
        if deployment:
            states = deployment.as_hosts_see_them(states)
        instances = Instances(options.instances, options.tables)
        if options.instances:
            states = instances.gather(states)
        first_deployment = str(given["missing_state"]).lower() == "empty" or bool(deployment and deployment.will_apply)
        hosts = build(
            states,
            options,
            groups,
            controller,
            inventory_file=path,
            first_deployment=first_deployment or is_missing_state_allowed(),
            kept_name=deployment.kept_name if deployment else None,
        )
        record.instance_hosts = instances.join(hosts, groups)
        publish(inventory, [*hosts, *record.instance_hosts], groups, loader)
        record.finish(hosts)
        if deployment:
            deployment.fill_groups(record)

    def _load_options(self, path: str) -> dict[str, Any]:
        """Return every option, with the templates rendered in those that hold no expressions."""
        written = self._read_config_data(path)
        options = dict(self.get_options())
        from_environment, options["since"] = options["since"] or (), None
        check_option_names(written, options)
        self.templar.available_variables = compat.extra_vars(self)
        for name, value in written.items():
            if name not in ANSIBLES_OPTIONS and value is not None:
                options[name] = value if name in EXPRESSION_OPTIONS else resolve(self.templar, name, value)
        options = with_since_gathered(options)
        if not options["since"]:
            options["since"] = [str(Path(path).expanduser().absolute()) for path in from_environment if path]
        return options

    def _expressions(self, given: dict[str, Any], groups: Groups) -> JinjaOptions | None:
        if not any(given[name] for name in EXPRESSION_OPTIONS):
            return None
        from ..plugin_utils._ansible.inventory_constructed import Constructor

        return Constructor(given, self.templar, compat.extra_vars(self), groups)
