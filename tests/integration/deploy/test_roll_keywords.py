"""Ansible's keywords and flags must not turn a roll into an outage that ends with status 0."""

import pytest

from support.fleet import WEB, noting, replaced, rolled, site


@pytest.mark.every_core
def test_no_step_is_lost_to_tags_handlers_or_a_shared_dependency(fleet):
    plan, roll, drain, apply, settle, finish = site({"serial": 1})
    for play in (plan, apply, finish):
        play["tags"] = ["terraform"]
    roll["roles"][1] = {"role": "handoff.terraform.replace", "tags": ["terraform"]}
    fleet.lay_out(WEB, [plan, roll, drain, apply, settle, finish]).build(n=1)
    fleet.ansible.write("roles/drain/tasks/main.yml", [{"name": "edit", "ansible.builtin.raw": ":", "notify": "drain"}])
    fleet.ansible.write("roles/drain/handlers/main.yml", [noting("drain")])
    for role in ("drain", "web"):
        fleet.ansible.write(f"roles/{role}/meta/main.yml", {"dependencies": ["base"]})
    fleet.ansible.write("roles/base/tasks/main.yml", [noting("base")])

    assert "'base : base' of a play on tf_replacing" in fleet.refusal("--tags", "terraform", image="v2", n=1)
    assert "'settle : settle' of a play on tf_created" in fleet.refusal("--tags", "terraform", n=2)
    fleet.run(image="v2", n=1)
    assert fleet.journal()[:6] == ["base web-0 v1", *replaced("web-0"), "base web-0 v2", "web web-0 v2"]


def test_a_host_that_skips_the_role_stops_the_roll(fleet):
    roles = ["drain", {"role": "handoff.terraform.replace", "when": "go is defined"}, "web", "check"]
    fleet.lay_out(WEB, site({"serial": 1, "roles": roles})).build(n=2)
    assert "was skipped for web-0." in fleet.run(image="v2", n=2, check=False).output
    assert fleet.journal() == ["drain web-0 v1", "web web-0 v1", "check web-0 v1"]
    run = fleet.run("-e", "go=true", image="v2", n=2)
    assert run.result("Make the plan")["batches"] == [["web-0"], ["web-1"]]
    assert fleet.journal()[:10] == rolled("web-0") + rolled("web-1")


def test_a_roll_after_the_apply_is_refused(fleet):
    plan, roll, _, apply, _, finish = site({"serial": 1})
    fleet.lay_out(WEB, [plan, apply, roll, finish])
    assert "comes after the role apply" in fleet.refusal()


def test_check_mode_changes_nothing_wherever_it_is_set(fleet):
    plan, roll, _, apply, *_ = site({"serial": 1, "hosts": "web-0"})
    fleet.lay_out(WEB, [plan | {"check_mode": False}, roll, apply]).build(n=2)
    summary = fleet.run("--check", image="v2", n=2).result("Make the plan")["summary"]
    assert summary[-4:-2] == ["In no batch, and so replaced all at once", "  web-1"]
    assert not list(fleet.outside.glob("*.handoff"))

    fleet.ansible.write("site.yml", [plan, apply | {"check_mode": True}])
    fleet.run(image="v2", n=2)
    assert fleet.journal() == []


def test_a_new_machine_that_is_dead_stops_a_play_that_ignores_dead_ones(fleet):
    fleet.lay_out(WEB, site({"serial": 1, "ignore_unreachable": True, "ignore_errors": True})).build(n=2)
    connection = "{{ 'ssh' if tf_tags.image == 'v2' else 'local' }}"
    dead = {"ansible_connection": connection, "ansible_ssh_common_args": "-o ProxyCommand=false"}
    fleet.ansible.write("host_vars/web-0.yml", dead)
    run = fleet.run(image="v2", n=2, handoff_wait=True, handoff_timeout=1, check=False)
    assert (run.code != 0, fleet.journal()) == (True, replaced("web-0"))


def test_cached_facts_of_the_old_machine_do_not_outlast_a_failed_apply(fleet):
    plan, _, apply, settle, _ = site()
    remember = {"hosts": "web-0", "gather_facts": False, "tasks": [{"set_fact": {"old": True, "cacheable": True}}]}
    forgotten = {"assert": {"that": "ansible_facts.old is not defined"}}
    fleet.lay_out(WEB, [remember, plan, apply]).build(n=2)
    fleet.ansible.env |= {
        "ANSIBLE_CACHE_PLUGIN": "jsonfile",
        "ANSIBLE_CACHE_PLUGIN_CONNECTION": str(fleet.outside / "c"),
    }
    fleet.run(image="v2", n=2, fail_at=["create web-1 v2"])
    fleet.ansible.write("site.yml", [plan, apply, settle | {"tasks": [forgotten]}])
    fleet.run(image="v2", n=2)
    assert "settle web-0 v2" in fleet.journal()
