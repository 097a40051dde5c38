"""Formats, places and faults."""

import json
import shutil

import pytest

from support.environment import ROOT
from support.sources import NO_BINARY
from support.states import ESTATE, SAMPLES, ec2, state_of, write_state
from support.terraform import Terraform

ESTATE_ADDRESSES = {
    "bastion": "198.51.100.86",
    "jenkins": "10.20.2.40",
    "k8s-master": "10.20.2.30",
    "k8s-worker.eu-1": "10.20.2.31",
    "web-0": "203.0.113.197",
    "web-1": "203.0.113.9",
    "web-2": "203.0.113.233",
    "db-orders-0": "10.20.2.50",
    "db-orders-1": "10.20.2.51",
    "db-users-0": "10.20.2.60",
    "db-users-1": "10.20.2.61",
}


def addresses(run):
    return {name: host["ansible_host"] for name, host in run.hosts.items()}


@pytest.mark.every_core
def test_one_line_lists_the_estate_from_any_folder(ansible):
    config = ansible.configure("my project/terraform.yml")
    shutil.copy(ESTATE, config.with_name("terraform.tfstate"))
    run = ansible.inventory(config, cwd="/", env=NO_BINARY)

    assert addresses(run) == ESTATE_ADDRESSES
    assert run.stderr.count("WARNING") == 1
    assert "The machines of aws_autoscaling_group.workers are not in the inventory" in run.output
    assert sorted(path.name for path in config.parent.iterdir()) == ["terraform.tfstate", "terraform.yml"]
    assert sorted(run.groups["terraform"]) == sorted(run.groups["tag_Project_shop"]) == sorted(ESTATE_ADDRESSES)
    assert (
        run.groups["tag_Role_web"] == run.groups["tag_kubernetes_io_cluster_shop_owned"] == ["web-0", "web-1", "web-2"]
    )
    assert run.groups["tag_Owner_Équipe_Données"] == ["k8s-master", "k8s-worker.eu-1"]
    host = run.hosts["db-users-0"]
    assert sorted(host.pop("tf_outputs")) == ["cluster_name", "k8s_nodes", "web_ips"]
    assert host.pop("tf_id").startswith("i-")
    assert host == {
        "ansible_host": "10.20.2.60",
        "tf_address": 'module.db["users"].aws_instance.this[0]',
        "tf_index": 0,
        "tf_module": 'module.db["users"]',
        "tf_private_ip": "10.20.2.60",
        "tf_source": "my project",
        "tf_tags": {"Environment": "prod", "Name": "db-users-0", "Project": "shop", "Role": "db"},
        "tf_type": "aws_instance",
        "tf_workspace": "default",
        "tf_zone": "eu-central-1b",
    }
    assert "canary" not in run.stdout


def test_the_example_is_the_one_in_the_readme(ansible):
    run = ansible.run("ansible-inventory", "-i", ROOT / "examples/inventory/terraform.yml", "--graph")
    assert run.stdout in (ROOT / "README.md").read_text()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_show_json_as_windows_saves_it_gives_the_same_hosts(ansible, estate, encoding):
    text = json.dumps(json.loads((SAMPLES / "estate.show.json").read_text()), indent=1, ensure_ascii=False)
    (ansible.folder / "estate.json").write_text(text, encoding=encoding, newline="\r\n")
    assert ansible.inventory(ansible.configure(state_file="estate.json")).hosts == estate().hosts


@pytest.mark.parametrize("program", ["terraform", "tofu"])
def test_hosts_are_what_state_list_prints_in_the_selected_workspace(ansible, program):
    project = Terraform(ansible.folder, program)
    ansible.write("node/main.tf", 'resource "terraform_data" "vm" {\n count = 2\n input = { ip = "192.0.2.1" }\n}')
    ansible.write("main.tf", 'module "site" {\n source = "./node"\n for_each = toset(["a.b", "c\\"d", "é $${x}"])\n}')
    project.init()
    project.run("workspace", "new", "staging")
    project.apply()
    project.run("taint", 'module.site["a.b"].terraform_data.vm[1]')

    run = ansible.inventory(ansible.configure(machine_types={"terraform_data": {"private_ip": "output.ip"}}))
    assert sorted(host["tf_address"] for host in run.hosts.values()) == project.run("state", "list").stdout.splitlines()
    assert {(host["tf_workspace"], host["ansible_host"]) for host in run.hosts.values()} == {("staging", "192.0.2.1")}
    assert run.groups["tf_tainted"] == ["site-a.b-vm-1"]


FAULTS = {
    "empty": (b"", "is empty"),
    "cut off": (ESTATE.read_bytes()[:5000], "is cut off"),
    "too deep": (b'{"version": 4, "outputs": {"a": {"value": ' + b"[" * 500 + b"]" * 500 + b"}}}", "nested too deeply"),
    "far too deep": (b"[" * 200_000, "nested too deeply"),
    "saved plan": (b"PK\x03\x04", "is a saved plan"),
    "plan": ((SAMPLES / "plan.json").read_bytes(), "is a plan"),
    "init cache": ((SAMPLES / "init-cache.json").read_bytes(), "is the init cache"),
    "newer": (b'{"version": 5}', "newer than 4"),
    "damaged": (b'{"version": 4, "resources": [{"instances": [{}]}]}', "is damaged"),
    "too large": (None, "1 GiB"),
    "missing": (None, "There is no state at"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_state_is_one_error_and_adds_no_host(ansible, fault):
    content, cause = FAULTS[fault]
    bad = ansible.folder / "bad.tfstate"
    if content is not None:
        bad.write_bytes(content)
    elif fault == "too large":
        with bad.open("wb") as file:
            file.truncate(2**30 + 1)
    config = ansible.configure(state_file=[str(ESTATE), "bad.tfstate"])
    run = ansible.inventory(config, env={"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "0"})
    assert run.hosts == {}
    (error,) = (line for line in run.stderr.splitlines() if line.startswith("[WARNING]") and str(bad) in line)
    assert cause in error


def test_the_setting_in_the_readme_makes_a_failure_fail(ansible):
    assert ansible.inventory(ansible.configure(), check=False).code == 1


def test_a_file_that_is_not_beside_the_project_is_told_of_project_path(ansible):
    error = " ".join(ansible.inventory(ansible.configure(), check=False).stderr.split())
    assert ("Name their folder in `project_path`" in error, "missing_state" in error) == (True, False)


def test_no_state_yet_and_an_empty_state_are_empty_inventories(ansible, listed):
    for run in (ansible.inventory(ansible.configure(missing_state="empty")), listed()):
        assert (run.hosts, run.stderr) == ({}, "")
        assert "terraform" in run.json["all"]["children"]


def test_equal_names_in_several_states_stay_apart_with_their_own_outputs(ansible):
    write_state(ansible.folder / "shop", ec2("web", private_ip="192.0.2.1"), site="shop")
    write_state(ansible.folder / "shop/terraform.tfstate.d/test", ec2("web", private_ip="192.0.2.2"), site="test")
    write_state(ansible.folder / "blog", ec2("web", private_ip="192.0.2.3"))
    sources = [{"project_path": "shop", "workspace": "*"}, {"project_path": "blog", "name": "news"}]
    run = ansible.inventory(ansible.configure(sources=sources))
    assert {name: (host["ansible_host"], host.get("tf_outputs")) for name, host in run.hosts.items()} == {
        "web-shop-default": ("192.0.2.1", {"site": "shop"}),
        "web-shop-test": ("192.0.2.2", {"site": "test"}),
        "web-news-default": ("192.0.2.3", None),
    }
    assert run.groups["tf_source_shop"] == ["web-shop-default", "web-shop-test"]


def test_two_inventory_files_do_not_merge_and_a_static_one_may_add(ansible):
    write_state(ansible.folder / "a", ec2("web", id="i-1"), site="a")
    write_state(ansible.folder / "b", ec2("web", id="i-2"))
    static = ansible.write("hosts.ini", "[extra]\nweb colour=red\n")
    run = ansible.inventory(static, "-i", ansible.configure("a/tf.yml"), "-i", ansible.configure("b/tf.yml"))
    facts = ("tf_id", "tf_source", "tf_outputs", "colour")
    assert {name: [host.get(fact) for fact in facts] for name, host in run.hosts.items()} == {
        "web": ["i-1", "a", {"site": "a"}, "red"],
        "web-b": ["i-2", "b", {}, None],
    }


@pytest.mark.every_core
def test_options_take_lookups_and_vaulted_values(ansible):
    (ansible.folder / "x.json").write_text(json.dumps(state_of(ec2("a", tags={"Env": "prod"}), ec2("b"))))
    vault = ("--vault-password-file", ansible.write("password", "open sesame"))
    vaulted = ansible.run("ansible-vault", "encrypt_string", *vault, "prod").stdout
    lines = ["plugin: handoff.terraform.inventory", """state_file: "{{ lookup('env', 'WHERE') }}" """]
    lines += ["""group_by_tags: "{{ lookup('env', 'GROUP') }}" """, "include_tags:", f"  Env: {vaulted}"]
    run = ansible.inventory(
        ansible.write("tf.yml", "\n".join(lines)), *vault, env={"WHERE": "x.json", "GROUP": "false"}
    )
    assert run.groups == {"all": [], "terraform": ["a"]}
