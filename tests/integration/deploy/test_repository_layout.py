"""The shipped playbooks in an ordinary repository, where they must do what its `site.yml` would."""

import json
import sys

import pytest

from support.states import ec2, write_state

PLAYBOOK = "handoff.terraform.after_apply"
INVENTORY = "inventory/terraform.yml"
LOCAL = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
QUICK = {"handoff_wait": False, "handoff_gather_facts": False}


def say(name, message):
    return {"name": name, "debug": {"msg": message}}


def said(run, name):
    return {line["host"]: line["result"]["msg"] for line in run.results if line["task"] == name}


def include_check(playbook, stage, **variables):
    check = {"handoff.terraform._check": {"playbook": playbook, "stage": stage}}
    return {"name": stage, **check, "vars": variables, "ignore_errors": True}


@pytest.fixture
def repository(ansible, tmp_path):
    machines = [ec2(name, private_ip="127.0.0.1", tags={"Role": name}) for name in ("web", "db")]
    write_state(tmp_path / "terraform", *machines)
    ansible.write("terraform/main.tf", "")
    ansible.configure(INVENTORY, project_path="../terraform")
    ansible.write("group_vars/terraform.yml", LOCAL | QUICK)
    ansible.write("roles/base/tasks/main.yml", [say("Base", "{{ stage }}")])
    ansible.write("roles/base/defaults/main.yml", {"stage": "dev", "port": 1, "url": "{{ stage }}:{{ port }}"})
    return ansible


@pytest.mark.every_core
def test_roles_get_what_stands_at_the_root_and_the_defaults_of_earlier_roles(repository):
    write = repository.write
    roles = {"terraform": ["base"], "tag_Role_db": ["db"], "tag_Role_web": ["acme.site.first", "plan"], "all": "last"}
    write("group_vars/all.yml", {"stage": "prod", "handoff_roles": roles, "handoff_tasks": "tasks/after.yml"})
    write("host_vars/web.yml", {"handoff_check_tasks": ["health.yml"]})
    write("filter_plugins/shout.py", "class FilterModule:\n  def filters(self):\n    return {'shout': str.upper}\n")
    write("templates/site.j2", "{{ url | shout }} {{ colour }} {{ db_only | default('none') }} {{ role_name }}")
    write("collections/ansible_collections/acme/site/roles/first/defaults/main/a.yml", {"colour": "red"})
    write("roles/db/defaults/main.yml", {"db_only": 1})
    write("roles/db/vars/main.yml", {"port": 5432})
    write("roles/plan/defaults/main.yml", {"port": 80})
    write("roles/plan/handlers/main.yml", [say("Handler", "{{ url }}")])
    page = say("Page", "{{ lookup('template', 'site.j2') }}")
    write("roles/plan/tasks/main.yml", [page | {"changed_when": True, "notify": "Handler"}])
    write("roles/last/tasks/main.yml", [say("Last", "{{ db_only | default('none') }}") | {"run_once": True}])
    write("tasks/after.yml", [{"ansible.builtin.include_tasks": "inner.yml"}])
    write("tasks/inner.yml", [{"name": "Folder", "handoff.terraform.local_exec": {"command": "pwd"}}])
    write("inventory/health.yml", [say("Health", "{{ url }}")])

    run = repository.playbook(PLAYBOOK, inventory=INVENTORY)

    assert said(run, "Base") == {"web": "prod", "db": "prod"}
    assert said(run, "Page") == {"web": "PROD:80 red none plan"}
    assert said(run, "Handler") == said(run, "Health") == {"web": "prod:80"}
    assert list(said(run, "Last").values()) == ["none"]
    assert run.result("Folder", "web")["stdout"].strip() == str(repository.folder / "inventory")


def test_a_playbook_that_imports_ours_is_at_the_root_and_keeps_its_own_folder(repository):
    where = {"name": "Folder", "handoff.terraform.local_exec": {"command": "pwd"}}
    imported = {"import_playbook": PLAYBOOK, "vars": {"handoff_roles": {"all": "base"}}}
    site = repository.write("site.yml", [imported, {"hosts": "localhost", "gather_facts": False, "tasks": [where]}])
    repository.write("group_vars/all.yml", {"stage": "prod"})

    run = repository.playbook(site, inventory=repository.folder / INVENTORY, cwd=repository.folder / "terraform")

    assert said(run, "Base") == {"web": "prod", "db": "prod"}
    assert run.result("Folder")["stdout"].strip() == str(repository.folder)


def test_a_near_miss_stops_every_host_even_if_localhost_is_left_out(repository):
    repository.write("group_vars/all.yml", {"handoff_roles": {"all": "base"}, "handoff_check_task": "health.yml"})
    run = repository.playbook(PLAYBOOK, "--limit", "web,db", inventory=INVENTORY, check=False)
    assert (run.code, said(run, "Base")) == (2, {})
    assert "did you mean handoff_check_tasks?" in run.output


def test_roles_for_new_machines_run_only_with_since(repository, tmp_path):
    repository.write("group_vars/all.yml", {"handoff_roles": {"tf_created": "base"}})
    run = repository.playbook(PLAYBOOK, inventory=INVENTORY)
    assert said(run, "Base") == {}
    assert "The roles of tf_created run nowhere" in run.output


def test_deploy_reads_the_roots_settings(repository, tmp_path):
    (tmp_path / "terraform/terraform.tfstate").unlink()
    repository.configure(INVENTORY, project_path="../terraform", missing_state="empty")
    repository.write(
        "terraform/main.tf", 'variable "n" { default = 2 }\nresource "terraform_data" "a" { count = var.n }'
    )
    repository.write("group_vars/all.yml", {"handoff_variables": {"n": 4}})
    repository.playbook("handoff.terraform.deploy", inventory=INVENTORY)

    repository.write("group_vars/all.yml", {"handoff_check_destroy": True})
    run = repository.playbook("handoff.terraform.deploy", inventory=INVENTORY, check=False)

    (resource,) = json.loads((tmp_path / "terraform/terraform.tfstate").read_text())["resources"]
    assert (run.code, len(resource["instances"])) == (2, 4)
    assert "check_destroy" in run.output


FIRST_PLAN = {"new_tag_groups": ["tag_Role_cache"], "changes_machines": True}
REFUSALS = [
    ("before_plan", {"handoff_roles": {"all": ["bsae"]}}, "the role bsae, which is in no collection and not in"),
    ("before_plan", {"handoff_roles": {"all": ["orphan"]}}, "orphan, which cannot be loaded: the role 'gone'"),
    ("before_plan", {"handoff_roles": {"all": ["broken"]}}, "broken, which cannot be loaded"),
    ("before_plan", {"handoff_roles": {"all": ["shadowed"]}}, "means handoff.terraform.puppet and not"),
    ("before_plan", {"handoff_roles": {"legacy": ["base"]}}, "names legacy, which holds only old1."),
    ("before_plan", {"handoff_roles": ["base"]}, "must map each group to its roles"),
    ("before_plan", {"handoff_destroy_tasks": "drian.yml"}, "handoff_destroy_tasks names drian.yml, but there is no"),
    ("before_plan", {"handoff_timeout": "soon"}, "handoff_timeout"),
    ("before_plan", {"handoff_vars": {}}, "did you mean handoff_variables?"),
    ("planned", {"handoff_roles": {"tag_Role_cahce": "base"}, "handoff_plan": FIRST_PLAN}, "mean 'tag_Role_cache'?"),
    ("applied", {"handoff_roles": {"webservers": "base"}}, "The apply is done, but the machines are not configured"),
]
PASSES = [
    ("before_plan", {"handoff_roles": {"all": ["{{ ansible_os_family }}", "handoff.terraform.puppet", "wrapper"]}}),
    ("before_plan", {"handoff_tasks": "{{ inventory_hostname }}.yml"}),
    ("planned", {"handoff_roles": {"tag_Role_cache": "base"}, "handoff_plan": FIRST_PLAN}),
]


def test_mistakes_are_found_before_anything_changes(repository):
    repository.write("inventory/static.yml", {"legacy": {"hosts": {"old1": LOCAL}}})
    repository.write("host_vars/db.yml", {"handoff_roles": {"all": ["{{ ansible_os_family }}"]}})
    repository.write("roles/orphan/meta/main.yml", {"dependencies": ["gone"]})
    repository.write("roles/broken/tasks/main.yml", [{"debgu": None}])
    repository.write("roles/puppet/tasks/main.yml", [])
    repository.write("roles/shadowed/meta/main.yml", {"dependencies": ["puppet"]})
    repository.write("roles/wrapper/meta/main.yml", {"dependencies": ["handoff.terraform.puppet"]})
    tasks = [include_check("deploy", stage, **variables) for stage, variables, *_ in (*REFUSALS, *PASSES)]
    play = {"hosts": "localhost", "gather_facts": False, "tasks": tasks}
    # Loading a shipped playbook is what makes Ansible look for short names in this collection.
    loaded = {"import_playbook": "handoff.terraform.convert", "tags": ["never"]}

    results = repository.playbook([loaded, play], inventory="inventory").results

    assert [line["status"] for line in results] == ["failed"] * len(REFUSALS) + ["ok"] * len(PASSES)
    for line, (_, _, message) in zip(results, REFUSALS, strict=False):
        assert message in line["result"]["msg"]
