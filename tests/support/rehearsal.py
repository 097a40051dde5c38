"""The steps of a deployment, called in the order of site.yml with real Terraform and without Ansible.

This costs a fraction of a playbook's run, and so serves the many shapes of configuration. No host fails here.
"""

import json
import tempfile
from itertools import accumulate, pairwise
from pathlib import Path

import yaml

from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy import ending, rolling
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.batches import batch_sizes
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.beginning import begin
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.results import plan_result
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.run import RollingPlay, Run, Workplace
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.settings import read_settings
from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.options import read_options
from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.records import InventoryRecord
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.options import read_source_options
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.identity import without_blanks
from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.events import Events
from support.fleet import as_settings
from support.inventory import Listing, list_inventory


class Rehearsal:
    """One run on a fleet. With `serial` it has a rolling play on the groups in `pattern`."""

    def __init__(self, fleet, serial=None, *, pattern=("tf_replacing",), applies=True, **variables):
        self._fleet, self._serial, self._pattern = fleet, serial, pattern
        self.rolls, self.applies, self.finishes = serial is not None, applies, applies
        self.log, self.deployment = Listing(), None
        folder = Path(tempfile.mkdtemp(dir=fleet.outside))
        workplace = Workplace(fleet.root, fleet.ansible.env, Path(fleet.ansible.env["ANSIBLE_HOME"]), folder)
        settings = read_settings(json.loads(as_settings(variables)).get)
        self.deployment = begin(settings, workplace, self, self._run(), host="localhost", check=False)
        self.plan = plan_result(self.deployment, self._run(), diff=False)
        self.turns = []
        """For each batch, its hosts and the addresses at which the state then differed."""

    def untagged_tasks(self):
        return {}

    def rolling_plays(self, groups):
        return [RollingPlay("roll", self._serial, [name for group in self._pattern for name in groups[group]])]

    @property
    def groups(self):
        return {name: hosts for name, hosts in self.deployment.groups(self._run().records).items() if hosts}

    def roll(self, batches=None):
        """Go through the rolling play, or through only so many of its batches."""
        names = [name for group in self._pattern for name in self.groups.get(group, ())]
        ends = accumulate(batch_sizes(self._serial, len(names)), initial=0)
        for batch in [names[start:end] for start, end in pairwise(ends)][:batches]:
            before = self._objects()
            rolling.open_batch(self.deployment, batch, None, self._run())
            current = rolling.current_batch(self.deployment)
            current.arrived += batch
            rolling.replace_batch(self.deployment, self._run())
            assert not current.results[batch[0]].get("failed"), current.results
            current.returned.update(batch)
            rolling.close_batch(self.deployment, self._run())
            after = self._objects()
            self.turns.append((batch, {key for key in before | after if before.get(key) != after.get(key)}))
        return self

    def complete(self):
        """Do all that follows the plan."""
        if self.rolls:
            self.roll()
        ending.apply_rest(self.deployment, self._run())
        self.created = ending.created_hosts(self.deployment, self._run())
        ending.finish(self.deployment, self._run())
        return self

    def _run(self):
        path = self._fleet.root / "inventory/terraform.yml"
        options = yaml.safe_load(path.read_text())
        del options["plugin"]
        record = InventoryRecord(path, read_source_options(options, path.parent))
        record.tables = read_options(options).tables
        kept_name = self.deployment and (lambda *slot: self.deployment.kept_name(path, *slot))
        record.finish(list_inventory(path.parent, kept_name, **options).built)
        return Run(self.log, Events(), [record])

    def _objects(self):
        """The attributes of each instance, by an address without `terraform_data.`."""
        objects = {}
        for state in self._fleet.outside.glob("*.tfstate"):
            for resource in json.loads(state.read_text())["resources"]:
                for instance in resource["instances"]:
                    key = f"[{instance['index_key']}]" if "index_key" in instance else ""
                    name = ".".join(filter(None, [resource.get("module"), resource["name"]])).replace('"', "")
                    objects[name + key] = without_blanks(instance["attributes"])
        return objects
