"""Bad arguments and unverified downloads stop a role before it changes anything. One run holds every case."""

import pytest

from support.front_door import Ansible
from support.sandbox import serve_sandbox

CHEF = {"node_name": "web", "server_url": "https://chef.test", "user_name": "admin", "user_key": "a-secret"}
VALID = {
    "chef": CHEF | {"run_list": []},
    "habitat": {"accept_license": True},
    "puppet": {"server": "puppet.test", "autosign": False},
    "salt_masterless": {"local_state_tree": "."},
}
REDIS = {"name": "core/redis", "user_toml": "a-secret"}
CASES = {
    "no run list": ("chef", {"run_list": None}, "Set chef_run_list"),
    "half a policy": ("chef", {"use_policyfile": True, "policy_name": "shop"}, "chef_policy_group"),
    "node name": ("chef", {"node_name": "it's"}, """["it's"]"""),
    "vault item": ("chef", {"vault_json": '{"keys": ["a b"]}'}, '["a b"]'),
    "user client": ("chef", {"user_name": "client"}, "client.pem"),
    "system": ("chef", {"os_type": "mac"}, "linux, windows"),
    "licence": ("habitat", {"accept_license": False, "version": "0.80.0"}, "accept its licence"),
    "one bind": ("habitat", {"service": [REDIS, REDIS | {"binds": ["a:b.c", "db:pg"]}]}, '["db:pg"]'),
    "service name": ("habitat", {"service": [{"name": "redis"}]}, "origin/package"),
    "topology": ("habitat", {"service": [REDIS | {"topology": "ring"}]}, "leader, standalone"),
    "cut key": ("habitat", {"ring_key_content": "a-secret"}, "whole key file"),
    "certname": ("puppet", {"certname": "a b"}, '["a b"]'),
    "shallow root": ("salt_masterless", {"remote_state_tree": "/srv/salt/.."}, "would be deleted"),
    "nested roots": ("salt_masterless", {"local_pillar_roots": ".", "remote_pillar_roots": "/srv/salt/p"}, "neither"),
    "two roots": ("salt_masterless", {"minion_config_file": "m", "remote_state_tree": "/opt/s"}, "their defaults"),
    "no tree": ("salt_masterless", {"local_state_tree": "gone", "skip_bootstrap": True}, "gone is not a folder"),
    **{f"{role} TLS": (role, {}, "SSL certificate problem") for role in VALID},
}


@pytest.fixture(scope="module")
def run(core, downloads, tmp_path_factory):
    ansible = Ansible(core, tmp_path_factory.mktemp("refusals"))
    with serve_sandbox(ansible.folder) as machine:
        machine.sh("rm -f /usr/bin/puppet")
        groups, plays = {role: {"hosts": {}} for role in VALID}, []
        for case, (role, arguments, _) in CASES.items():
            given = VALID[role] | {"installer_url": f"{downloads.url}/install-{role.split('_')[0]}.sh"} | arguments
            variables = {f"{role}_{name}": value for name, value in given.items() if value is not None}
            groups[role]["hosts"][case.replace(" ", "_")] = machine.variables | variables
        for role in VALID:
            call = {"ansible.builtin.include_role": {"name": f"handoff.terraform.{role}"}}
            rescued = {"block": [call], "rescue": [{"ansible.builtin.meta": "noop"}]}
            plays.append({"hosts": role, "gather_facts": False, "tasks": [rescued]})
        run = ansible.playbook(plays, "-vvv", inventory=ansible.write("hosts.yml", groups))
        run.written = machine.files("/etc/chef", "/etc/puppet", "/etc/salt", "/srv", "/usr/local")
    return run


@pytest.mark.parametrize("case", CASES)
def test_the_cause_is_named(case, run):
    host = case.replace(" ", "_")
    (failure,) = (line["result"] for line in run.results if (line["host"], line["status"]) == (host, "failed"))
    assert CASES[case][2] in failure["msg"] + failure.get("stderr", "")


def test_nothing_is_written_or_told(run):
    assert run.written == {}
    assert "a-secret" not in run.output
