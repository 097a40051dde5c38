"""Terraform writes to a server of each backend, we read what it wrote, and keep a record beside it."""

import json
import os
import re
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.contents import Contents, Lease
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.lease import acquire, release
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.places import NoPlaceForRecord
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.options import read_source_options
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.reader import read_states
from support import backends
from support.programs import free_port, serve
from support.records import race, record_of, serve_gcs_conditions, serve_in_turn
from support.sources import NO_BINARY, Log, backend_block, labels, read, refusal, write
from support.terraform import Terraform
from support.web import serve_relay

KINDS = ["azurerm", "cloud", "consul", "gcs", "http", "kubernetes", "pg", "remote", "s3"]
KEEPERS = ["azurerm", "consul", "gcs", "kubernetes", "pg", "s3"]
"""The backends that can hold a record."""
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


@pytest.fixture(scope="module")
def keepers(projects):
    """Gives the arguments with which a backend's server honours the conditions of a write."""
    with ExitStack() as fronts:

        @cache
        def arguments(kind):
            given = projects(kind).served.arguments
            if kind == "gcs":
                front = fronts.enter_context(serve_gcs_conditions(given["storage_custom_endpoint"]))
                return given | {"storage_custom_endpoint": f"{front}/storage/v1/"}
            if kind == "s3":
                return given | {"endpoints": {"s3": fronts.enter_context(serve_in_turn(given["endpoints"]["s3"]))}}
            return given

        yield arguments


@on(*KEEPERS)
def test_one_of_twenty_gets_the_lease_and_terraform_sees_no_change(project, keepers, kind):
    terraform, config = project.terraform, keepers(kind)

    def seen():
        return [terraform.run(*command.split()).stdout for command in ("workspace list", "state pull")]

    before, stored = seen(), project.served.contents()
    blue, *others = (
        record_of(terraform.folder, backend_config=config, workspace=w) for w in ("blue", "default", "new")
    )
    assert (blue.read(), project.served.contents()) == (Contents(), stored)

    (winner,) = race(terraform.folder, backend_config=config)
    assert blue.read().lease.holder == winner
    release(blue, winner)
    assert blue.read() == Contents()
    for record in others:
        assert acquire(record, Lease("other"), wait=0, log=Log()).lease == Lease("other")
    assert seen() == before
    assert labels(terraform.folder, workspace="*") == ["blue", "default"]


@on(*KEEPERS)
def test_a_damaged_or_newer_record_is_refused_and_kept(folder, keepers, kind):
    record = record_of(folder, backend_config=keepers(kind), workspace="damaged")
    store, version = record._store, None
    for data, words in ((b"", "is damaged"), (b'{"version": 2}', "newer release")):
        assert store.write(data, version)
        with pytest.raises(HandoffError, match=words):
            acquire(record, Lease("a"), wait=0, log=Log())
        kept, version = store.read()
        assert kept == data


@on(*KEEPERS)
def test_a_store_that_goes_away_is_an_error_until_it_is_back(project, folder, keepers, kind, monkeypatch, no_pauses):
    config = dict(keepers(kind))
    if kind == "kubernetes":
        config["host"] = re.search(r"https://[\d.:]+", Path(config["config_path"]).read_text())[0]
    port = re.search(r"127.0.0.1:(\d+)", project.served.env.get("HTTPS_PROXY") or str(config))[1]
    with serve_relay(int(port)) as (relay, broken):
        if kind == "azurerm":
            monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{relay}")
        config = json.loads(json.dumps(config).replace(f":{port}", f":{relay}"))
        record = record_of(folder, backend_config=config, workspace="away")
        acquire(record, Lease("a"), wait=0, log=Log())
        broken.set()
        with pytest.raises(HandoffError, match="Cannot read the record") as caught:
            record.change(lambda contents: contents.events.append({"n": 1}), holder="a")
        assert "-dummy" not in str(caught.value)
        broken.clear()
        assert record.change(lambda contents: contents.events.append({"n": 2}), holder="a").events == [{"n": 2}]


@on(*KEEPERS)
def test_the_option_record_keeps_the_records_of_other_states_apart(folder, keepers, kind, tmp_path):
    write(tmp_path, {"a/main.tf": "", "b/main.tf": ""})
    place = {"backend_type": kind, "backend_config": keepers(kind)}
    for name in "ab":
        acquire(record_of(tmp_path, project_path=name, record=place), Lease(name), wait=0, log=Log())
    assert [record_of(tmp_path, project_path=name, record=place).read().lease.holder for name in "ab"] == ["a", "b"]
    assert labels(folder, workspace="*") == ["blue", "default"]


@on("consul", "kubernetes")
def test_a_record_that_outgrows_its_server_says_so(folder):
    record = record_of(folder, workspace="large")
    with pytest.raises(HandoffError, match=r"has outgrown its server.*`record: "):
        record.change(lambda contents: contents.events.append({"text": "x" * 1_100_000}))


@on("cloud", "http", "remote")
def test_a_backend_with_no_room_for_a_record_says_what_to_write(folder, tmp_path):
    with pytest.raises(NoPlaceForRecord, match="`record: "):
        record_of(folder)
    assert record_of(folder, record=str(tmp_path)).place.startswith(str(tmp_path))


@on("gcs")
def test_a_server_that_ignores_conditions_is_refused(folder):
    with pytest.raises(NoPlaceForRecord, match="ignores the conditions"):
        acquire(record_of(folder, workspace="careless"), Lease("a"), wait=0, log=Log())


@on("azurerm", "consul", "kubernetes", "pg")
def test_a_denied_login_is_told_the_permission_to_add(project, folder, kind):
    if kind == "azurerm":
        from azure.storage.blob import generate_container_sas

        expiry = datetime.now(UTC) + timedelta(hours=1)
        token = generate_container_sas("acct", "states", backends.AZURE_KEY, permission="r", expiry=expiry)
        login, advice = {"access_key": None, "sas_token": token}, "Storage Blob Data Contributor"
    elif kind == "pg":
        import psycopg

        with psycopg.connect(url := project.served.arguments["conn_str"]) as connection:
            connection.execute("CREATE USER weak PASSWORD 'pg-dummy'; CREATE SCHEMA closed")
            connection.execute("GRANT USAGE ON SCHEMA closed TO weak")
        login = {"conn_str": url.replace("tf:", "weak:"), "schema_name": "closed"}
        advice = "CREATE TABLE closed.handoff_records"
    else:
        login, advice = WRONG_LOGINS[kind][0], {"consul": "policy = ", "kubernetes": "`get`"}[kind]
    with pytest.raises(NoPlaceForRecord, match=f"The login needs .*{advice}"):
        acquire(record_of(folder, backend_config=login), Lease("a"), wait=0, log=Log())


@on("pg")
def test_a_first_deployment_makes_the_schema_that_terraform_then_uses(project, tmp_path):
    arguments = project.served.arguments | {"schema_name": "first"}
    write(tmp_path, {"main.tf": backend_block("pg", arguments) + 'output "label" { value = "made" }'})
    assert len(race(tmp_path, runners=4)) == 1
    (terraform := Terraform(tmp_path)).init()
    terraform.apply()
    assert labels(tmp_path, workspace="*") == ["made"]
