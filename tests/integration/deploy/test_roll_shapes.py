"""What each batch changes, for each way of declaring machines. The state before and after the batch is the witness."""

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.commands import apply_plan, plan_refresh
from support.fleet import VARIABLES, WEB, machine, part
from support.rehearsal import Rehearsal

both_programs = pytest.mark.parametrize("program", ["terraform", "tofu"])
KEYS = 'for_each = toset(["a", "b"])'


def turns(fleet, serial=(1,), **options):
    """Roll to the end, and return what each batch changed."""
    done = Rehearsal(fleet, serial, **options).complete()
    variables = {name: value for name, value in options.items() if name in ("image", "size", "n")}
    assert [batch for batch, _ in done.turns] == done.plan["batches"]
    assert fleet.is_settled(**variables)
    return [(*batch, changed) for batch, changed in done.turns]


@both_programs
def test_a_batch_takes_along_what_belongs_to_it_and_what_it_newly_needs(fleet):
    old = (
        part("disk", "var.image", "count = 2", replaced=True)
        + part("attach", "[terraform_data.web[count.index].id, terraform_data.disk[count.index].id]", "count = 2")
        + part("dns", "terraform_data.web[*].id")
        + part("unrelated", "var.image")
    )
    fleet.lay_out(machine("web", "count = 2") + old).build()
    needing = machine("web", "count = 2", replace_on="[var.image, terraform_data.key.id]")
    fleet.declare(needing + old + part("key", "1"))
    assert turns(fleet, image="v2") == [
        ("web-0", {"web[0]", "disk[0]", "attach[0]", "dns", "key"}),
        ("web-1", {"web[1]", "disk[1]", "attach[1]", "dns"}),
    ]


@both_programs
def test_modules_and_several_kinds_of_machine(fleet):
    inside = machine("vm", label="${var.name}") + part("disk", "terraform_data.vm.id", replaced=True)
    fleet.ansible.write("terraform/app/main.tf", VARIABLES + 'variable "name" {}\n' + inside)
    calls = "".join(
        f'module "{name}" {{\n{repeat}\nsource = "./app"\nimage = var.image\nname = "{name}-${{{key}}}"\n}}\n'
        for name, repeat, key in (("keyed", KEYS, "each.key"), ("counted", "count = 2", "count.index"))
    )
    ids = "concat([for db in terraform_data.db : db.id], [terraform_data.mail.id])"
    fleet.lay_out(calls + machine("db", KEYS) + machine("mail") + part("dns", ids)).build()
    assert turns(fleet, [1, 2], image="v2") == [
        ("counted-0", {"module.counted[0].vm", "module.counted[0].disk"}),
        ("counted-1", "keyed-a", {f"module.{at}.{one}" for at in ("counted[1]", "keyed[a]") for one in ("vm", "disk")}),
        ("keyed-b", "db-a", {"module.keyed[b].vm", "module.keyed[b].disk", "db[a]", "dns"}),
        ("db-b", "mail", {"db[b]", "mail", "dns"}),
    ]


@both_programs
def test_a_trigger_is_remembered_after_the_first_batch_and_by_the_next_run(fleet):
    lifecycle = "lifecycle {\n replace_triggered_by = [terraform_data.release]\n create_before_destroy = true\n}"
    web = machine("web", "count = 3", image='"v1"', more=lifecycle)
    fleet.lay_out(web + part("release", "var.image")).build()
    first = Rehearsal(fleet, [1], image="v2").roll(1)
    assert first.turns == [(["web-0"], {"web[0]", "release"})]
    assert turns(fleet, image="v2") == [("web-1", {"web[1]"}), ("web-2", {"web[2]"})]


def test_requested_and_tainted_machines_are_replaced_once(fleet):
    fleet.lay_out().build(n=4)
    fleet.terraform.run("taint", "terraform_data.web[3]")
    wanted = {"n": 4, "handoff_replace": ["terraform_data.web[0]", "terraform_data.web[2]"]}
    assert Rehearsal(fleet, [1], **wanted).roll(2).turns == [(["web-3"], {"web[3]"}), (["web-0"], {"web[0]"})]
    assert turns(fleet, **wanted) == [("web-2", {"web[2]"})]
    assert Rehearsal(fleet, [1], **wanted).plan["batches"] == [["web-0"], ["web-2"]]


@both_programs
def test_a_moved_machine_whose_name_changes_keeps_its_name_for_the_run(fleet):
    fleet.lay_out(machine("old", "count = 2", label="at-${count.index}-${var.image}") + part("before", "1")).build()
    moves = "".join(
        f"moved {{\n from = terraform_data.{old}\n to = terraform_data.{new}\n}}\n"
        for old, new in (("old", "web"), ("before", "after"))
    )
    fleet.declare(machine("web", "count = 2", label="at-${count.index}-${var.image}") + part("after", "1") + moves)
    fleet.journal()
    first, second = turns(fleet, image="v2")
    assert (first[0], second) == ("at-0-v1", ("at-1-v1", {"web[1]"}))
    assert fleet.journal() == ["destroy at-0-v1 v1", "create at-0-v2 v2", "destroy at-1-v1 v1", "create at-1-v2 v2"]


def test_updates_in_place_are_rolled_only_if_a_play_asks(fleet):
    fleet.lay_out(WEB + part("dns", "terraform_data.web[*].output.tags.size")).build(n=2)
    assert turns(fleet, size="large", n=2) == []
    assert turns(fleet, size="huge", n=2, pattern=["tf_replacing", "tf_updating"]) == [
        ("web-0", {"web[0]", "dns"}),
        ("web-1", {"web[1]", "dns"}),
    ]


def test_a_machine_comes_after_those_that_it_depends_on_and_new_ones_wait_for_the_end(fleet):
    app = machine("app", "count = var.n", replace_on="[var.image, terraform_data.db.id]")
    fleet.lay_out(app + machine("db")).build(n=2)
    assert turns(fleet, image="v2", n=3) == [("db", {"db"}), ("app-0", {"app[0]"}), ("app-1", {"app[1]"})]


def test_a_replaced_resource_that_old_machines_still_use_is_refused(fleet):
    web = WEB.replace("input = {", "input = { subnet = terraform_data.subnet.id,")
    fleet.lay_out(web + part("subnet", "var.image", replaced=True)).build()
    with pytest.raises(HandoffError, match=r"subnet would be replaced while .*web\[1\].*web\[2\] still depend on it"):
        Rehearsal(fleet, [1], image="v2")
    assert turns(fleet, [3], image="v2") == [("web-0", "web-1", "web-2", {"subnet", "web[0]", "web[1]", "web[2]"})]


def test_a_batch_that_goes_beyond_the_plan_is_not_applied(fleet):
    fleet.lay_out(WEB + part("dns", "terraform_data.web[*].id")).build()
    rehearsal = Rehearsal(fleet, [1], image="v2")
    fleet.declare(WEB + part("dns", "terraform_data.web[*].id", replaced=True))
    with pytest.raises(HandoffError, match=r"The batch would replace terraform_data\.dns, which the plan did not show"):
        rehearsal.roll()
    assert fleet.journal() == []


def test_what_is_held_must_exist_and_be_no_machine(fleet):
    # That it is no machine shows in a value that the plan does not know.
    member = part("member", "1", "count = 3", replaced=True).replace("true", "terraform_data.web[count.index].id")
    fleet.lay_out(WEB + member).build()
    for pattern, message in (("terraform_data.membre", "matches nothing"), ("terraform_data.web", "the machine")):
        with pytest.raises(HandoffError, match=message):
            Rehearsal(fleet, [1], image="v2", handoff_hold=pattern)
    assert Rehearsal(fleet, [1], image="v2").roll(1).turns == [(["web-0"], {"web[0]", "member[0]"})]


def test_a_plan_that_only_refreshes_can_be_applied_after_its_project_is_closed(fleet):
    fleet.lay_out(machine("web")).build()
    fleet.declare(machine("web") + 'output "added" { value = "late" }')
    rehearsal = Rehearsal(fleet)
    (stack,), run = rehearsal.deployment.stacks, rehearsal.world().run
    with stack.opened() as project:
        plan = plan_refresh(stack, project, run, [])
    with stack.opened() as project:
        apply_plan(stack, project, plan, run)
    rehearsal.end()
    assert fleet.terraform.outputs() == {"added": "late"}
