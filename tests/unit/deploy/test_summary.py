"""What the approver sees of a plan. The plans are written here, in the form that `show -json` has."""

import json
from types import SimpleNamespace

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.opening import new_deployment
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.run import Outline, Run, Workplace
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.scheduling import schedule
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.settings import read_settings
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.summary import plain_lines, save_summary
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.world import RealWorld
from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.options import read_options
from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.records import InventoryRecord
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.options import read_source_options
from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.events import Events
from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.plan import Plan
from support.inventory import Listing, list_inventory

REPLACE, CREATES_FIRST, UPDATE, KEEP = ["delete", "create"], ["create", "delete"], ["update"], ["no-op"]


def entry(address, actions, before=None, *, unknown=(), needs=(), **after):
    before = {"id": f"id-{address.partition('.')[2]}"} | (before or {})
    change = {
        "actions": actions,
        "before": before,
        "after": before | after,
        "after_unknown": dict.fromkeys(unknown, True),
    }
    if "create" in actions:
        change["replace_paths"] = [[name] for name in after]
    return {"address": address, "mode": "managed", "change": change, "needs": list(needs)}


def instance(name, actions, **more):
    values = {"id": f"i-{name}", "private_ip": "127.0.0.1", "ami": "old", "tags": {"Name": name}}
    return entry(f"aws_instance.{name}", actions, values, **more)


@pytest.fixture
def planned(tmp_path):
    """Return a function that gives the world of a playbook that only plans, from the entries of a plan."""

    def world(*entries, settings=None, **document):
        stored = [
            {"address": one["address"], "values": one["change"]["before"], "depends_on": one["needs"]}
            for one in entries
        ]
        values = {"root_module": {"resources": stored}}
        (tmp_path / "main.tf").touch()
        (tmp_path / "terraform.tfstate").write_text(json.dumps({"format_version": "1.0", "values": values}))
        record = InventoryRecord(tmp_path / "terraform.yml", read_source_options({}, tmp_path))
        record.tables = read_options({}).tables
        record.finish(list_inventory(tmp_path).built)
        run, workplace = Run(Listing(), Events(), print, [record]), Workplace(tmp_path, {}, tmp_path, tmp_path, 0)
        deployment = new_deployment(read_settings((settings or {}).get), workplace, Outline(), run, check=False)
        (stack,) = deployment.stacks
        stack.read_state(run)
        stack.shown = Plan({"resource_changes": entries, "prior_state": {"values": values}, **document})
        stack.approve(stack.shown, SimpleNamespace(working_folder=tmp_path), run)
        return RealWorld(deployment, schedule(deployment, SimpleNamespace(read=lambda roster: [record]), run))

    return world


def test_an_action_is_shown_with_its_host(planned):
    trigger = {"triggering_resource_address": "aws_s3_bucket.data", "action_trigger_event": "AfterUpdate"}
    action = {"address": "action.aws_ec2_stop_instance.db", "type": "x", "config_values": {"instance_id": "i-db"}}
    entries = instance("db", KEEP), instance("web", KEEP), entry("aws_s3_bucket.data", UPDATE, acl="x")
    lines = plain_lines(planned(*entries, action_invocations=[action | {"lifecycle_action_trigger": trigger}]))
    assert lines[-1] == "  run action.aws_ec2_stop_instance.db on host db, after update of aws_s3_bucket.data"


def test_an_attribute_that_becomes_unknown_is_named_beside_the_known_ones(planned):
    lines = plain_lines(planned(instance("db", UPDATE, tags={"Name": "x"}, unknown=["vpc_security_group_ids"])))
    assert lines[1] == "  update host db (aws_instance.db): tags, vpc_security_group_ids"


@pytest.mark.parametrize(
    ("actions", "group", "said"),
    [
        (KEEP, {}, "keep their old image"),
        (UPDATE, {"launch_template": [{"version": "2"}]}, "keep their old image"),
        (UPDATE, {"launch_template": [{"version": "2"}], "instance_refresh": [{"strategy": "Rolling"}]}, "itself"),
    ],
)
def test_a_new_launch_template_changes_no_member(planned, actions, group, said):
    template = entry("aws_launch_template.web", UPDATE, image_id="new")
    lines = plain_lines(
        planned(template, entry("aws_autoscaling_group.web", actions, needs=[template["address"]], **group))
    )
    assert (said in lines[-1], [line for line in lines if "host" in line]) == (True, [])


def test_what_is_forgotten_or_not_understood_is_visible(planned):
    entries = instance("db", ["create", "forget"], ami="new"), entry("aws_s3_bucket.data", ["hibernate"])
    text = "\n".join(plain_lines(planned(*entries, novelties=[1])))
    assert "replace host db (aws_instance.db): ami; the old one is forgotten, and lives on" in text
    assert "aws_s3_bucket.data has the actions hibernate" in text
    assert "The plan has novelties" in text


def test_each_batch_has_its_way_and_an_outage_is_called_one(planned):
    entries = instance("db", REPLACE, ami="new"), instance("web", CREATES_FIRST, ami="new", unknown=["private_ip"])
    by_tag = entry("digitalocean_loadbalancer.all", KEEP, {"droplet_tag": "web"})
    assert plain_lines(planned(*entries, by_tag, settings={"handoff_serial": 1}))[4:] == [
        "  digitalocean_loadbalancer.all chooses its members by tag, so a new machine gets requests before it is "
        "configured",
        "Batches",
        "  batch 1: web (launched beside the old)",
        "  batch 2: db (drained, then replaced)",
        "Fewest in service",
        "  aws_instance.db: 0 of 1. This is an outage",
        "  aws_instance.web: 1 of 1",
    ]


def test_a_balancer_with_one_list_of_members_loses_the_old_machine_at_the_switch(planned):
    balancer = entry("aws_elb.all", UPDATE, {"instances": ["i-web"]}, unknown=["instances"], needs=["aws_instance.web"])
    lines = plain_lines(planned(instance("web", CREATES_FIRST, ami="new", unknown=["private_ip"]), balancer))
    assert lines[-3:] == [
        "  batch 1: web (launched beside the old)",
        "Fewest in service",
        "  aws_instance.web: 0 of 1. This is an outage",
    ]


def test_drift_is_told_from_a_change_of_code_in_json_too(planned, tmp_path):
    drift = entry("aws_instance.db", UPDATE, {"monitoring": False}, monitoring="secret")
    world = planned(
        instance("db", UPDATE, monitoring="x"), instance("web", UPDATE, monitoring="x"), resource_drift=[drift]
    )
    assert plain_lines(world)[1:3] == [
        "  update host db (aws_instance.db): monitoring; this undoes a change made outside Terraform",
        "  update host web (aws_instance.web): monitoring",
    ]
    save_summary(world, tmp_path / "plan.json")
    facts = json.loads(text := (tmp_path / "plan.json").read_text())
    assert (facts["version"], "secret" in text) == (1, False)
    assert facts["sources"][0]["drift"] == [{"address": "aws_instance.db", "attributes": ["monitoring"]}]


def test_a_long_summary_fits_a_pull_request_and_says_what_it_cut(planned, tmp_path):
    buckets = [entry(f'aws_s3_bucket.all["{"ü" * 40}{number}"]', UPDATE, acl="x") for number in range(800)]
    save_summary(planned(instance("db", REPLACE, ami="new"), *buckets), tmp_path / "plan.md")
    text = (tmp_path / "plan.md").read_text()
    cut = 801 - text.count("\n- update") - text.count("\n- replace")
    assert 50_000 < len(text.encode()) < 65_536
    assert f"{cut} more lines are cut" in text
    assert "This is an outage" in text
