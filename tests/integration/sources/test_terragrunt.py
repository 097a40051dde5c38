"""Terragrunt units: where their state is, and the AWS role that reads it."""

import os
import re
import subprocess
from urllib.parse import parse_qsl

import pytest

from support.programs import require
from support.sources import Log, labels, refusal, state, write
from support.terraform import Terraform
from support.web import Reply, serve_web

ROLE = "arn:aws:iam::123456789012:role/"
KEYS = """<{action}Response><{action}Result><Credentials>
<AccessKeyId>{role}</AccessKeyId><SecretAccessKey>x</SecretAccessKey><SessionToken>x</SessionToken>
</Credentials></{action}Result></{action}Response>"""


def local_unit(folder, label, more=""):
    """Write a unit whose state is outside its cache, and return a function that applies it."""
    project = Terraform(folder, "tofu")
    backend = f"""
        remote_state {{
          backend  = "local"
          generate = {{ path = "backend.tf", if_exists = "overwrite" }}
          config   = {{ path = "{folder}.tfstate" }}
        }}
    """
    write(folder, {"terragrunt.hcl": f"{more}\n{backend}", "main.tf": f'output "label" {{ value = "{label}" }}'})
    command = [require("terragrunt"), "apply", "-auto-approve", "--non-interactive"]
    return lambda: subprocess.run(command, cwd=folder, env=os.environ | project.env, check=True, capture_output=True)


@pytest.fixture(autouse=True)
def _terragrunt_on_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{require('terragrunt').parent}:{os.environ['PATH']}")


def test_terragrunt_is_run_only_when_asked(tmp_path):
    unit, ran = tmp_path / "unit", tmp_path / "ran"
    apply = local_unit(unit, "unit", f'locals {{ ran = run_cmd("--terragrunt-quiet", "touch", "{ran}") }}')
    assert "Run `terragrunt init`" in refusal(unit)
    apply()
    ran.unlink()
    assert labels(unit) == ["unit"]
    assert not ran.exists()
    assert labels(unit, terragrunt=True) == ["unit"]
    assert ran.exists()


def test_units_that_share_a_download_folder_each_find_their_own(tmp_path, monkeypatch):
    monkeypatch.setenv("TG_DOWNLOAD_DIR", str(tmp_path / "downloads"))
    for name in ("one", "two"):
        local_unit(tmp_path / name, name)()
    assert not list(tmp_path.rglob(".terragrunt-cache"))
    assert labels(tmp_path, project_path=["one", "two"]) == ["one", "two"]


@pytest.fixture
def calls_for(tmp_path):
    """Reads a unit on S3, and returns who signed each request, with the role and the token that it asked for."""

    def read(settings, log=None, *, terragrunt=False, **arguments):
        calls = []

        def aws(request):
            signer = re.search(r"Credential=(\w+)/", request.headers["Authorization"] or "Credential=nobody/")[1]
            form = dict(parse_qsl(request.body.decode()))
            role = form.get("RoleArn", "").removeprefix(ROLE)
            calls.append(" ".join(filter(None, [signer, role, form.get("WebIdentityToken")])))
            return Reply(body=KEYS.format(action=form["Action"], role=role).encode() if form else state("s3"))

        with serve_web(aws) as url:
            config = {"bucket": "b", "key": "k", "region": "us-east-1", "use_path_style": True}
            config |= {"endpoints": {"s3": url, "sts": url}, **arguments}
            cache = {"version": 3, "backend": {"type": "s3", "config": config}}
            files = {"root.hcl": settings, "unit/token": "from-a-file\n"}
            files["unit/terragrunt.hcl"] = 'include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\n'
            write(tmp_path, files | {"unit/.terragrunt-cache/a/b/.terraform/terraform.tfstate": cache})
            assert labels(tmp_path / "unit", log, terragrunt=terragrunt) == ["s3"]
        return calls

    return read


def test_the_role_of_a_unit(calls_for, monkeypatch):
    own = f'iam_role = "{ROLE}unit"\n'
    assert calls_for("") == ["testing"]
    assert calls_for(own) == ["testing unit", "unit"]
    assert calls_for(own, assume_role={"role_arn": f"{ROLE}backend"}) == ["testing unit", "unit backend", "backend"]
    assert calls_for(f'{own}iam_web_identity_token = "token"') == ["nobody unit from-a-file", "unit"]
    assert calls_for(own, access_key="OWN", secret_key="x") == ["OWN"]
    monkeypatch.setenv("TG_IAM_ASSUME_ROLE", f"{ROLE}variable")
    assert calls_for(own) == ["testing variable", "variable"]


def test_a_computed_role_draws_a_warning_unless_terragrunt_may_be_asked(calls_for):
    computed = f'locals {{ name = "unit" }}\niam_role = "{ROLE}${{local.name}}"\n'
    assert calls_for(computed, log := Log()) == ["testing"]
    assert "Set `terragrunt: true`" in log.warnings[0]
    assert calls_for(computed, terragrunt=True) == ["testing unit", "unit"]
