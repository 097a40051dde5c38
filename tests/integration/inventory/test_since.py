"""`since`, with the files that Terraform and OpenTofu write."""

import pytest

from support.inventory import list_inventory
from support.sources import NO_BINARY
from support.terraform import Terraform

TYPES = {"terraform_data": {"private_ip": "output.ip"}}
ENCRYPTION = """
key_provider "pbkdf2" "key" {
  passphrase = "correct horse battery staple"
  iterations = 200000
}
method "aes_gcm" "aes" { keys = key_provider.pbkdf2.key }
state { method = method.aes_gcm.aes }
plan { method = method.aes_gcm.aes }
"""


def configuration(**machines):
    """Each machine has a size, which changes in place, and an image, which replaces it."""
    ids = ", ".join(
        f'{name}_id = "${{terraform_data.{name}.id}}.invalid"' for name in machines if name in ("same", "new")
    )
    # A plan knows the first output, and not the second.
    outputs = (
        f'output "known" {{ value = {{ for n in range({len(machines)}) : "n${{n}}" => "192.0.2.${{n + 1}}" }} }}\n'
    )
    outputs += f'output "unknown" {{ value = {{ {ids} }} }}\n'
    return outputs + "".join(
        f'resource "terraform_data" "{name}" {{\n input = {{ ip = "192.0.2.{ord(name[0])}", size = {size} }}\n'
        f" triggers_replace = {image}\n}}\n"
        for name, (size, image) in machines.items()
    )


@pytest.mark.parametrize(("program", "env"), [("terraform", {}), ("tofu", {"TF_ENCRYPTION": ENCRYPTION})])
def test_every_kind_of_file_gives_what_the_apply_did(ansible, program, env, monkeypatch):
    project, files = Terraform(ansible.folder / "terraform", program, env=env), ansible.folder / "artifacts"
    files.mkdir()
    config = ansible.configure("inventory/terraform.yml", project_path="../terraform", machine_types=TYPES)
    for name, value in env.items():
        monkeypatch.setenv(name, value)

    def plan(name, text):
        ansible.write("terraform/main.tf", text)
        project.run("plan", "-out", files / name)
        (files / f"{name}.json").write_text(project.run("show", "-json", files / name).stdout)

    def changes(name):
        run = list_inventory(project.folder, machine_types=TYPES, since=f"../artifacts/{name}")
        return sorted(run.groups["tf_created"]), run.groups["tf_updated"], "".join(run.warnings)

    plan("first", configuration(same=(1, 1), larger=(1, 1), rebuilt=(1, 1), was=(1, 1)))
    project.apply(files / "first")
    assert changes("first") == changes("first.json") == (["larger", "rebuilt", "same", "was"], [], "")

    (files / "state").write_bytes((project.folder / "terraform.tfstate").read_bytes())
    moved = "moved {\n from = terraform_data.was\n to = terraform_data.went\n}\n"
    plan("second", configuration(same=(1, 1), larger=(2, 1), rebuilt=(1, 2), went=(1, 1), new=(1, 1)) + moved)
    created, _, warning = changes("second.json")
    assert (created, "Apply the plan first" in warning) == ([], True)
    project.apply(files / "second")
    assert changes("state") == changes("second") == changes("second.json") == (["new", "rebuilt"], ["larger"], "")
    for name in ("state", "second", "second.json"):
        run = list_inventory(project.folder, hosts_from_outputs=["known", "unknown"], since=f"../artifacts/{name}")
        assert (sorted(run.groups["tf_created"]), run.groups["tf_updated"]) == (["n4", "new_id"], []), name

    play = {"hosts": "all", "gather_facts": False, "tasks": [{"name": "ran", "debug": {"var": "tf_since"}}]}
    run = ansible.playbook(
        [play], "--limit", "tf_created", inventory=config, env={"HANDOFF_SINCE": "artifacts/second", **NO_BINARY}
    )
    assert sorted(line["host"] for line in run.results) == ["new", "rebuilt"]
