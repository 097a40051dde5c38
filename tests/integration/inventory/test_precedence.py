"""What the inventory infers loses to anything that the user wrote."""

import pytest

from support.states import resource, write_state


def azure(name, number):
    attributes = {"name": name, "admin_username": "azureuser", "private_ip_address": f"192.0.2.{number}"}
    return resource("azurerm_linux_virtual_machine", name, **attributes, tags={"Role": name})


@pytest.fixture
def repository(ansible):
    """Three machines, in a repository that has `inventory/` beside `terraform/`."""
    write_state(ansible.folder / "terraform", azure("app", 1), azure("db", 2), azure("plain", 3))
    ansible.configure("inventory/terraform.yml", project_path="../terraform")
    return ansible


def show(name, **keywords):
    return {"name": name, "debug": {"msg": "{{ ansible_user }}@{{ ansible_host }}"}, **keywords}


@pytest.mark.every_core
def test_in_a_play(repository):
    repository.write("group_vars/tag_Role_app.yml", {"ansible_user": "deploy"})
    repository.write("inventory/written", "[tag_Role_db:vars]\nansible_host=db.example.com\n[tag_Role_db]\n")
    repository.write("vars/azureuser.yml", {"found": True})
    peers = {"name": "peers", "debug": {"msg": "{{ hostvars.app.ansible_user }} {{ hostvars.plain.ansible_user }}"}}
    plays = [
        {"hosts": "all", "tasks": [show("all"), {"meta": "refresh_inventory"}, show("again"), peers]},
        {"hosts": "plain,app", "remote_user": "keyword", "tasks": [show("keyword")]},
        {"hosts": "plain", "remote_user": "{{ ansible_user }}", "tasks": [show("itself")]},
        {"hosts": "plain", "vars_files": ["vars/{{ ansible_user }}.yml"], "tasks": [show("file", when="found")]},
    ]
    run = repository.playbook([play | {"gather_facts": False} for play in plays], inventory="inventory")

    def said(task):
        return {line["host"]: line["result"]["msg"] for line in run.results if line["task"] == task}

    expected = {"app": "deploy@192.0.2.1", "db": "azureuser@db.example.com", "plain": "azureuser@192.0.2.3"}
    assert said("all") == said("again") == expected
    assert set(said("peers").values()) == {"deploy azureuser"}
    assert said("keyword") == {"plain": "keyword@192.0.2.3", "app": "deploy@192.0.2.1"}
    assert said("itself") == said("file") == {"plain": "azureuser@192.0.2.3"}


@pytest.mark.every_core
def test_in_the_export_that_awx_stores(repository):
    repository.write("inventory/group_vars/tag_Role_app.yml", {"ansible_user": "deploy"})
    run = repository.inventory("inventory/terraform.yml", "--export")
    users = {name: host.get("ansible_user") for name, host in run.hosts.items()}
    assert users == {"app": None, "db": "azureuser", "plain": "azureuser"}
    assert run.json["tag_Role_app"]["vars"] == {"ansible_user": "deploy"}


def test_group_vars_all_wins_but_not_over_what_was_written_for_the_host(repository):
    repository.write("inventory/group_vars/all.yml", {"ansible_user": "deploy"})
    compose = {"ansible_user": "{'db': 'postgres'}[name]"}
    run = repository.inventory(repository.configure("inventory/tf.yml", project_path="../terraform", compose=compose))
    users = {name: host["ansible_user"] for name, host in run.hosts.items()}
    assert users == {"app": "deploy", "db": "postgres", "plain": "deploy"}


def test_the_command_line_wins(repository):
    run = repository.run("ansible", "plain", "-i", "inventory", "-u", "typed", "-m", "debug", "-a", "var=ansible_user")
    assert '"ansible_user": "typed"' in run.output


def test_the_command_line_of_awx(repository):
    """AWX always passes `-u`, which is `root` unless the job's credential names a user."""
    plays = [
        {"hosts": "plain", "gather_facts": False, "tasks": [show("plain"), show("keyword", remote_user="root")]},
    ]
    of_job = ["-e", f"@{repository.write('env/extravars', {'awx_job_id': 7})}"]
    stored = repository.write("listing.json", repository.inventory("inventory", "--export").stdout)
    imported = repository.write("hosts", f"#!/bin/sh\ncat {stored}\n")
    imported.chmod(0o755)

    def users(inventory, *arguments):
        run = repository.playbook(plays, *arguments, inventory=inventory)
        return [run.result(task, "plain")["msg"].partition("@")[0] for task in ("plain", "keyword")]

    assert users("inventory", "-u", "root", *of_job) == ["azureuser", "root"]
    assert users("inventory", "-u", "credential", *of_job) == ["credential", "root"]
    assert users("inventory", "-u", "root") == ["root", "root"]
    assert users(imported, "-u", "credential", *of_job) == ["azureuser", "azureuser"]
