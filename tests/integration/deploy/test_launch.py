"""Launch, switch and retire, through the front door. test_launch_shapes.py has the shapes of configuration."""

import signal

import pytest

from support.fleet import CREATES_FIRST, launching, machine, noting, part, site

WEB = machine("web", "count = var.n", more=CREATES_FIRST)
MEMBER = part("member", "terraform_data.web[count.index].id", "count = var.n", replaced=True)
HOLD = {"handoff_hold": ["terraform_data.member"]}
SERVING = """
import json, sys
objects = [(r["name"], i["attributes"]) for r in json.load(open(sys.argv[1]))["resources"] for i in r["instances"]]
members = {one["input"]["value"]["of"] for name, one in objects if name.startswith("member")}
inputs = [one["input"]["value"] for name, one in objects if one["id"] in members]
print(",".join(sorted(one["name"] + "=" + one["tags"]["image"] for one in inputs)))
"""


@pytest.fixture
def shop(fleet):
    """Each machine has a member of a balancer. The role `check` also notes which machines have one."""
    fleet.lay_out(WEB + MEMBER, site(launching()))
    fleet.ansible.write("serving.py", SERVING)
    serving = f"$NOTE serving $(python3 {fleet.root}/serving.py {fleet.outside}/terraform.tfstate)"
    fleet.ansible.write("roles/check/tasks/main.yml", [{"name": "look", "raw": serving}, noting("check")])
    return fleet


def ids(fleet):
    return {address: one["id"] for address, one in fleet.objects().items()}


def launched(name, serving, image="v2"):
    return [f"create {name} {image}", f"web {name} {image}", f"serving {serving}", f"check {name} {image}"]


@pytest.mark.every_core
def test_the_old_machine_serves_until_the_new_one_has_passed(shop):
    shop.build(n=1)
    run = shop.run(image="v2", n=2, handoff_destroy_tasks="drain.yml", **HOLD)
    journal = shop.journal()
    assert journal[:9] == [
        *launched("web-1", "web-0=v1"),
        *launched("web-0", "web-0=v1,web-1=v2"),
        "drain web-0 v1",
    ]
    assert sorted(journal[9:]) == ["settle web-0 v2", "settle web-1 v2"]
    assert run.result("Make the plan")["summary"][-5:] == [
        "Batches",
        "  batch 1: web-1 (made)",
        "  batch 2: web-0 (launched beside the old)",
        "Fewest in service",
        "  terraform_data.web: 1 of 1",
    ]
    assert (shop.is_settled(image="v2", n=2), shop.phases()) == (True, {})


def test_a_new_machine_that_fails_costs_nothing(shop):
    before = ids(shop.build(n=2))
    failed = shop.run(image="v2", n=2, fail_at=["check web-0 v2"], **HOLD)
    assert "The old machine serves again for web-0." in failed.output
    assert shop.journal()[2:] == ["serving web-0=v1,web-1=v1", "FAILED check web-0 v2"]
    after = ids(shop)
    assert (after.pop("web_handoff_failed[0]") != before["web[0]"], after) == (True, before)
    assert sorted(shop.ansible.inventory("inventory").hosts) == ["web-0", "web-1"]

    back = shop.other_runner().run(image="v1", n=2, **HOLD)
    assert (shop.journal(), ids(shop), shop.phases()) == ([], before, {})
    assert ": 1 left over from an earlier run\n" in back.stdout
    assert "Deployed. Resources: 1 left over from an earlier run and now destroyed." in back.output


def test_traffic_goes_back_if_a_check_fails_after_the_switch(shop):
    roles = ["handoff.terraform.launch", "web", "handoff.terraform.switch", "check", "handoff.terraform.retire"]
    shop.ansible.write("site.yml", site(launching(roles=roles)))
    before = ids(shop.build(n=1))
    shop.run(image="v2", n=1, fail_at=["check web-0 v2"], **HOLD)
    assert "serving web-0=v1,web-0=v2" in shop.journal()
    assert ids(shop).items() - before.items() == {("web_handoff_failed[0]", ids(shop)["web_handoff_failed[0]"])}

    shop.run(image="v2", n=1, **HOLD)
    assert (shop.journal()[0], shop.is_settled(image="v2", n=1)) == ("create web-0 v2", True)


@pytest.mark.parametrize(
    ("at", "image", "made_again"),
    [("create web-0 v2", "v2", True), ("check web-0 v2", "v2", False), ("check web-0 v2", "v1", False)],
    ids=["in the apply", "in the check", "in the check, and then back"],
)
def test_another_runner_goes_on_after_a_kill(shop, at, image, made_again):
    before, plan = ids(shop.build(n=1)), shop.outside / "approved.tfplan"
    shop.run(image="v2", n=1, handoff_plan_only=True, handoff_save_plan=plan, **HOLD)
    assert shop.journal() == []
    shop.interrupt(at, signal.SIGKILL, handoff_plan_file=plan, **HOLD)
    shop.journal()
    assert list(shop.ansible.inventory("inventory").hosts) == ["web-0"]

    settings = {"handoff_plan_file": plan} if image == "v2" else {"n": 1}
    output = shop.other_runner().run(**settings, **HOLD).output
    assert ("Its old machine is put back first" in output) == (made_again or image == "v1")
    if image == "v1":
        assert (shop.journal(), ids(shop)) == ([], before)
    else:
        assert shop.journal() == [*launched("web-0", "web-0=v1")[not made_again :], "settle web-0 v2"]
    assert (shop.is_settled(image=image, n=1), shop.phases()) == (True, {})


def test_a_first_deployment_holds_the_traffic_of_a_machine_that_fails(shop):
    shop.run(n=1, fail_at=["check web-0 v1"], **HOLD)
    assert (list(ids(shop)), shop.phases()) == (["web[0]"], {"web[0]": "unconfigured"})
    shop.journal()
    shop.other_runner().run(n=1, **HOLD)
    assert (shop.journal(), shop.is_settled(n=1)) == (
        ["web web-0 v1", "serving", "check web-0 v1", "settle web-0 v1"],
        True,
    )


def test_deploy_adds_first_launches_what_it_can_and_replaces_the_rest(shop):
    shop.declare(WEB + MEMBER + machine("db"))
    shop.build(n=1)
    settings = {"handoff_destroy_tasks": "drain.yml", "handoff_roles": {"tf_created": ["web"]}, **HOLD}
    shop.run(playbook="deploy", image="v2", n=2, handoff_gather_facts=False, **settings)
    assert shop.journal() == [
        *("create web-1 v2", "web web-1 v2"),
        *("create web-0 v2", "web web-0 v2", "drain web-0 v1"),
        *("drain db v1", "destroy db v1", "create db v2", "web db v2"),
    ]
    assert shop.is_settled(image="v2", n=2)


def test_a_new_machine_that_is_lost_after_its_checks_is_not_made_again_unchecked(shop):
    before = ids(shop.build(n=1))
    taint = {"raw": f"cd {shop.terraform.folder} && {shop.terraform.binary} taint 'terraform_data.web[0]'"}
    shop.ansible.write("site.yml", site(launching(post_tasks=[taint])))
    run = shop.run(image="v2", n=1, check=False, **HOLD)
    assert (run.code, "so it gets no traffic" in run.output) == (2, True)
    assert before.items() < ids(shop).items()
