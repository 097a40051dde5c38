"""Planning in one job, and applying that plan in another."""

import json
import signal
import stat
import sys

import boto3
import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from support.fleet import WEB, launching, machine, noting, part, replaced, site
from support.rehearsal import LAUNCH, Rehearsal
from support.terraform import require_provider

SECRET = 'variable "password" {\n  sensitive = true\n  default = "old"\n}\n' + part("login", "var.password")
STOPPING = """
terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}
provider "aws" {
  region                      = "eu-west-3"
  skip_credentials_validation = true
}
variable "db" {}
action "aws_ec2_stop_instance" "db" {
  config { instance_id = var.db }
}
"""
STOPS_ONCE = """lifecycle {
  create_before_destroy = true
  action_trigger {
    events    = [after_create]
    condition = count.index == 0 && var.image == "v2"
    actions   = [action.aws_ec2_stop_instance.db]
  }
}"""
SHIPPED = {
    "handoff_destroy_tasks": "drain.yml",
    "handoff_roles": {"tf_created": ["web"]},
    "handoff_gather_facts": False,
}


@pytest.fixture
def plan(tmp_path):
    return tmp_path / "artifacts/shop.tfplan"


def approve(fleet, plan, **variables):
    return Rehearsal(fleet, applies=False, handoff_save_plan=plan, **variables)


@pytest.mark.parametrize("program", ["terraform", "tofu"])
def test_a_plan_is_shown_saved_and_applied_in_another_clone(fleet, plan):
    fleet.lay_out(WEB + SECRET).build()
    state = (fleet.outside / "terraform.tfstate").read_bytes()
    wanted = {"n": 2, "password": "hunter2-hunter2", "handoff_replace": "terraform_data.web[1]", **SHIPPED}
    summary = plan.with_name("plan.md")
    planned = fleet.run("-v", playbook="plan", handoff_save_plan=plan, handoff_save_summary=summary, **wanted)
    assert (fleet.journal(), (fleet.outside / "terraform.tfstate").read_bytes()) == ([], state)
    assert planned.result("Show the plan")["msg"] == [
        "terraform: 1 to update, 1 to replace, 1 to destroy",
        "  replace host web-1 (terraform_data.web[1]): on request",
        "  destroy host web-2 (terraform_data.web[2])",
        "  update terraform_data.login: input",
        "Fewest in service",
        "  terraform_data.web: 1 of 3",
    ]
    assert "- destroy host `web-2` (`terraform_data.web[2]`)\n" in summary.read_text()
    assert "hunter2" not in summary.read_text() + planned.output
    assert stat.S_IMODE(plan.stat().st_mode) == 0o600
    assert "1 to add, 1 to change, 2 to destroy" in fleet.terraform.run("show", plan).stdout

    fleet.other_runner().run(playbook="deploy", handoff_plan_file=plan, **SHIPPED)
    journal = fleet.journal()
    assert sorted(journal[:2]) == ["drain web-1 v1", "drain web-2 v1"]
    assert sorted(journal[2:]) == ["create web-1 v1", "destroy web-1 v1", "destroy web-2 v1", "web web-1 v1"]
    assert fleet.is_settled(n=2, password="hunter2-hunter2")


def test_a_check_prints_the_batches_and_changes_nothing(fleet):
    fleet.lay_out().build()
    wanted = {"image": "v2", "handoff_serial": "1,100%", **SHIPPED}
    shown = fleet.run(playbook="plan", **wanted).result("Show the plan")["msg"]
    assert shown[-5:-2] == [
        "Batches",
        "  batch 1: web-0 (drained, then replaced)",
        "  batch 2: web-1, web-2 (drained, then replaced)",
    ]
    assert fleet.run("--check", playbook="deploy", **wanted).result("Show the plan")["msg"] == shown
    assert (fleet.journal(), (fleet.outside / "terraform.tfstate.handoff").exists()) == ([], False)


def test_tags_run_only_the_roles_and_a_limit_cannot_skip_the_plan(fleet):
    fleet.lay_out().build(n=1)
    fleet.ansible.write("roles/web/tasks/main.yml", [noting("web") | {"tags": "web"}, noting("untagged")])
    more = {"handoff_roles": {"terraform": ["web"]}, "handoff_controller_destroy_tasks": "drain.yml"}
    fleet.run("--tags", "web", playbook="deploy", image="v2", handoff_serial=1, **SHIPPED | more)
    assert fleet.journal() == ["web web-0 v1"]
    assert "Nothing was planned. Add localhost" in fleet.refusal("--limit", "web-0", playbook="plan")


def test_a_stale_plan_is_refused_before_any_drain(fleet, plan):
    fleet.lay_out().build()
    approve(fleet, plan, image="v2")
    fleet.build(n=4)
    assert "is stale: since it was made, terraform_data.web[3] was created" in fleet.refusal(handoff_plan_file=plan)


@pytest.mark.parametrize(
    ("meanwhile", "message"),
    [
        (["apply", "-auto-approve", "-var=size=large"], "is stale"),
        (["apply", "-auto-approve", "-var=image=v3"], "is stale"),
        (["apply", "-auto-approve", "-replace=terraform_data.other"], "terraform_data.other was replaced"),
        (["taint", "terraform_data.other"], "the record does not say that it was begun"),
        (["state", "rm", "terraform_data.other"], "terraform_data.other was destroyed"),
    ],
    ids=["an update", "another image", "another resource", "a taint", "a removal"],
)
def test_whatever_else_has_happened_makes_a_plan_stale(fleet, plan, meanwhile, message):
    fleet.lay_out(WEB + part("other", "1")).build()
    approve(fleet, plan, image="v2")
    fleet.terraform.run(*meanwhile)
    with pytest.raises(HandoffError, match=message):
        Rehearsal(fleet, handoff_plan_file=plan)


def test_a_plan_that_was_undone_is_not_applied_again(fleet, plan):
    fleet.lay_out().build(n=1)
    approve(fleet, plan, n=2)
    for count in (2, 1):
        fleet.terraform.apply(f"-var=n={count}")
    with pytest.raises(HandoffError, match="the record does not say that it was begun"):
        Rehearsal(fleet, handoff_plan_file=plan)


def test_an_old_plan_does_not_destroy_what_was_built_since(fleet, plan):
    fleet.lay_out().build(n=2)
    approve(fleet, plan, handoff_destroy=True)
    fleet.terraform.apply("-var=n=1", "-replace=terraform_data.web[0]")
    with pytest.raises(HandoffError, match=r"terraform_data\.web\[0\] was made anew"):
        Rehearsal(fleet, handoff_plan_file=plan, handoff_destroy=True, handoff_confirm_destroy=True)


def test_a_first_apply_that_made_nothing_is_resumed(fleet, plan):
    quota = fleet.outside / "quota"
    # With the time in it, the condition is known only in the apply.
    condition = f'var.n > 0 && fileexists("{quota}${{substr(timestamp(), 0, 0)}}")'
    checked = f'lifecycle {{\n precondition {{\n condition = {condition}\n error_message = "No quota."\n }}\n}}'
    approve(fleet.lay_out(machine("db", more=checked)), plan)
    with pytest.raises(HandoffError, match="No quota"):
        Rehearsal(fleet, handoff_plan_file=plan).complete()
    quota.touch()
    assert Rehearsal(fleet.other_runner(), handoff_plan_file=plan).complete().created == ["db"]


def test_a_plan_belongs_to_its_state_its_playbook_and_its_commit(fleet, plan):
    fleet.lay_out().build()
    approve(fleet, plan, image="v2")
    with pytest.raises(HandoffError, match="is no destroy"):
        Rehearsal(fleet, handoff_plan_file=plan, handoff_destroy=True, handoff_confirm_destroy=True)
    fleet.declare(WEB + part("extra", "1"))
    with pytest.raises(HandoffError, match=r"is stale: main\.tf of terraform has been edited"):
        Rehearsal(fleet, [1], handoff_plan_file=plan)
    (fleet.outside / "terraform.tfstate").unlink()
    with pytest.raises(HandoffError, match="was made for another state"):
        Rehearsal(fleet.build(), handoff_plan_file=plan)


def test_a_plan_that_terraform_saved_is_applied_and_each_change_is_spent_once(fleet, plan):
    fleet.lay_out().build()
    plan.parent.mkdir()
    fleet.terraform.run("plan", f"-out={plan}", "-var=n=4", "-replace=terraform_data.web[0]")
    assert Rehearsal(fleet, handoff_plan_file=plan).complete().created == ["web-0", "web-3"]
    assert len(fleet.journal()) == 3
    assert Rehearsal(fleet, handoff_plan_file=plan).complete().created == []
    assert Rehearsal(fleet.other_runner(), handoff_plan_file=plan).complete().created == []
    assert fleet.journal() == []


@pytest.mark.parametrize(
    ("content", "message"), [(None, "Cannot read"), ("text", "is no saved plan"), ('{"format_version": "1"}', "JSON")]
)
def test_a_file_that_is_no_plan_is_refused(fleet, tmp_path, content, message):
    if content:
        (tmp_path / "file").write_text(content)
    with pytest.raises(HandoffError, match=message):
        Rehearsal(fleet.lay_out(), handoff_plan_file=tmp_path / "file")


@pytest.mark.parametrize(
    ("number", "approved"),
    [(signal.SIGINT, False), (signal.SIGTERM, True)],
    ids=["Ctrl-C, with the record in a folder", "SIGTERM, with an approved plan"],
)
def test_an_interrupted_apply_is_finished_on_another_runner(fleet, plan, number, approved):
    fleet.lay_out(machine("db") + machine("app", more="depends_on = [terraform_data.db]"))
    settings = {"handoff_progress_path": fleet.outside / "cache"}
    if approved:
        approve(fleet, plan)
        settings = {"handoff_plan_file": plan}
    fleet.interrupt("create app v1", number, **settings)
    assert fleet.journal() == ["create db v1"]
    fleet.other_runner().run(**settings)
    assert sorted(fleet.journal()) == ["create app v1", "drain app v1", "settle app v1", "settle db v1"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no files in memory")
def test_no_secret_is_on_the_disk_for_a_kill_to_leave(fleet):
    search = "grep -rlaE --devices=skip -e 'hunter[2]' -e tfstate-pre[v] $ANSIBLE_HOME $TMPDIR"
    plays = site({"serial": 1, "pre_tasks": [{"raw": f"! {search}"}]})
    fleet.lay_out(WEB + SECRET, plays).build(n=1)
    (temporary := fleet.outside / "tmp").mkdir()
    fleet.ansible.env["TMPDIR"] = str(temporary)
    fleet.run(n=1, image="v2", password="hunter2")
    assert fleet.journal()[:3] == replaced("web-0")


def test_nothing_is_applied_if_a_play_failed_on_a_host_that_is_about_to_go(fleet):
    fleet.lay_out().build(n=2)
    run = fleet.run(n=1, image="v2", fail_at=["drain web-1 v1"])
    assert (run.code, sorted(fleet.journal())) == (2, ["FAILED drain web-1 v1", "drain web-0 v1"])
    assert "Nothing was applied, since the destroy-time tasks failed or did not run on web-1" in run.output
    fleet.run(n=1, image="v2")
    assert {*replaced("web-0"), "destroy web-1 v1", "settle web-0 v2"} <= set(fleet.journal())


def test_terraform_must_work_on_the_state_that_the_inventory_read(fleet):
    fleet.lay_out().build()
    copy = fleet.outside / "copy.json"
    copy.write_text(json.dumps(json.loads((fleet.outside / "terraform.tfstate").read_text())))
    fleet.ansible.write("terraform/main.tf", (fleet.root / "terraform/main.tf").read_text().partition("\n}\n")[2])
    fleet.configure(backend_type="local", backend_config={"path": str(copy)})
    assert "but Terraform in" in fleet.other_runner().refusal(playbook="deploy")
    assert not list(fleet.outside.glob("*/terraform/terraform.tfstate"))


@pytest.mark.slow
def test_an_approved_action_runs_once_in_a_roll_that_is_resumed(fleet, plan, moto, monkeypatch):
    require_provider("aws")
    monkeypatch.setenv("AWS_ENDPOINT_URL", moto)
    ec2 = boto3.client("ec2", "eu-west-3")
    image = ec2.describe_images()["Images"][0]["ImageId"]
    db = ec2.run_instances(ImageId=image, MinCount=1, MaxCount=1)["Instances"][0]["InstanceId"]

    def was_stopped():
        state = ec2.describe_instances(InstanceIds=[db])["Reservations"][0]["Instances"][0]["State"]["Name"]
        ec2.start_instances(InstanceIds=[db])
        return state == "stopped"

    fleet.lay_out(STOPPING + machine("web", "count = 2", more=STOPS_ONCE)).build(db=db)
    shown = Rehearsal(fleet, [1], **LAUNCH, handoff_plan_only=True, handoff_save_plan=plan, image="v2", db=db)
    assert "  run action.aws_ec2_stop_instance.db, after create of terraform_data.web[0]" in shown.plan["summary"]
    Rehearsal(fleet, [1], **LAUNCH, handoff_plan_file=plan).roll(1)
    assert was_stopped()
    rest = Rehearsal(fleet, [1], **LAUNCH, handoff_plan_file=plan).complete()
    assert ([batch for batch, _ in rest.turns], was_stopped()) == ([["web-1"]], False)


@pytest.mark.slow
@pytest.mark.parametrize("program", ["tofu"])
def test_opentofu_s_own_targeted_plan_is_rolled_and_resumed_with_its_ephemeral_variable(fleet, tmp_path):
    plan = tmp_path / "own.tfplan"
    fleet.lay_out(WEB + machine("db") + 'variable "token" {\n ephemeral = true\n}\n').build(n=2, token="x")
    fleet.terraform.run(
        "plan", f"-out={plan}", "-target=terraform_data.web", "-var=image=v2", "-var=n=2", "-var=token=x"
    )
    with pytest.raises(HandoffError, match="does not store ephemeral variables"):
        Rehearsal(fleet, [1], handoff_plan_file=plan)
    Rehearsal(fleet, [1], handoff_plan_file=plan, token="x").roll(1)
    rest = Rehearsal(fleet, [1], handoff_plan_file=plan, token="x").complete()
    assert [batch for batch, _ in rest.turns] == [["web-1"]]


@pytest.mark.slow
def test_a_host_that_the_plan_did_not_see_in_a_launching_play_is_not_destroyed_first(fleet):
    planning, *later = site(launching(hosts="tf_replacing:&late"))
    grouping = {"hosts": "terraform", "gather_facts": False, "tasks": [{"group_by": {"key": "late"}}]}
    fleet.lay_out(WEB, [planning, grouping, *later]).build(n=1)
    assert "The plan did not foresee web-0 in the play" in fleet.refusal(image="v2", n=1)


def test_a_name_stays_text_in_the_summary(fleet, tmp_path):
    fleet.lay_out(machine("web", 'for_each = toset(["`x` <b>[y](z)"])', label="web"))
    Rehearsal(fleet, applies=False, handoff_save_summary=tmp_path / "plan.md")
    assert '- create machine `` terraform_data.web["`x` <b>[y](z)"] ``\n' in (tmp_path / "plan.md").read_text()
