"""`handoff-terraform explain`, in a repository with `inventory/`, `terraform/` and `group_vars/` at its root."""

import pytest
from ansible.parsing.vault import VaultLib, VaultSecret

from support.command import handoff_terraform, on_core
from support.states import ec2, resource, write_state


@pytest.fixture
def repository(ansible):
    write_state(
        ansible.folder / "terraform",
        resource("aws_lightsail_instance", "web", 0, name="web", private_ip_address="192.0.2.1", username="ubuntu"),
        ec2("old", tags={"Old": "yes"}),
        resource("aws_vpc", "main"),
        resource("local_file", "hosts", content="[web]\n192.0.2.1\n"),
    )
    ansible.configure(
        "inventory/terraform.yml",
        project_path="../terraform",
        bastion="{{ gate | default('192.0.2.9') }}",
        filters=[{"exclude": "tags.Old is defined"}],
    )
    return ansible.folder


@pytest.mark.every_core
def test_it_prints_the_lines_of_vvv_and_then_the_settings_that_win(ansible, repository):
    secret = VaultLib().encrypt("ansible_password: canary", VaultSecret(b"phrase")).decode()
    ansible.write("inventory/host_vars/web.yml", secret)
    ansible.write("inventory/group_vars/all.yml", {"ansible_user": "weaker", "ansible_ssh_common_args": "-C"})
    ansible.write("group_vars/terraform.yml", {"ansible_user": "deploy"})
    flags = ["-e", "gate=192.0.2.8", "--vault-password-file", ansible.write("phrase", "phrase")]

    lines = ansible.run(*on_core(ansible, "explain", "web", "-i", "inventory", *flags)).stdout.splitlines()
    verbose = ansible.inventory("inventory", "-vvv", *flags).stdout.splitlines()
    assert lines.pop().endswith('set `inventory_files: ["local_file.hosts"]`.')
    assert lines[:-4] == [line for line in verbose if line.startswith("web: ")]
    assert {
        "web: user: ubuntu, from the state",
        "web: route: through the bastion at 192.0.2.8, from the option bastion",
    } < set(lines)
    assert [line.replace(f"{repository}/", "") for line in lines[-4:]] == [
        "web: your setting wins: user: deploy, from ansible_user in group_vars/terraform",
        "web: passed over: ansible_user in inventory/group_vars/all",
        "web: your setting wins: password: hidden, from ansible_password in inventory/host_vars/web",
        "web: passed over: ansible_ssh_common_args in inventory/group_vars/all",
    ]


@pytest.mark.parametrize(
    ("subject", "inventory", "code", "words"),
    [
        ("aws_lightsail_instance.web", "inventory", 0, "web: name: web, from its name attribute"),
        ("aws_instance.old", "inventory", 0, "is left out: it matches the filter `exclude: tags.Old is defined`"),
        ("aws_vpc.main", "inventory", 0, "aws_vpc.main is no host: the type is not that of a known machine"),
        ("wbe", "inventory", 1, "Did you mean 'web'?"),
        ("web", "missing.yml", 1, "No inventory of handoff.terraform could be read"),
    ],
)
def test_other_subjects(ansible, repository, subject, inventory, code, words):
    env = ansible.env | {"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "false"}
    run = handoff_terraform("explain", subject, "-i", inventory, cwd=repository, env=env)
    assert (run.code, words in run.output) == (code, True), run.output
