"""Terraform writes to a server of each backend, and we read what it wrote."""

import os
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.options import read_source_options
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.reader import read_states
from support import backends
from support.programs import free_port, serve
from support.sources import NO_BINARY, Log, backend_block, labels, read, refusal, write
from support.terraform import Terraform

KINDS = ["azurerm", "cloud", "consul", "gcs", "http", "kubernetes", "pg", "remote", "s3"]
MAIN = """
variable "label" { default = "" }
variable "hold" { default = false }
resource "terraform_data" "ballast" { input = fileexists("ballast") ? file("ballast") : "" }
resource "terraform_data" "hold" {
  count = var.hold ? 1 : 0
  provisioner "local-exec" { command = "touch held; while [ -e held ]; do sleep 0.05; done" }
}
output "label" { value = "${terraform.workspace}${var.label}" }
output "servers" { value = { web = terraform.workspace == "blue" ? "192.0.2.2" : "192.0.2.1" } }
"""


class Project(NamedTuple):
    served: backends.Served
    terraform: Terraform


def on(*kinds):
    """Run a test with these backends."""
    return pytest.mark.parametrize("kind", kinds)


@pytest.fixture(scope="module")
def projects(request, tmp_path_factory, certificate):
    """Starts a backend's server when it is first needed, and applies the project in each workspace."""
    with ExitStack() as servers:

        @cache
        def project(kind):
            folder = tmp_path_factory.mktemp(kind)
            needs = [request.getfixturevalue("moto")] if kind == "s3" else [folder, certificate]
            served = servers.enter_context(getattr(backends, kind)(*needs))
            terraform = Terraform(folder / "shop", env=served.env)
            write(terraform.folder, {"main.tf": MAIN, "backend.tf": backend_block(kind, served.arguments)})
            first, *others = served.workspaces
            write(terraform.folder, {".terraform/environment": first})
            terraform.init()
            terraform.apply()
            for workspace in others:
                terraform.run("workspace", "select", "-or-create", workspace)
                if kind in ("consul", "kubernetes"):  # Large enough to be cut into parts.
                    write(terraform.folder, {"ballast": os.urandom(700_000).hex()})
                terraform.apply()
            return Project(served, terraform)

        yield project


@pytest.fixture
def project(kind, projects, monkeypatch):
    found = projects(kind)
    for name, value in found.served.env.items():
        monkeypatch.setenv(name, value)
    return found


@pytest.fixture
def folder(project, monkeypatch):
    """The project's folder, with no Terraform in reach."""
    monkeypatch.setenv("PATH", NO_BINARY["PATH"])
    return project.terraform.folder


@on(*KINDS)
def test_the_inventory_lists_every_workspace_and_changes_nothing(ansible, project, folder):
    before = project.served.contents()
    run = ansible.inventory(ansible.configure(project_path=str(folder), workspace="*", hosts_from_outputs=["servers"]))
    found = {host["tf_workspace"]: (host["ansible_host"], host["tf_outputs"]["label"]) for host in run.hosts.values()}
    assert found == {name: ("192.0.2.2" if name == "blue" else "192.0.2.1", name) for name in project.served.workspaces}
    assert run.stderr == ""
    assert project.served.contents() == before


@on(*KINDS)
def test_the_cache_the_block_and_the_options_lead_to_the_same_state(project, folder, tmp_path):
    served, selected = project.served, project.served.workspaces[-1]
    write(tmp_path, {"clone/backend.tf": (folder / "backend.tf").read_text()})
    assert read(folder) == {f"shop/{selected}": selected}
    assert labels(tmp_path / "clone", workspace=selected) == [selected]
    assert labels(tmp_path, backend_type=served.type, backend_config=served.arguments, workspace=selected) == [selected]


@on(*(kind for kind in KINDS if kind != "http"))
def test_a_wrong_workspace_is_an_error_that_lists_the_others_and_is_not_created(project, folder, kind):
    before = project.served.contents()
    assert "blue, " in (message := refusal(folder, workspace="bleu"))
    assert "missing_state" not in message
    if kind in ("cloud", "remote"):  # The API answers alike when the token may not see the workspace.
        assert "may not see it" in refusal(folder, workspace="bleu", missing_state="empty")
    assert labels(folder, workspace="green", missing_state="empty") == [None]
    assert project.served.contents() == before


WRONG_LOGINS = {
    "azurerm": ({"access_key": "d3JvbmdzZWNyZXQx"}, "denied"),
    "cloud": ({"token": "wrongsecret1"}, "denied"),
    "consul": ({"access_token": "wrongsecret1"}, "denied"),
    "http": ({"password": "wrongsecret1"}, "denied"),
    "kubernetes": ({"token": "kube-weak"}, "denied"),
    "remote": ({"token": "wrongsecret1"}, "denied"),
}


@on(*WRONG_LOGINS, "pg")
def test_denied_access_is_never_an_empty_state(project, folder, kind):
    wrong_password = {"conn_str": project.served.arguments.get("conn_str", "").replace("pg-dummy", "wrongsecret1")}
    arguments, cause = WRONG_LOGINS.get(kind, (wrong_password, "password authentication failed"))
    message = refusal(folder, backend_config=arguments, missing_state="empty")
    assert cause in message
    assert "wrongsecret1" not in message
    assert not any(secret in message for secret in arguments.values())


@on("azurerm", "gcs", "s3")
def test_a_wrong_bucket_is_never_an_empty_state_and_a_wrong_key_shows_the_others(folder, kind):
    bucket = "container_name" if kind == "azurerm" else "bucket"
    assert "nowhere does not exist" in refusal(folder, backend_config={bucket: "nowhere"}, missing_state="empty")
    message = refusal(folder, backend_config={"prefix" if kind == "gcs" else "key": "typo"})
    assert "shop" in message.partition("Stored there:")[2]


@on("consul", "kubernetes")
def test_the_large_state_really_is_in_parts(project, kind):
    assert ("/tfstate." if kind == "consul" else "-part-1") in str(project.served.contents())


@contextmanager
def applying(terraform):
    command = [terraform.binary, "apply", "-auto-approve", "-var=hold=true"]
    held = terraform.folder / "held"
    with serve(
        command, ready=held.exists, log=held.with_name("log"), cwd=held.parent, env=os.environ | terraform.env
    ) as apply:
        yield
        held.unlink()
        assert apply.wait(60) == 0


@on(*(kind for kind in KINDS if kind != "http"))
def test_a_running_apply_is_a_warning_and_outdates_a_kept_state(project):
    during, after = Log(), Log()
    wanted = read_source_options({}, project.terraform.folder)
    ((source, _),) = read_states(wanted, Log())
    assert source.backend.is_current(source.workspace)
    with applying(project.terraform):
        assert labels(project.terraform.folder, during) == ["blue"]
    assert labels(project.terraform.folder, after) == ["blue"]
    assert not source.backend.is_current(source.workspace)
    assert ["is locked" in warning for warning in during.warnings] == [True]
    assert after.warnings == []


@on("azurerm")
@pytest.mark.parametrize("way", ["sas", "entra", "resource manager", "oidc", "github"])
def test_each_azure_login(project, folder, way):
    from azure.storage.blob import generate_container_sas

    expiry = datetime.now(UTC) + timedelta(hours=1)
    client = {"tenant_id": "tenant", "client_id": "client", "use_azuread_auth": True}
    github = f"https://{project.served.arguments['metadata_host']}/github?job=1"
    group = {"resource_group_name": "group", "subscription_id": "sub", "use_azuread_auth": False}
    login = {
        "sas": {
            "sas_token": "?"
            + generate_container_sas("acct", "states", backends.AZURE_KEY, permission="r", expiry=expiry)
        },
        "entra": {**client, "client_secret": "right-proof"},
        "resource manager": {**client, "client_secret": "right-proof", **group},
        "oidc": {**client, "use_oidc": True, "oidc_token": "right-proof"},
        "github": {**client, "use_oidc": True, "oidc_request_url": github, "oidc_request_token": "job-token"},
    }[way]
    assert labels(folder, backend_config={"access_key": None, **login}) == ["blue"]
    secret = next(name for name in reversed(login) if name.endswith(("_token", "_secret")))
    wrong = {"access_key": None, **login, secret: "sig=wrongsecret1"}
    assert "wrongsecret1" not in refusal(folder, backend_config=wrong, missing_state="empty")


@on("kubernetes")
def test_the_current_context_of_the_first_kubeconfig_wins(project, folder, tmp_path):
    # Nothing listens where the other cluster is.
    other = {
        "current-context": "other",
        "contexts": [{"name": "other", "context": {"cluster": "other", "user": "other"}}],
        "clusters": [{"name": "other", "cluster": {"server": f"https://127.0.0.1:{free_port()}"}}],
        "users": [{"name": "other", "user": {"token": "x"}}],
    }
    write(tmp_path, {"other": other, "empty": ""})
    paths = [str(tmp_path / "empty"), project.served.arguments["config_path"], str(tmp_path / "other")]
    assert labels(folder, backend_config={"config_path": None, "config_paths": paths}) == ["blue"]
    assert "refused" in refusal(folder, backend_config={"config_path": None, "config_paths": paths[::-1]})


@on("pg")
def test_parameters_that_only_terraforms_driver_knows(project, folder):
    url, extra = project.served.arguments["conn_str"], {"search_path": "other", "binary_parameters": "yes"}
    pairs = f"host=127.0.0.1 port={urlsplit(url).port} user=tf password=pg-dummy dbname=postgres sslmode=disable"
    for connection in (f"{url}&{urlencode(extra)}", f"{pairs} search_path='a, b' binary_parameters=yes"):
        assert labels(folder, backend_config={"conn_str": connection}) == ["blue"]


@on("kubernetes", "pg", "consul")
def test_the_environment_completes_a_partial_block(project, tmp_path, monkeypatch, kind):
    name, variable = {
        "kubernetes": ("config_path", "KUBE_CONFIG_PATH"),
        "pg": ("conn_str", "PG_CONN_STR"),
        "consul": ("access_token", "CONSUL_HTTP_TOKEN"),
    }[kind]
    arguments = dict(project.served.arguments)
    monkeypatch.setenv(variable, arguments.pop(name))
    write(tmp_path, {"main.tf": backend_block(kind, arguments)})
    assert labels(tmp_path) == ["default"]
