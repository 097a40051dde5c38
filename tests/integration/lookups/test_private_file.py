"""The documented example of `private_file`, in a project that has never been applied."""

from ansible_collections.handoff.terraform.plugins.filter.private_file import EXAMPLES
from support.sshd import serve_sshd
from support.terraform import Terraform


def test_the_example_in_group_vars_all_lets_a_first_deploy_log_in(ansible, tmp_path):
    terraform = Terraform(tmp_path / "terraform")
    with serve_sshd(tmp_path / "machine") as machine:
        with_crlf = rf'replace(file("{machine.key}"), "\n", "\r\n")'
        key = f'output "ssh_key" {{\n  value = {with_crlf}\n  sensitive = true\n}}\n'
        ansible.write("terraform/main.tf", f'{key}output "web" {{ value = "{machine.address}" }}\n')
        login = {name: value for name, value in machine.variables.items() if "key_file" not in name}
        settings = {"handoff_tasks": "visit.yml", "handoff_gather_facts": False}
        ansible.write("group_vars/all.yml", EXAMPLES)
        ansible.write("group_vars/terraform.yml", login | settings)
        ansible.write("visit.yml", [{"ansible.builtin.raw": "touch visited"}])
        options = {"project_path": "../terraform", "missing_state": "empty", "hosts_from_outputs": ["web"]}
        options |= {"binary_path": str(terraform.binary)}
        config = ansible.configure("inventory/terraform.yml", **options)
        ansible.playbook("handoff.terraform.deploy", inventory=config, env=terraform.env)
    assert (machine.home / "visited").exists()
