"""Telling from a project's files that `init` has work to do."""

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.installation import lacks_init
from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.program import Program

LOCK = 'provider "example.com/a/b" {\r\n  version = "1.2.0"\r\n  hashes = ["h1:x"]\r\n}\r\n'
BACKEND = 'terraform {\n  backend "s3" {}\n}\n'
MODULE = 'module "m" { source = "./m" }\n'


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"main.tf": 'resource "terraform_data" "a" {}\n'}, False),
        ({".terraform.lock.hcl": LOCK}, True),
        ({".terraform.lock.hcl": LOCK, "data/providers/example.com/a/b/1.1.0/linux_amd64/b": ""}, True),
        ({".terraform.lock.hcl": LOCK, "data/providers/example.com/a/b/1.2.0/linux_amd64/b": ""}, False),
        ({"main.tf": MODULE}, True),
        ({"main.tf": MODULE, "data/modules/modules.json": '{"Modules": [{"Key": "m"}]}'}, False),
        ({"main.tf": BACKEND}, True),
        ({"main.tf": BACKEND, "data/terraform.tfstate": '{"backend": {"type": "s3"}}'}, False),
        ({"main.tf": 'module "m" {'}, False),
    ],
)
def test_what_the_data_folder_lacks(tmp_path, files, expected):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert lacks_init(Program(tmp_path, "true"), tmp_path / "data") is expected
