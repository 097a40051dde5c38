"""OpenTofu encrypts, and we decrypt."""

import base64
import json

import pytest

from support.backends import s3_client
from support.sources import NO_BINARY, labels, refusal, write
from support.terraform import Terraform

PASSPHRASE = "correct horse battery staple"


def encrypted(folder, kind, arguments, method=""):
    """The encryption settings of a state that is now in the folder."""
    settings = f"""
        key_provider "{kind}" "main" {{\n{arguments}\n}}
        method "aes_gcm" "main" {{\nkeys = key_provider.{kind}.main\n{method}\n}}
        state {{ method = method.aes_gcm.main }}
    """
    write(folder, {"main.tf": 'output "label" { value = "plain" }'})
    Terraform(folder, "tofu").apply(env={"TF_ENCRYPTION": settings})
    assert b"plain" not in (folder / "terraform.tfstate").read_bytes()
    return settings


@pytest.fixture(autouse=True)
def no_binary(monkeypatch):
    monkeypatch.setenv("PATH", NO_BINARY["PATH"])


def test_passphrases(tmp_path):
    encrypted(tmp_path, "pbkdf2", f'passphrase = "{PASSPHRASE}"\niterations = 200000')
    assert labels(tmp_path, passphrase=["an older one", PASSPHRASE]) == ["plain"]
    assert "no passphrase is known" in refusal(tmp_path)
    wrong = refusal(tmp_path, passphrase="canary-wrong", missing_state="empty")
    assert "passphrase is wrong" in wrong
    assert "canary" not in wrong

    envelope = json.loads((tmp_path / "terraform.tfstate").read_text())
    for name, meta in envelope["meta"].items():
        endless = json.loads(base64.b64decode(meta)) | {"iterations": 10**12}
        envelope["meta"][name] = base64.b64encode(json.dumps(endless).encode()).decode()
    write(tmp_path, {"terraform.tfstate": envelope})
    assert "the limit is 10,000,000" in refusal(tmp_path, passphrase=PASSPHRASE)


def test_an_alias_and_aad_from_the_environment_or_the_project(tmp_path, monkeypatch):
    arguments = 'encrypted_metadata_alias = "team"\nhash_function = "sha256"\nkey_length = 16\niterations = 200000'
    settings = encrypted(tmp_path, "pbkdf2", f'passphrase = "{PASSPHRASE}"\n{arguments}', "aad = [104, 105]")
    with monkeypatch.context() as patch:
        patch.setenv("TF_ENCRYPTION", settings)
        assert labels(tmp_path) == ["plain"]
    block = settings.replace(f'"{PASSPHRASE}"', "var.secret")
    write(tmp_path, {"encryption.tf": f"terraform {{\nencryption {{{block}}}\n}}"})
    monkeypatch.setenv("TF_VAR_secret", PASSPHRASE)
    assert labels(tmp_path) == ["plain"]


def test_aws_kms(tmp_path, monkeypatch, moto):
    monkeypatch.setenv("AWS_ENDPOINT_URL", moto)
    key = s3_client(moto, "kms").create_key()["KeyMetadata"]["KeyId"]
    settings = encrypted(tmp_path, "aws_kms", f'kms_key_id = "{key}"\nregion = "us-east-1"\nkey_spec = "AES_256"')
    monkeypatch.setenv("TF_ENCRYPTION", settings)
    assert labels(tmp_path) == ["plain"]


def test_a_key_that_only_opentofu_can_work_out(tmp_path, monkeypatch):
    settings = encrypted(tmp_path, "pbkdf2", 'passphrase = upper("correct horse battery staple")\niterations = 200000')
    monkeypatch.setenv("TF_ENCRYPTION", settings)
    assert "needs terraform or tofu" in refusal(tmp_path)
    assert labels(tmp_path, binary_path=str(Terraform(tmp_path, "tofu").binary)) == ["plain"]
