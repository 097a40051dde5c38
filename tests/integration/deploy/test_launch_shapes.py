"""Launching and holding, for each way of declaring machines. The state is the witness, and Terraform the judge."""

import os
import subprocess

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.model import Step
from support.fleet import CREATES_FIRST, VARIABLES, machine, part
from support.programs import require
from support.rehearsal import LAUNCH, Rehearsal

both_programs = pytest.mark.parametrize("program", ["terraform", pytest.param("tofu", marks=pytest.mark.slow)])
TWO = "count = 2"
WEB = machine("web", TWO, more=CREATES_FIRST)
OWN_ID = "terraform_data.web[count.index].id"
MEMBER = part("member", OWN_ID, TWO, replaced=True)
RECORD = part("record", "terraform_data.web[*].id")
HOLD = {"handoff_hold": ["terraform_data.member", "terraform_data.record"]}


def launch(fleet, serial=(1,), **settings):
    return Rehearsal(fleet, serial, **LAUNCH, **settings)


def with_block(resource, block):
    return f"{resource.rstrip().removesuffix('}')}{block}\n}}\n"


def triggered_by(reference, more=""):
    return f"lifecycle {{\n replace_triggered_by = [{reference}]\n {more}\n}}"


def of(objects, address):
    return objects[address]["input"]["value"]["of"]


def changed(before, after):
    return {address for address in before | after if before.get(address) != after.get(address)}


def fail(fleet, host, *, serial=(1,), checks_late=True, **settings):
    """Launch v2, of which one machine fails its check. Return the run."""
    run = launch(fleet, serial, **settings)
    with pytest.raises(HandoffError, match="The roll has stopped"):
        run.roll(failing=[host], checks_late=checks_late)
    assert "failed" in fleet.phases().values()
    return run


def fail_and_go_back(fleet, host, **settings):
    """Show that a failure leaves all as it was, and that the old value then replaces nothing. Return the failed run."""
    before = fleet.objects()
    run = fail(fleet, host, image="v2", **settings)
    assert {address for address in changed(before, fleet.objects()) if "_handoff_failed" not in address} == set()
    back = launch(fleet, **{name: value for name, value in settings.items() if name.startswith("handoff_")}).complete()
    assert (back.turns, changed(before, fleet.objects()), fleet.phases()) == ([], set(), {})
    return run


def finish(fleet, **settings):
    """Launch v2 to the end, and return what each batch changed."""
    run = launch(fleet, image="v2", **settings).complete()
    assert (fleet.is_settled(image="v2"), fleet.phases()) == (True, {})
    return [(*batch, addresses) for batch, addresses in run.turns]


@both_programs
def test_a_machine_has_its_own_parts_beside_the_old_ones_and_no_traffic(fleet):
    web = WEB.replace("input = {", "input = { interface = terraform_data.interface[count.index].id,")
    disk = part("disk", OWN_ID, TWO, replaced=True)
    attach = part("attach", f"[{OWN_ID}, terraform_data.disk[count.index].id]", TWO, replaced=True)
    interface = part("interface", "var.image", TWO, replaced=True)
    fleet.lay_out(web + interface + disk + attach + MEMBER + RECORD + part("unrelated", "var.image")).build()
    before, own = fleet.objects(), ["web", "interface", "disk", "attach"]

    (during,) = fail_and_go_back(fleet, "web-0", **HOLD).at_checks
    assert all(during[f"{name}_handoff_old[0]"] == before[f"{name}[0]"] != during[f"{name}[0]"] for name in own)
    assert (during["member_handoff_old[0]"], "member[0]" in during) == (before["member[0]"], False)
    assert during["record"] == before["record"]
    assert finish(fleet, **HOLD) == [
        (f"web-{key}", {"record", *(f"{name}[{key}]" for name in (*own, "member"))}) for key in (0, 1)
    ]


@pytest.mark.slow
@both_programs
def test_modules_with_keys_and_a_machine_that_has_moved(fleet):
    inside = machine("vm", label="${var.name}", more=CREATES_FIRST)
    inside += part("member", "terraform_data.vm.id", replaced=True) + part("record", "terraform_data.vm.id")
    fleet.ansible.write("terraform/app/main.tf", VARIABLES + 'variable "name" {}\n' + inside)
    call = 'module "app" {\nfor_each = toset(["a.x", "b"])\nsource = "./app"\nimage = var.image\nname = each.key\n}\n'
    fleet.lay_out(call + machine("old", label="db", more=CREATES_FIRST)).build()
    hold = {"handoff_hold": ["module.app.*.member", "*.record"]}
    fail_and_go_back(fleet, "a.x", **hold)

    moved = 'moved {\n from = terraform_data.old\n to = terraform_data.db["main"]\n}\n'
    fleet.declare(call + machine("db", 'for_each = toset(["main"])', label="db", more=CREATES_FIRST) + moved)
    old = fleet.objects()["old"]
    fail(fleet, "db", image="v2", **hold)
    assert fleet.objects()["db[main]"] == old
    assert finish(fleet, **hold) == [("db", {"db[main]"})]


@pytest.mark.slow
def test_renamed_keys_are_made_and_pass_before_the_old_ones_go(fleet):
    def project(key):
        keys = f'for_each = toset(["{key}1", "{key}2"])'
        member = part("member", "terraform_data.web[each.key].id", keys, replaced=True)
        return machine("web", keys) + member + part("record", "[for web in terraform_data.web : web.id]")

    before = fleet.lay_out(project("a")).build().objects()
    fleet.declare(project("b"))
    with pytest.raises(HandoffError, match="Sick: web-b1"):
        launch(fleet, **HOLD).roll(failing=["web-b1"])
    assert changed(before, fleet.objects()) == {"web[b1]"}
    assert finish(fleet, **HOLD) == [
        ("web-b1", {"web[b1]", "member[b1]"}),
        ("web-b2", {"web[b2]", "member[b2]", "record"}),
    ]


@pytest.mark.slow
@both_programs
@pytest.mark.parametrize("replaced", [False, True])
def test_a_shared_trigger_is_put_back_with_the_first_machine(fleet, replaced):
    lifecycle = triggered_by("terraform_data.release", "create_before_destroy = true")
    web = machine("web", TWO, image='"v1"', more=lifecycle)
    fleet.lay_out(web + MEMBER + RECORD + part("release", "var.image", replaced=replaced)).build()
    fail_and_go_back(fleet, "web-0", **HOLD)
    fail(fleet, "web-1", image="v2", **HOLD)
    assert finish(fleet, **HOLD) == [("web-1", {"web[1]", "member[1]", "record"})]


@pytest.mark.slow
def test_followers_that_the_machine_triggers_are_replaced_with_it_and_not_without(fleet):
    own = with_block(part("own", "1", TWO), triggered_by("terraform_data.web[count.index]"))
    shared = with_block(part("shared", "1"), triggered_by("terraform_data.web"))
    before = fleet.lay_out(WEB + own + shared).build().objects()
    fail_and_go_back(fleet, "web-0")
    fail(fleet, "web-1", image="v2")
    assert finish(fleet) == [("web-1", {"web[1]", "own[1]"})]
    assert changed(before, fleet.objects()) == set(before)


def test_the_outputs_go_back_and_a_machine_that_differs_in_every_plan_gets_no_traffic(fleet):
    web = machine("web", replace_on="timestamp()", more=CREATES_FIRST)
    member = part("member", "terraform_data.web.id", replaced=True)
    fleet.lay_out(web + member + 'output "id" { value = terraform_data.web.id }\n').build()
    before = fleet.objects()
    run = launch(fleet, handoff_hold=["terraform_data.member"])
    with pytest.raises(HandoffError, match=r"would replace terraform_data\.web once more"):
        run.roll(checks_late=True)
    with pytest.raises(HandoffError, match="The roll has stopped"):
        run.close(["web"])
    assert (changed(before, fleet.objects()), fleet.journal()) == ({"web_handoff_failed"}, ["create web v1"])
    assert fleet.terraform.outputs() == {"id": before["web"]["id"]}


@pytest.mark.slow
def test_a_follower_s_destroy_time_provisioner_runs_and_not_before_the_switch(fleet):
    step = 'provisioner "local-exec" {\n when = destroy\n command = "$NOTE leave ${self.input.of}"\n}'
    before = fleet.lay_out(WEB + with_block(part("agent", OWN_ID, TWO, replaced=True), step)).build().objects()
    fail_and_go_back(fleet, "web-0", checks_late=False)
    assert fleet.journal() == ["create web-0 v2"]

    fail(fleet, "web-0", image="v2")
    now = fleet.objects()
    old, failed = before["web[0]"]["id"], now["web_handoff_failed[0]"]["id"]
    assert (of(now, "agent[0]"), fleet.journal()) == (old, ["create web-0 v2", f"leave {old}", f"leave {failed}"])
    finish(fleet)
    assert fleet.journal() == ["create web-0 v2", f"leave {old}", "create web-1 v2", f"leave {before['web[1]']['id']}"]


@pytest.mark.slow
def test_a_held_data_source_is_read_after_the_checks_and_an_exception_is_not_held(fleet):
    token = fleet.outside / "token.tfstate.json"
    # It can be read only once the machine has been configured, as a cluster's token can.
    data = f"""data "terraform_remote_state" "token" {{
      backend = "local"
      config  = {{ path = terraform_data.web.id == "" ? "" : "{token}" }}
    }}\n"""
    early, late = (part(f"dns_{name}", "terraform_data.web.id") for name in ("early", "late"))
    fleet.lay_out(
        machine("web") + data + part("join", "data.terraform_remote_state.token.outputs.token") + early + late
    )
    hold = {"handoff_hold": ["data.terraform_remote_state.token", "terraform_data.dns_*", "!*_early"]}
    with pytest.raises(HandoffError, match="Sick: web"):
        launch(fleet, **hold).roll(failing=["web"])
    assert set(fleet.objects()) == {"web", "dns_early"}

    run = launch(fleet, **hold)
    (batch,) = run.batches()
    run.open(batch)
    run.take(Step.CHANGE, batch)
    assert set(fleet.objects()) == {"web", "dns_early"}
    token.write_text('{"version": 4, "serial": 1, "outputs": {"token": {"value": "t", "type": "string"}}}')
    run.take(Step.SWITCH, batch)
    now = fleet.objects()
    assert (of(now, "join"), of(now, "dns_late")) == ("t", now["web"]["id"])


@pytest.mark.slow
@pytest.mark.parametrize("checks_late", [False, True])
def test_of_a_batch_of_two_the_one_that_passes_stays(fleet, checks_late):
    before = fleet.lay_out(WEB + MEMBER + RECORD).build().objects()
    fail(fleet, "web-0", serial=[2], checks_late=checks_late, image="v2", **HOLD)
    now = fleet.objects()
    assert changed(before, now) == {"web_handoff_failed[0]", "web[1]", "member[1]", "record"}
    assert (
        of(now, "record")
        == [of(now, "member[0]"), of(now, "member[1]")]
        == [before["web[0]"]["id"], now["web[1]"]["id"]]
    )
    assert finish(fleet, **HOLD) == [("web-0", {"web[0]", "member[0]", "record"})]


@pytest.mark.slow
@pytest.mark.parametrize("image", ["v2", "v1"])
def test_a_plain_apply_halfway_leaks_nothing_and_its_machines_are_configured(fleet, image):
    before = fleet.lay_out(WEB + MEMBER + RECORD).build().objects()
    run = launch(fleet, image="v2", **HOLD)
    batch = run.batches()[0]
    run.open(batch)
    run.take(Step.CHANGE, batch)
    fleet.terraform.apply(f"-var=image={image}")
    applied = fleet.objects()
    assert set(applied) == set(before)

    again = launch(fleet, image=image, **HOLD).complete()
    assert (again.turns, fleet.objects(), fleet.phases()) == ([(["web-0"], set())], applied, {})
    assert again.created == ["web-0", "web-1"][: 2 if image == "v2" else 1]


@pytest.mark.slow
def test_a_machine_is_launched_after_the_one_that_it_is_built_from(fleet):
    app = machine("app", replace_on="terraform_data.db.id", image='"v1"', more=CREATES_FIRST)
    before = fleet.lay_out(app + machine("db", more=CREATES_FIRST)).build().objects()
    fail_and_go_back(fleet, "db", serial=[2])
    fail(fleet, "app", serial=[2], image="v2")
    assert fleet.objects()["app"] == before["app"]
    assert finish(fleet) == [("app", {"app"})]


@both_programs
def test_an_approved_plan_that_fails_can_be_run_again(fleet):
    lifecycle = triggered_by("terraform_data.release", "create_before_destroy = true")
    web = machine("web", TWO, image='"v1"', more=lifecycle)
    output = 'output "ids" { value = terraform_data.web[*].id }\noutput "first" { value = terraform_data.web[0].id }\n'
    fleet.lay_out(web + MEMBER + RECORD + part("release", "var.image") + output).build()
    plan = fleet.outside / "approved.tfplan"
    launch(fleet, image="v2", handoff_plan_only=True, handoff_save_plan=plan, **HOLD)
    for host in ("web-0", "web-1"):
        fail(fleet, host, handoff_plan_file=plan, **HOLD)
        ids = [fleet.objects()[f"web[{key}]"]["id"] for key in (0, 1)]
        assert fleet.terraform.outputs() == {"ids": ids, "first": ids[0]}
    assert finish(fleet, handoff_plan_file=plan, **HOLD) == [("web-1", {"web[1]", "member[1]", "record"})]
    assert fleet.journal() == [f"create web-{key} v1" for key in (0, 0, 1, 1)]


@pytest.mark.slow
def test_a_terragrunt_unit(fleet):
    fleet.lay_out(WEB + MEMBER + RECORD).build()
    state = fleet.outside / "terraform.tfstate"
    fleet.ansible.write("module/main.tf", 'terraform {\n backend "local" {}\n}\n' + VARIABLES + WEB + MEMBER + RECORD)
    backend = f'remote_state {{\n backend = "local"\n config = {{ path = "{state}" }}\n}}\n'
    fleet.ansible.write("live/terragrunt.hcl", 'terraform { source = "../module" }\n' + backend)
    fleet.ansible.env["PATH"] = os.pathsep.join([str(require("terragrunt").parent), os.environ["PATH"]])
    environment = os.environ | fleet.ansible.env | {"TG_TF_PATH": str(fleet.terraform.binary)}
    subprocess.run([require("terragrunt"), "init"], cwd=fleet.root / "live", env=environment, check=True)
    fleet.configure(project_path="../live")
    fail_and_go_back(fleet, "web-0", **HOLD)
    assert launch(fleet, image="v2", **HOLD).roll(1).turns == [(["web-0"], {"web[0]", "member[0]", "record"})]


def test_what_cannot_be_launched_is_refused_before_any_change(fleet):
    web = WEB.replace("input = {", "input = { subnet = terraform_data.subnet.id,")
    record = with_block(RECORD, triggered_by("terraform_data.web"))
    before = fleet.lay_out(web + part("subnet", "var.image", replaced=True) + record + machine("db")).build().objects()
    with pytest.raises(HandoffError) as refusal:
        launch(fleet, [3], image="v2")
    assert "terraform_data.db is not create_before_destroy. Add that" in str(refusal.value)
    assert "terraform_data.subnet would be replaced while terraform_data.web[0]" in str(refusal.value)
    assert "terraform_data.record has `replace_triggered_by`, so it could not be" in str(refusal.value)
    assert (fleet.objects(), fleet.journal()) == (before, [])


@both_programs
@pytest.mark.parametrize(
    "follower", [pytest.param("", marks=pytest.mark.slow), "terraform_data.member"], ids=["alone", "with a dependent"]
)
def test_under_replace_the_old_membership_goes_first_and_the_new_one_comes_last(fleet, follower):
    outputs = 'output "members" { value = terraform_data.member[*].input.of }\noutput "fixed" { value = "x" }\n'
    outputs += 'output "second" { value = terraform_data.member[1].id }\n'
    alarm = with_block(part("alarm", "1"), f"depends_on = [{follower}]")
    before = fleet.lay_out(machine("web", TWO) + MEMBER + RECORD + alarm + outputs).build().objects()
    shown, plan = fleet.terraform.outputs(), fleet.outside / "approved.tfplan"
    Rehearsal(fleet, [1], image="v2", handoff_plan_only=True, handoff_save_plan=plan, **HOLD)
    with pytest.raises(HandoffError, match="web-0 gets no traffic until its batch ends"):
        Rehearsal(fleet, [1], handoff_plan_file=plan, **HOLD).roll(failing=["web-0"])
    now, outputs = fleet.objects(), fleet.terraform.outputs()
    assert (changed(before, now), "member[0]" in now) == ({"web[0]", "member[0]"}, False)
    assert (outputs.keys(), outputs["second"]) == (shown.keys(), shown["second"])

    run = Rehearsal(fleet, [1], handoff_plan_file=plan, **HOLD).complete()
    assert [{"member[0]", "member[1]"} & set(objects) for objects in run.at_checks] == [{"member[1]"}, {"member[0]"}]
    now = fleet.objects()
    assert fleet.terraform.outputs()["members"] == of(now, "record") == [now[f"web[{key}]"]["id"] for key in (0, 1)]
    assert (now["alarm"], fleet.is_settled(image="v2")) == (before["alarm"], True)


@pytest.mark.slow
def test_a_membership_that_a_killed_run_has_set_aside_is_destroyed_before_it_is_made_again(fleet):
    before = fleet.lay_out(machine("web", TWO) + MEMBER + RECORD).build().objects()
    run = Rehearsal(fleet, [1], image="v2", **HOLD)
    run.open(run.batches()[0])
    fleet.terraform.run("state", "mv", "terraform_data.member[0]", "terraform_data.member_handoff_failed[0]")
    back = Rehearsal(fleet, [1], **HOLD)
    back.batches()
    assert changed(before, fleet.objects()) == {"member[0]"}
    back.complete()
    assert (changed(before, fleet.objects()), fleet.is_settled()) == ({"member[0]"}, True)
