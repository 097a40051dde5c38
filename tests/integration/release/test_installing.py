"""The README's ways to install, each into a new home, from the built files and with no network."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib

import boto3
import pytest
import yaml

from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.libraries import PARSER, SDKS
from support.environment import ROOT, TOOLS
from support.front_door import Run
from support.keys import key_named
from support.logins import machine, serve
from support.programs import missing, require
from support.states import ec2, state_of, write_state
from support.terraform import Terraform

VERSION = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]
INSTALL_COMMAND = "ansible-playbook handoff.terraform.install_command"
KEY, HOST_KEY = map(key_named, ("key", "host"))
PROJECT = 'resource "null_resource" "a" {\nprovisioner "local-exec" { command = "true" }\n}'


class Home:
    """A user who has uv, pipx and the system's programs, and nothing of this checkout."""

    def __init__(self, folder):
        wheels = TOOLS / "pipx/wheels"
        if not wheels.is_dir():
            missing("pipx", "run `make test`")
        self.folder = folder
        (installers := folder / "installers").mkdir(parents=True)
        (installers / "uv").symlink_to(require("uv"))
        (installers / "pipx").symlink_to(TOOLS / "pipx/bin/pipx")
        self.env = {
            "HOME": str(folder),
            "LC_ALL": "C.UTF-8",
            "PATH": f"{folder}/.local/bin:{installers}:/usr/bin:/bin",
            "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "true",
            "ANSIBLE_SSH_COMMON_ARGS": "-F /dev/null",
            "AWS_EC2_METADATA_DISABLED": "true",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_FIND_LINKS": str(wheels),
            "PIP_NO_INDEX": "true",
            "UV_NO_CONFIG": "true",
            "UV_FIND_LINKS": str(wheels),
            "UV_OFFLINE": "true",
            "UV_PYTHON": os.path.realpath(sys.executable),
        }

    def run(self, line, *more, check=True, **env):
        words = [*shlex.split(line), *map(str, more)]
        streams = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        done = subprocess.run(words, cwd=self.folder, env=self.env | env, timeout=600, **streams)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return Run(done.returncode, done.stdout, done.stderr)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)


def assert_logs_in(home):
    write_state(home.folder / "shop", *machine("app", KEY, HOST_KEY, private_ip="127.0.0.1"))
    home.write("shop/terraform.yml", "{plugin: handoff.terraform.inventory, login: auto}")
    with serve(home.folder.parent / "app", KEY, HOST_KEY) as app:
        run = home.run(f"handoff-terraform ssh app -i shop/terraform.yml -e ansible_port={app.port} -- pwd")
    assert run.stdout == f"{app.home}\n"


def advised_command(run):
    lines = set(re.findall(r"on the controller: (.*?)\"?$", run.stdout + run.stderr, re.MULTILINE))
    assert len(lines) == 1, run.output
    return lines.pop()


@pytest.fixture(scope="module")
def bare_ansible(tmp_path_factory):
    """The folder of the commands of an ansible-core that has none of our libraries."""
    home = Home(tmp_path_factory.mktemp("bare"))
    home.run("uv tool install ansible-core")
    return home.folder / ".local/bin"


@pytest.fixture
def galaxy(bare_ansible, installed, tmp_path):
    """A home in whose default place Galaxy has put the collection."""
    home = Home(tmp_path / "it's my home")
    home.env["PATH"] += f":{bare_ansible}"
    shutil.copytree(installed / "ansible_collections", home.folder / ".ansible/collections/ansible_collections")
    return home


def test_galaxy_and_then_the_playbook_give_the_command(galaxy):
    command = galaxy.folder / ".local/bin/handoff-terraform"
    assert ("changed=1" in galaxy.run(INSTALL_COMMAND, "--check").stdout, command.exists()) == (True, False)
    first = galaxy.run(INSTALL_COMMAND)
    assert advised_command(first).endswith(" boto3 'python-hcl2>=8.3'")
    assert ("changed=1" in first.stdout, "PATH" in first.stdout) == (True, False)
    assert "changed=0" in galaxy.run(INSTALL_COMMAND).stdout

    galaxy.write("json.py", "raise SystemExit('A file of the current folder was imported')")
    assert galaxy.run("handoff-terraform --version").stdout == f"handoff-terraform {VERSION}\n"
    assert_logs_in(galaxy)

    terraform = Terraform(galaxy.folder.parent / "terraform", providers=["external"])
    (terraform.folder / "main.tf").write_text(f"""
        terraform {{
          required_providers {{ external = {{ source = "registry.terraform.io/hashicorp/external" }} }}
        }}
        data "external" "a" {{ program = ["{command}", "external", "--", "printf", "a b"] }}
        output "said" {{ value = data.external.a.result.stdout }}
    """)
    terraform.init()
    terraform.apply()
    assert terraform.outputs() == {"said": "a b"}


@pytest.mark.slow
def test_the_command_follows_a_collection_that_is_elsewhere_and_says_when_it_is_gone(galaxy):
    elsewhere = (galaxy.folder / ".ansible/collections").rename(galaxy.folder / "vendor")
    run = galaxy.run(INSTALL_COMMAND, "-e", "handoff_bin_path=bin", ANSIBLE_COLLECTIONS_PATH=str(elsewhere))
    assert f"Put {galaxy.folder}/bin on your PATH." in run.stdout
    galaxy.env["PATH"] += f":{galaxy.folder}/bin"
    assert_logs_in(galaxy)

    shutil.rmtree(elsewhere)
    gone = galaxy.run("handoff-terraform --version", check=False)
    assert (gone.code, gone.stderr.endswith(f"is gone. Run: {INSTALL_COMMAND}\n")) == (1, True)


def test_the_playbook_keeps_a_command_that_it_did_not_write(galaxy):
    galaxy.write(".local/bin/handoff-terraform", "From pip")
    run = galaxy.run(INSTALL_COMMAND, check=False)
    assert (run.code, "this playbook did not write it" in run.output) == (2, True)
    assert (galaxy.folder / ".local/bin/handoff-terraform").read_text() == "From pip"


def test_one_line_names_all_that_an_inventory_lacks_and_no_more(galaxy):
    galaxy.write("a/main.tf", 'terraform {\n  # backend "kubernetes" {}\n  backend "gcs" {\n bucket = "b"\n}\n}')
    azure = {"storage_account_name": "a", "container_name": "c", "key": "k", "use_azuread_auth": True}
    galaxy.write("b/main.tf.json", json.dumps({"terraform": {"backend": {"azurerm": azure}}}))
    sources = [{"project_path": "[ab]"}, {"backend_type": "pg", "backend_config": {"conn_str": "host=/no/server"}}]
    options = {"plugin": "handoff.terraform.inventory", "sources": sources, "autoscaling": True}
    galaxy.write("terraform.yml", yaml.safe_dump(options))
    run = galaxy.run("ansible-inventory -i terraform.yml --list", check=False)
    assert run.code
    assert shlex.split(advised_command(run))[5:] == [
        "azure-identity",
        "azure-mgmt-storage",
        "azure-storage-blob",
        "boto3",
        "google-cloud-storage",
        "psycopg[binary]",
        "python-hcl2>=8.3",
    ]


def test_the_libraries_that_are_advised_are_those_of_the_wheel():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    advised = {kind: list(libraries.values()) for kind, libraries in SDKS.items()}
    assert {*advised.pop("s3"), *PARSER.values()} < set(project["dependencies"])
    assert advised == project["optional-dependencies"]


@pytest.mark.slow
@pytest.mark.parametrize("installer", ["uv tool", "pipx"])
def test_the_advised_command_is_all_that_it_takes(installer, archive, moto, tmp_path):
    home = Home(tmp_path / "home")
    home.run(f"{installer} install ansible-core")
    home.run("ansible-galaxy collection install", archive)
    backend = {"bucket": f"advised-{installer.split()[0]}", "key": "k", "region": "us-east-1", "endpoint": moto}
    backend |= {"access_key": "testing", "secret_key": "testing"}
    arguments = "".join(f'{name} = "{value}"\n' for name, value in backend.items())
    home.write("main.tf", f'terraform {{\nbackend "s3" {{\n{arguments}use_path_style = true\n}}\n}}')
    home.write("terraform.yml", "plugin: handoff.terraform.inventory")
    store = boto3.client("s3", "us-east-1", endpoint_url=moto)
    store.create_bucket(Bucket=backend["bucket"])
    store.put_object(Bucket=backend["bucket"], Key="k", Body=json.dumps(state_of(ec2("app"))))

    listing = "ansible-inventory -i terraform.yml --list"
    home.run(advised_command(home.run(listing, check=False)))
    assert list(home.run(listing).hosts) == ["app"]


@pytest.mark.parametrize(
    ("before", "line"),
    [
        ("true", "uv tool install --with-executables-from ansible-core"),
        pytest.param("true", "pipx install --include-deps", marks=pytest.mark.slow),
        pytest.param("pipx install ansible-core", "pipx inject --include-apps ansible-core", marks=pytest.mark.slow),
    ],
)
def test_a_tool_installer_gives_ansible_the_collection_and_the_command(before, line, wheel, tmp_path):
    assert f"\n{line} ." in (ROOT / "README.md").read_text()
    home = Home(tmp_path / "home")
    home.run(before)
    home.run(line, wheel)
    assert home.run("handoff-terraform --version").stdout == f"handoff-terraform {VERSION}\n"
    assert_logs_in(home)
    home.write("old/main.tf", PROJECT)
    home.run("ansible-playbook handoff.terraform.convert -e handoff_folder=old")
    assert (home.folder / "old/provision.yml").exists()
