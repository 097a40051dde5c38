"""The steps of a deployment, called in the order of site.yml with real Terraform and without Ansible.

This costs a fraction of a playbook's run, and so serves the many shapes of configuration.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path
from unittest.mock import patch

import yaml

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy import journal, steps
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.model import Step
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.opening import make_plan, new_deployment
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.results import plan_result
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.run import Outline, Play, Run, Workplace
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.scheduling import schedule
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.settings import read_settings
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.turns import batches_of
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.world import RealWorld
from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.options import read_options
from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.records import InventoryRecord
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.options import read_source_options
from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.events import Events
from support.fleet import as_settings
from support.inventory import Listing, list_inventory

LAUNCH = {"pattern": ("tf_creating", "tf_replacing"), "role": "launch"}
RUNNING = {}


class Rehearsal:
    """One run on a fleet. With `serial` it has a play on the groups in `pattern`, with the role `role`.

    A fleet has one run at a time: the one before ends when the next starts, as if its process had.
    """

    def __init__(self, fleet, serial=None, *, pattern=("tf_replacing",), role="replace", applies=True, **variables):
        self._fleet, self._serial, self._pattern = fleet, serial, pattern
        if earlier := RUNNING.pop(fleet.outside, None):
            earlier.end()
        self.log, self._roster = Listing(), None
        self.turns = []
        """For each batch, its hosts and the addresses at which the state then differed."""
        self.at_checks = []
        """For each batch, the objects of the state once its machines were made."""
        self._folder = Path(tempfile.mkdtemp(dir=fleet.outside))
        home = Path(fleet.ansible.env["ANSIBLE_HOME"])
        workplace = Workplace(fleet.root, fleet.ansible.env, home, self._folder, os.getpid())
        plays = [] if serial is None else [Play(1, "roll", frozenset(pattern), frozenset([role]))]
        settings = read_settings(json.loads(as_settings(variables)).get)
        self.deployment = new_deployment(
            settings, workplace, Outline(plays, applies, applies), self._run(), check=False
        )
        RUNNING[fleet.outside] = self
        try:
            with patch.object(journal, "keep_lease"):
                run = make_plan(self.deployment, self, self._run())
        except HandoffError:
            self.end()
            raise
        self.plan = plan_result(RealWorld(self.deployment, run), diff=False)

    def read(self, roster):
        self._roster = roster
        return self._run().records

    def match(self, plays, groups):
        hosts = list(dict.fromkeys(name for group in self._pattern for name in groups[group]))
        return [play._replace(serial=self._serial, hosts=hosts) for play in plays]

    @property
    def groups(self):
        groups = self.deployment.groups(self.read(self.deployment.roster()))
        return {name: hosts for name, hosts in groups.items() if hosts}

    def batches(self):
        """Begin the rolling play, and return its batches."""
        steps.begin(self.world())
        schedule(self.deployment, self, self.world().run)
        world = self.world()
        first, rest = batches_of(self.deployment.schedule.plays[0], world, world.observe())
        return first + rest

    def roll(self, batches=None, *, failing=(), checks_late=False):
        """Go through the rolling play, or through only so many of its batches.

        The `failing` fail their checks. With `checks_late` those come after the role `switch`.
        """
        for batch in self.batches()[:batches]:
            before = self._fleet.objects()
            self.open(batch)
            self.take(Step.CHANGE, batch)
            self.at_checks.append(self._fleet.objects())
            if checks_late:
                self.take(Step.SWITCH, batch)
            self.deployment.failed |= set(self.world().keys_of(name for name in batch if name in failing))
            if self.deployment.schedule.plays[0].launches:
                self.take(Step.RETIRE, batch)
            self.close()
            after = self._fleet.objects()
            self.turns.append((batch, {key for key in before | after if before.get(key) != after.get(key)}))
        return self

    def open(self, batch):
        steps.open_batch(self.world(), batch, tolerant=False)

    def close(self, failed=()):
        steps.close_batch(self.world(), failed, percentage=None, configured=())

    def take(self, step, batch):
        return steps.take_role(self.world(), step, batch)

    def complete(self):
        """Do all that follows the plan."""
        try:
            if self._serial is not None:
                self.roll()
            steps.apply_rest(self.world())
            self.created = self.groups.get("tf_created", [])
            steps.finish(self.world())
        finally:
            self.end()
        return self

    def end(self):
        steps.end(self.deployment, succeeded=self.deployment.is_finished)
        shutil.rmtree(self._folder, ignore_errors=True)

    def world(self):
        self._roster = self.deployment.roster()
        return steps.look(self.deployment, self._run())

    def _run(self):
        path, roster = self._fleet.root / "inventory/terraform.yml", self._roster
        options = yaml.safe_load(path.read_text())
        del options["plugin"]
        record = InventoryRecord(path, read_source_options(options, path.parent))
        record.tables = read_options(options).tables
        kept_name = roster and (lambda *slot: roster.kept_name(path, *slot))
        seen = roster and (lambda source, state: roster.as_hosts_see_it(path, source, state))
        record.finish(list_inventory(path.parent, kept_name, seen, **options).built)
        return Run(self.log, Events(), self.log.vvv, [record])
