"""The one judgement of what is a secret, and masking."""

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common import secrets

CREDENTIALS = """
    admin_pass admin_pass0 adminPass adminpass apikey APIKey api-key db_pwd DB_PW secret_value clientSecret
    PASSWORD password_data password_hash root_password k3s_token tailscale_authkey ssh_private_key privkey credentials
    conn_str connection_string sse_customer_key client_key http_auth license_key wifi_psk vault_secret_id access_key
    redispass requirepass userpass ldap_bindpw mysqlpwd aes_key tls_key passkey redis_auth erlang_cookie keytab
"""
ORDINARY = """
    Name key key_name ssh_keys public_key kms_key_id secret_arn SecretName token_ttl password_file use_token secretary
    tokenizer compass bypass passthrough pci_pass_through http_tokens author auth monkey power_state secrets-manager
    multipass overpass tls_key_file session_key_id
"""
CARRIERS = """
    user_data user-data UserData user_data_base64 custom_data metadata_startup_script kube_config cloud-init ignition
"""


def test_names():
    assert [name for name in CREDENTIALS.split() if not secrets.names_a_secret(name)] == []
    assert [name for name in ORDINARY.split() if secrets.may_hold_secret(name)] == []
    assert {(secrets.names_a_secret(name), secrets.may_hold_secret(name)) for name in CARRIERS.split()} == {
        (False, True)
    }


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("password", "hunter2", True),
        ("password", 1234, True),
        ("secret", [{"value": "x"}], True),
        ("get_password_data", True, False),
        ("HasSecrets", "many", False),
        ("Secret", "False", False),
        ("db", "postgres://app:hunter2@db.example/app", True),
        ("db", "postgres://app@db.example:5432/app", False),
        ("note", "Server=db;Password=hunter2", True),
        ("note", '{"token": "hunter2"}', True),
        ("note", "ghp_" + "a" * 36, True),
        ("note", "-----BEGIN OPENSSH PRIVATE KEY-----\nAAAAAAAAAAAA", True),
        ("note", "LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQo", True),
        ("note", "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t", False),
        ("join", "k3s agent --token hunter2", True),
        ("join", "k3s agent --token $TOKEN --token-file /etc/token", False),
        ("note", "root password: hunter2", True),
        ("header", "Bearer " + "a" * 20, True),
        ("Name", "token-service", False),
        ("owner", "arn:aws:secretsmanager:eu-west-1:1:secret:db-AbCdEf", False),
    ],
)
def test_a_name_with_its_value(name, value, expected):
    assert secrets.is_secret(name, value) is expected


def test_masking():
    known = secrets.strings_in({"a": ["open sesame", "", 7], "b": {"c": 'x"y\\z', "d": "ab", "e": "open sesame 2"}})
    text = 'open sesame 2, open\nsesame, "x\\"y\\\\z", about'
    assert secrets.mask(text, known) == '***, ***\n***, "***", about'
    assert secrets.mask("nothing", ["", "other"]) == "nothing"
    assert secrets.mask("a hunter2", ["hunter2"], r"\1") == r"a \1"
