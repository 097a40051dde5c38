"""Settings that decide which cloud is asked, and by whom. No request is made."""

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.arguments import Arguments
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.backends.azure_login import AzureLogin
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.backends.azurerm import AzureBackend
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.backends.base import NeedsBinary, Settings
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.backends.gcs import GcsBackend

AZURE = {"storage_account_name": "a", "container_name": "c", "key": "k", "use_azuread_auth": True}


@pytest.mark.parametrize(
    ("environments", "suffix"),
    [
        ("public global canary Public", "core.windows.net"),
        ("usgovernment usgovernmentl4 usgovernmentl5 dod", "core.usgovcloudapi.net"),
        ("china", "core.chinacloudapi.cn"),
    ],
)
def test_the_environments_of_azure(tmp_path, environments, suffix):
    logins = [AzureLogin(Arguments({"environment": name}, tmp_path), 1, signs_in=True) for name in environments.split()]
    assert {login.cloud().storage_suffix for login in logins} == {suffix}


def test_the_service_connection_of_azure_pipelines_is_left_to_terraform_if_it_signs_in(tmp_path, monkeypatch):
    monkeypatch.setenv("AZURESUBSCRIPTION_SERVICE_CONNECTION_ID", "connection")
    assert AzureBackend(Settings("azurerm", AZURE, tmp_path), 1).origin("default") == "azurerm://a/c/k"
    with pytest.raises(NeedsBinary):
        AzureBackend(Settings("azurerm", AZURE | {"use_oidc": True}, tmp_path), 1)


def test_another_universe_of_google_is_left_to_terraform(tmp_path, monkeypatch):
    settings = Settings("gcs", {"bucket": "b"}, tmp_path)
    monkeypatch.setenv("GOOGLE_BACKEND_UNIVERSE_DOMAIN", "googleapis.com")
    assert GcsBackend(settings, 1).origin("default") == "gs://b/default.tfstate"
    monkeypatch.setenv("GOOGLE_BACKEND_UNIVERSE_DOMAIN", "example.test")
    with pytest.raises(NeedsBinary):
        GcsBackend(settings, 1)
