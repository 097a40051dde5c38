"""The archive and the wheel: what they hold, that each kind of install works, and Ansible's own checkers."""

import re
import tarfile
import zipfile

import pytest
import yaml

from support.front_door import Ansible
from support.states import ESTATE, resource, write_state

PRODUCT = ("meta", "playbooks", "plugins", "roles")


def files_of(folder, tops):
    return {str(path.relative_to(folder)) for top in tops for path in (folder / top).rglob("*") if path.is_file()}


def test_the_archive_holds_the_product_and_its_manual(archive, clone):
    with tarfile.open(archive) as opened:
        names = {member.name for member in opened if not member.isdir()}
    loose = {"CHANGELOG.md", "CODE_OF_CONDUCT.md", "FILES.json", "LICENSE", "MANIFEST.json", "README.md", "SECURITY.md"}
    assert names == files_of(clone, (*PRODUCT, "docs", "examples")) | loose


def test_the_published_readme_links_to_files_of_the_repository(installed, clone):
    galaxy = yaml.safe_load((clone / "galaxy.yml").read_text())
    readme = (installed / "ansible_collections/handoff/terraform/README.md").read_text()
    links = [link.partition(f"/blob/{galaxy['version']}/") for link in re.findall(r"\]\(([^)#]+)", readme)]
    assert {repository for repository, _, _ in links} == {galaxy["repository"]}
    assert {path for _, _, path in links} > {f"docs/{page.name}" for page in clone.glob("docs/*.md")}


def test_the_wheel_holds_the_product(wheel, clone):
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert names == {
        f"ansible_collections/handoff/terraform/{name}" for name in files_of(clone, PRODUCT) | {"galaxy.yml"}
    }


@pytest.mark.parametrize("kind", ["archive", "git", "wheel"])
def test_an_install_works_outside_the_checkout(kind, archive, wheel, clone, tmp_path):
    # This ansible-core is in an environment without the checkout.
    ansible, place = Ansible("2.16", tmp_path), tmp_path / "place"
    ansible.env |= {"ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "nothing")}
    assert ansible.inventory(ansible.configure(state_file=str(ESTATE)), check=False).code
    if kind == "wheel":
        Ansible("default", tmp_path).run("uv", "pip", "install", "--offline", "--no-deps", "--target", place, wheel)
        ansible.env["PYTHONPATH"] = str(place)
        assert ansible.run(place / "bin/handoff-terraform", "--version").stdout.startswith("handoff-terraform 1.")
    else:
        ansible.env["ANSIBLE_COLLECTIONS_PATH"] = str(place)
        ansible.run("ansible-galaxy", "collection", "install", archive if kind == "archive" else f"git+file://{clone}")
    assert len(ansible.inventory("terraform.yml").hosts) == 11
    ansible.write(
        "old/main.tf", 'resource "null_resource" "a" {\nprovisioner "local-exec" { command = "touch made" }\n}'
    )
    ansible.playbook("handoff.terraform.convert", "-e", "handoff_folder=old")
    write_state(tmp_path / "old", resource("null_resource", "a", id="1"))
    ansible.playbook("old/provision.yml", inventory="old/terraform.yml")
    assert (tmp_path / "old/made").exists()


@pytest.mark.slow
def test_galaxy_importer(archive, tmp_path):
    # `make lint` runs ansible-lint on the same files, with the same profile and fewer exceptions.
    env = {"GALAXY_IMPORTER_RUN_ANSIBLE_LINT": "false", "GALAXY_IMPORTER_ANSIBLE_LOCAL_TMP": str(tmp_path)}
    arguments = ["-m", "galaxy_importer.main", archive, "--output-path", tmp_path]
    run = Ansible("default", tmp_path).run("python", *arguments, env=env)
    assert "Importer processing completed successfully" in run.output
    assert [line for line in run.stdout.splitlines() if line.startswith(("ERROR", "WARNING"))] == []


@pytest.mark.slow
def test_antsibull_docs(clone, tmp_path):
    options = ["--plugin-docs", "--validate-collection-refs", "self"]
    assert Ansible("default", tmp_path).run("antsibull-docs", "lint-collection-docs", *options, clone).stdout == ""


def test_ansible_builder_finds_the_requirements(installed, tmp_path):
    pip, bindep = tmp_path / "pip", tmp_path / "bindep"
    Ansible("default", tmp_path).run(
        "ansible-builder", "introspect", installed, "--write-pip", pip, "--write-bindep", bindep
    )
    assert [line.split()[0] for line in pip.read_text().splitlines()] == ["boto3", "python-hcl2>=8.3", "regex"]
    assert "openssh-clients" in bindep.read_text()
