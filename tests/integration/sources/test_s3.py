"""Who signs the requests to S3, and the fallback to `state pull`."""

import base64
import re

import pytest

from support.backends import s3_arguments, s3_client
from support.sources import Log, backend_block, labels, refusal, state, write
from support.terraform import Terraform
from support.web import Reply, serve_web

ROLE = "arn:aws:iam::123456789012:role/reader"


@pytest.fixture
def request_with(tmp_path, moto):
    """The headers that reach a store of our own with these arguments. STS is moto's."""

    def send(**arguments):
        seen = []
        with serve_web(lambda request: seen.append(request.headers) or Reply(body=state("s3"))) as url:
            place = {"bucket": "b", "key": "k", "region": "us-east-1", "use_path_style": True}
            config = {**place, "endpoints": {"s3": url, "sts": moto}, **arguments}
            assert labels(tmp_path, backend_type="s3", backend_config=config) == ["s3"]
        return seen[0]

    return send


def signer(headers):
    return re.search(r"Credential=(\w+)/", headers["Authorization"])[1]


def test_keys_and_profiles_beat_the_environment(tmp_path, request_with):
    write(tmp_path, {"keys": "[team]\naws_access_key_id = TEAM\naws_secret_access_key = x\n"})
    assert signer(request_with()) == "testing"
    assert signer(request_with(access_key="OWN", secret_key="x")) == "OWN"
    assert signer(request_with(profile="team", shared_credentials_files=["keys"])) == "TEAM"
    assert signer(request_with(profile="team", shared_credentials_file="keys")) == "TEAM"


@pytest.mark.parametrize(
    "login",
    [
        {"assume_role": {"role_arn": ROLE, "duration": "1h", "external_id": "xx"}},
        {"role_arn": ROLE, "session_name": "old"},
        {"assume_role_with_web_identity": {"role_arn": ROLE, "web_identity_token": "a.b.c.d"}},
    ],
)
def test_roles(request_with, login):
    headers = request_with(**login)
    assert signer(headers).startswith("ASIA")
    assert headers["X-Amz-Security-Token"]


@pytest.mark.parametrize(
    ("variables", "key"),
    [
        ({"AWS_PROFILE": "prod", "AWS_DEFAULT_PROFILE": "dev"}, "PROD"),
        ({"AWS_PROFILE": "", "AWS_DEFAULT_PROFILE": "dev"}, "DEV"),
        ({"AWS_PROFILE": "", "AWS_DEFAULT_PROFILE": "", "AWS_DEFAULT_REGION": ""}, "DEFAULT"),
    ],
)
def test_the_profile_is_the_one_that_terraform_takes(tmp_path, monkeypatch, request_with, variables, key):
    keys = "[{0}]\naws_access_key_id = {1}\naws_secret_access_key = x\n"
    write(tmp_path, {"keys": "".join(keys.format(name, name.upper()) for name in ("default", "dev", "prod"))})
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert signer(request_with(shared_credentials_file="keys")) == key


def test_the_role_of_a_profile_is_assumed_at_the_backends_sts(tmp_path, request_with):
    base = "[profile base]\naws_access_key_id = BASE\naws_secret_access_key = x\n"
    write(tmp_path, {"config": f"{base}[profile team]\nrole_arn = {ROLE}\nsource_profile = base\n"})
    assert signer(request_with(profile="team", shared_config_files=["config"])).startswith("ASIA")


def test_a_customer_key(request_with):
    key = base64.b64encode(b"k" * 32).decode()
    assert request_with(encrypt=True, sse_customer_key=key)["x-amz-server-side-encryption-customer-key"] == key


def test_a_forbidden_account(tmp_path, moto):
    config = s3_arguments(moto, "forbidden", allowed_account_ids=["111111111111"])
    assert "allowed_account_ids rules out" in refusal(tmp_path, backend_type="s3", backend_config=config)


@pytest.mark.parametrize("initialised", [True, False])
def test_an_argument_that_we_do_not_implement_falls_back_and_changes_nothing(tmp_path, moto, initialised):
    arguments = s3_arguments(moto, bucket := f"fallback-{initialised}".lower(), no_proxy="example.com")
    project = Terraform(tmp_path / "project")
    write(
        project.folder, {"main.tf": backend_block("s3", arguments) + 'output "label" { value = terraform.workspace }'}
    )
    project.init()
    for workspace in ("blue", "green"):
        project.run("workspace", "new", workspace)
        project.apply()
    write(tmp_path, {"clone/main.tf": (project.folder / "main.tf").read_text()})
    folder, binary = project.folder if initialised else tmp_path / "clone", str(project.binary)
    before = s3_client(moto).list_objects_v2(Bucket=bucket)["Contents"], sorted(folder.rglob("*"))

    assert labels(folder, log := Log(), workspace="blue", binary_path=binary) == ["blue"]
    assert "Using `state pull`" in log.notes[0]
    assert "no such workspace" in refusal(folder, workspace="typo", binary_path=binary)
    assert (s3_client(moto).list_objects_v2(Bucket=bucket)["Contents"], sorted(folder.rglob("*"))) == before
    assert project.run("workspace", "show").stdout == "green\n"
