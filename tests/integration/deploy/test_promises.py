"""A deployment's promises under faults, through the front door and with Ansible's default settings.

The simulation in tests/unit/deploy tries far more histories, on the model alone.
"""

import sys

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.model import Step
from support.fleet import CREATES_FIRST, VARIABLES, WEB, launching, machine, noting, on_localhost, part, rolled, site
from support.rehearsal import LAUNCH, Rehearsal
from support.state_server import StateServer
from support.web import Reply, serve_web

ONE_BY_ONE = site({"serial": 1})
REPLACE = {"include_role": {"name": "handoff.terraform.replace"}}
DEAD = {"ansible_connection": "ssh", "ansible_ssh_common_args": "-o ProxyCommand=false"}


def rest(journal):
    return [line for line in journal if not line.startswith("settle")]


def between(*tasks):
    """A play of the user's own on the controller."""
    return {"hosts": "localhost", "gather_facts": False, "tasks": list(tasks)}


def terraform(fleet, arguments):
    return {"ansible.builtin.raw": f"cd {fleet.terraform.folder} && {fleet.terraform.binary} {arguments}"}


@pytest.fixture
def plan(tmp_path):
    return tmp_path / "approved.tfplan"


@pytest.mark.every_core
def test_prepared_an_inventory_that_cannot_be_read_stops_the_run(fleet):
    server, outage, answers = StateServer(), fleet.outside / "outage", []

    def flaky(request):
        if outage.exists() and len(answers) < 3:
            answers.append(503)
            return Reply(503)
        return server(request)

    with serve_web(flaky) as url:
        plan, *later = site()
        plan["post_tasks"] = [{"raw": f"touch {outage}"}, {"meta": "refresh_inventory"}]
        fleet.lay_out(plays=[plan, *later], record=str(fleet.outside / "records"))
        backend = f'terraform {{\n backend "http" {{ address = "{url}/state" }}\n}}\n'
        fleet.ansible.write("terraform/main.tf", backend + VARIABLES + WEB)
        fleet.build(n=1)
        assert "so plays would be skipped" in fleet.refusal(image="v2", n=1)
    assert answers == [503] * 3


def test_prepared_the_role_is_found_in_an_include_and_its_failure_cannot_be_rescued(fleet):
    def rolling(name, **keywords):
        block = {"block": [{"include_tasks": name}], "rescue": [{"debug": {"msg": "rescued"}}]}
        return site({"serial": 1, "roles": ["drain"], "tasks": [block, noting("web"), noting("check")]} | keywords)

    fleet.lay_out(WEB, site({"serial": 2, "roles": ["drain"], "tasks": [REPLACE | {"run_once": True}]})).build(n=2)
    assert "has `run_once`" in fleet.refusal(image="v2", n=2)

    fleet.ansible.write("site.yml", rolling("replace.yml"))
    fleet.ansible.write("replace.yml", [REPLACE])
    fleet.run(image="v2", n=2, fail_at=["destroy web-1 v1"])
    assert fleet.journal()[:7] == [*rolled("web-0"), "drain web-1 v1", "FAILED destroy web-1 v1"]
    assert fleet.phases()["web[1]"] == "changing"

    fleet.ansible.write("site.yml", rolling("{{ 'replace' }}.yml"))
    run = fleet.run(image="v3", n=2, check=False)
    assert (run.code, "The plan did not foresee this role" in run.output) == (2, True)
    assert not [line for line in fleet.journal() if line.startswith(("destroy", "create"))]


def test_prepared_a_destroy_in_the_middle_of_a_launch_drains_the_machine_that_serves(fleet, plan):
    fleet.lay_out(machine("web", more=CREATES_FIRST)).build()
    old, killed = fleet.objects()["web"]["id"], Rehearsal(fleet, [1], **LAUNCH, image="v2")
    killed.open(*killed.batches())
    killed.take(Step.CHANGE, ["web"])
    with pytest.raises(HandoffError, match=r"left the launch of terraform_data\.web unfinished"):
        Rehearsal(fleet, applies=False, handoff_destroy=True, handoff_save_plan=plan)
    destroy = Rehearsal(fleet, handoff_destroy=True, handoff_confirm_destroy=True)
    assert (destroy.plan["doomed"], destroy.world().hosts["web"].id) == (["web"], old)
    destroy.complete()
    assert (fleet.journal(), fleet.objects(), fleet.phases()) == (["create web v2", "destroy web v1"], {}, {})


def test_prepared_a_setting_that_only_the_apply_has_is_refused(fleet):
    plan, drain, apply, *_ = site()
    fleet.lay_out(WEB, [plan, drain, apply | {"vars": {"handoff_check_destroy": True}}]).build(n=1)
    assert "apply is given handoff_check_destroy" in fleet.refusal(image="v2", n=1)
    fleet.ansible.write("site.yml", [plan, between({"set_fact": {"handoff_plan_file": "approved"}}), apply])
    assert "apply is given handoff_plan_file" in fleet.refusal(image="v2", n=1)


def test_prepared_each_host_must_have_passed_the_plays_that_had_it(fleet):
    plan, drain, apply, *_ = site()
    fleet.lay_out(WEB, [plan, drain | {"serial": 1, "tasks": [{"meta": "end_play"}]}, apply]).build(n=2)
    run = fleet.run(image="v2", n=2, check=False)
    assert ("did not run on web-1." in run.output, fleet.journal()) == (True, ["drain web-0 v1"])


def test_bounded_tainted_machines_keep_to_their_batches_and_dead_ones_block_nothing(fleet):
    fleet.lay_out(WEB, ONE_BY_ONE).build(n=4)
    for number in range(4):
        fleet.terraform.run("taint", f"terraform_data.web[{number}]")
    fleet.ansible.write("host_vars/web-3.yml", DEAD)
    fleet.ansible.write(
        "host_vars/web-2.yml", DEAD | {"ansible_connection": "{{ 'ssh' if tf_tainted is defined else 'local' }}"}
    )
    fleet.run(n=3)
    # Terraform runs no destroy-time provisioner of a tainted machine.
    turns = [[line for line in rolled(f"web-{number}", "v1", "v1") if "destroy" not in line] for number in (0, 1)]
    assert rest(fleet.journal()) == [
        *turns[0],
        *turns[1],
        "create web-2 v1",
        "drain web-2 v1",
        "web web-2 v1",
        "check web-2 v1",
    ]
    assert fleet.is_settled(n=3)


def test_bounded_a_missing_machine_is_made_and_passes_before_the_last_one_is_drained(fleet):
    drain_first = site({"serial": 1, "hosts": "tf_replacing:&db"}, {"serial": 1, "hosts": "tf_replacing:!db"})
    fleet.lay_out(WEB + machine("db"), drain_first).build(n=2)
    fleet.terraform.run("state", "rm", "terraform_data.web[1]")
    fleet.run(image="v2", n=2)
    made = ["create web-1 v2", "drain web-1 v2", "web web-1 v2", "check web-1 v2"]
    assert rest(fleet.journal()) == [*made, *rolled("db"), *rolled("web-0")]


def test_bounded_a_lock_that_is_held_for_a_moment_is_waited_for(fleet):
    # An apply holds the lock while it waits for a yes.
    waiting = f"cd {fleet.terraform.folder}; sleep 4 | {fleet.terraform.binary} apply"
    locked = f"until [ -e {fleet.outside}/.terraform.tfstate.lock.info ]; do sleep 0.1; done"
    locking = {"raw": f"({waiting}) > /dev/null 2>&1 & {locked}"}
    fleet.lay_out(WEB, site({"serial": 1, "pre_tasks": [locking]})).build(n=1)
    fleet.run(image="v2", n=1)
    assert rest(fleet.journal()) == rolled("web-0")


def test_approved_a_plan_that_never_began_is_stale_although_part_of_it_is_there(fleet, plan):
    fleet.lay_out(WEB + 'variable "motto" { default = "old" }\noutput "motto" { value = var.motto }\n').build()
    empty = plan.with_name("empty.tfplan")
    Rehearsal(fleet, applies=False, handoff_save_plan=empty)
    fleet.terraform.apply("-var=motto=new")
    with pytest.raises(HandoffError, match="is stale"):
        Rehearsal(fleet, handoff_plan_file=empty)

    fleet.declare(WEB + part("bucket", "1"))
    Rehearsal(fleet, applies=False, handoff_save_plan=plan, n=2)
    Rehearsal(fleet).complete()
    with pytest.raises(HandoffError, match="the record does not say that it was begun"):
        Rehearsal(fleet, handoff_plan_file=plan)


def test_approved_a_begun_plan_that_was_partly_undone_makes_no_machine_again(fleet, plan):
    fleet.lay_out().build(n=1)
    Rehearsal(fleet, applies=False, handoff_save_plan=plan, n=3)
    Rehearsal(fleet, handoff_plan_file=plan).complete()
    fleet.terraform.apply("-var=n=2")
    with pytest.raises(HandoffError, match="it has been applied whole"):
        Rehearsal(fleet, handoff_plan_file=plan)


def test_approved_batches_bind(fleet, plan):
    fleet.lay_out(WEB + machine("db"), site({"hosts": "tf_replacing:!db"})).build(n=2)
    Rehearsal(fleet, applies=False, handoff_save_plan=plan, handoff_serial=1, image="v2", n=2)
    assert "has db in a batch, and no rolling play here does" in fleet.refusal(handoff_plan_file=plan)
    assert [batch for batch, _ in Rehearsal(fleet, [], handoff_plan_file=plan).complete().turns] == [
        ["db"],
        ["web-0"],
        ["web-1"],
    ]


def test_approved_neither_an_edit_nor_a_hotfix_slips_into_a_roll(fleet, plan):
    fleet.lay_out(WEB + part("last", "var.image")).build()
    Rehearsal(fleet, applies=False, handoff_save_plan=plan, image="v2")
    roll = Rehearsal(fleet, [1], handoff_plan_file=plan).roll(1)
    fleet.journal()
    fleet.declare(WEB.replace("$NOTE create", "$NOTE unapproved") + part("last", "var.image"))
    with pytest.raises(HandoffError, match=r"main\.tf of terraform has been edited"):
        roll.open(["web-1"])

    fleet.declare(WEB + part("last", "var.image"))
    fleet.terraform.apply("-var=size=hotfix", "-target=terraform_data.web[2]")
    with pytest.raises(HandoffError, match=r"would now replace terraform_data\.web\[2\] with another input"):
        roll.open(["web-1"])
    assert (fleet.journal(), fleet.objects()["web[2]"]["input"]["value"]["tags"]["size"]) == ([], "hotfix")


def test_honest_machines_that_a_plain_apply_replaces_meanwhile_are_configured(fleet):
    plan, roll, *later = ONE_BY_ONE
    plain = terraform(fleet, "apply -auto-approve -var=image=v2") | {"when": "inventory_hostname == 'web-0'"}
    fleet.lay_out(WEB, [plan, roll | {"post_tasks": [plain]}, *later]).build()
    fleet.run(image="v2")
    journal = fleet.journal()
    assert sorted(line for line in journal if line.startswith("settle")) == [f"settle web-{n} v2" for n in range(3)]
    assert len([line for line in journal if line.startswith("create")]) == 3


def test_honest_the_roles_after_a_launch_have_the_new_machine_and_its_facts(fleet):
    facts = {"raw": "$NOTE facts {{ inventory_hostname }} {{ ansible_facts.system }}"}
    adding = launching(hosts="tf_creating", gather_facts=True, gather_subset=["!all"], tasks=[facts])
    fleet.lay_out(machine("web", "count = var.n", more=CREATES_FIRST), site(adding, launching())).build(n=1)
    fleet.ansible.write("host_vars/web-0.yml", DEAD | {"ansible_host": "web.invalid"})
    exists = "{{ 'local' if tf_id is defined else 'ssh' }}"
    fleet.ansible.write("host_vars/web-1.yml", DEAD | {"ansible_connection": exists})
    run = fleet.run("-e", f"ansible_python_interpreter={sys.executable}", image="v2", n=2, check=False)
    assert "web-0 is still reached at web.invalid, which leads to the old machine" in run.output
    assert (fleet.journal()[3:], fleet.phases()["web[0]"]) == (["facts web-1 Linux", "create web-0 v2"], "failed")


def test_honest_a_machine_that_is_drained_and_then_kept_must_be_put_back(fleet):
    plan, drain, apply, settle, finish = site()
    fleet.lay_out(WEB, [plan, drain, between({"fail": {}}), apply]).build(n=2)
    fleet.run(n=1, check=False)
    assert (fleet.journal(), fleet.phases()) == (["drain web-1 v1"], {"web[1]": "draining"})
    fleet.ansible.write("site.yml", site())
    assert "drained and then kept, and no play has put them back in service: web-1." in fleet.refusal(n=2)
    fleet.ansible.write("site.yml", [plan, drain, apply, settle | {"hosts": "tf_created:tf_updated"}, finish])
    fleet.run(n=2)
    assert (fleet.journal(), fleet.phases()) == (["settle web-1 v1"], {})


def test_honest_a_limit_under_which_no_play_runs_cannot_pass_for_an_approved_deployment(fleet):
    fleet.lay_out().build(n=1)
    assert "nothing is planned or applied" in fleet.refusal("--limit", "web-0", handoff_plan_file="approved.tfplan")


def test_honest_a_failed_apply_fails_the_run_whatever_ignores_it(fleet):
    plays = [on_localhost("plan"), on_localhost("apply") | {"ignore_errors": True}, between({"debug": {}})]
    fleet.lay_out(WEB, plays)
    assert fleet.run(n=1, fail_at=["create web-0 v1"]).code == 2


def test_resumable_a_machine_that_is_gone_comes_first_on_another_runner(fleet):
    fleet.lay_out().build()
    roll = Rehearsal(fleet, [1], image="v2").roll(1)
    roll.open(["web-1"])
    roll.take(Step.CHANGE, ["web-1"])
    fleet.terraform.run("state", "rm", "terraform_data.web[1]")
    turns = Rehearsal(fleet.other_runner(), [1], image="v2").complete().turns
    assert turns == [(["web-1"], set()), (["web-2"], {"web[2]"})]


def test_resumable_an_output_that_a_batch_has_half_changed_does_not_make_a_plan_stale(fleet, plan):
    output = (
        'locals { images = terraform_data.web[*].input.tags.image }\noutput "all" { value = join(",", local.images) }'
    )
    fleet.lay_out(WEB + output).build(n=2)
    Rehearsal(fleet, applies=False, handoff_save_plan=plan, image="v2", n=2)
    Rehearsal(fleet, [1], handoff_plan_file=plan).roll(1)
    assert Rehearsal(fleet, [1], handoff_plan_file=plan).plan["batches"] == [["web-1"]]


@pytest.mark.slow
def test_bounded_going_back_replaces_no_follower_of_a_machine_that_was_not_touched(fleet):
    triggered = "count = 2\nlifecycle { replace_triggered_by = [terraform_data.web[count.index]] }"
    fleet.lay_out(WEB + part("member", "1", triggered)).build(n=2)
    Rehearsal(fleet, [1], image="v2", n=2).roll(1)
    assert sorted(Rehearsal(fleet, [1], n=2).plan["replaced"]) == ["terraform_data.member[0]", "terraform_data.web[0]"]


def test_bounded_no_machine_is_launched_whose_traffic_the_targets_leave_out(fleet):
    member = part("member", "terraform_data.web.id", replaced=True)
    fleet.lay_out(machine("web", more=CREATES_FIRST) + member).build()
    settings = {"handoff_targets": ["terraform_data.web"], "handoff_hold": ["terraform_data.member"]}
    with pytest.raises(HandoffError, match=r"The targets leave out terraform_data\.member, which would go on sending"):
        Rehearsal(fleet, [1], **LAUNCH, **settings, image="v2")


@pytest.mark.parametrize("pattern", [["tf_replacing"], ["tf_replacing", "tf_updating"]], ids=["along", "rolled"])
def test_resumable_a_machine_that_is_replaced_since_another_changes_in_place_can_be_rolled(fleet, pattern):
    app = machine("app", "count = 2", more="lifecycle { replace_triggered_by = [terraform_data.db] }")
    fleet.lay_out(app.replace("var.size", '"fixed"') + machine("db")).build()
    turns = Rehearsal(fleet, [1], pattern=pattern, size="large").complete().turns
    first = [(["app-0"], {"app[0]", "db"})] if len(pattern) == 1 else [(["db"], {"db"}), (["app-0"], {"app[0]"})]
    assert (turns, fleet.is_settled(size="large")) == ([*first, (["app-1"], {"app[1]"})], True)


def test_honest_no_inventory_file_is_left_out_for_a_mistake_in_it(fleet):
    fleet.lay_out().ansible.configure("inventory/other.yml", projcet_path="../terraform")
    assert "other.yml could not be read, so its projects would be left out" in fleet.refusal()


def test_bounded_a_new_machine_comes_before_a_drain_play_that_stands_before_its_own(fleet):
    plan, roll, drain, *later = site(launching())
    fleet.lay_out(
        machine("web", 'for_each = toset([var.size, "a"])', more=CREATES_FIRST),
        [plan, drain | {"hosts": "tf_destroying"}, roll, *later],
    )
    fleet.build(size="b").run(size="c", handoff_replace='terraform_data.web["a"]')
    journal = fleet.journal()
    assert journal.index("check web-c v1") < journal.index("drain web-b v1")
