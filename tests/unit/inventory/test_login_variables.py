"""The variables that `login: auto` gives a host, and the places where it finds a private key."""

import json

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.login_secrets import kept_secret, reveal
from ansible_collections.handoff.terraform.plugins.plugin_utils._machines.login.keys import public_half
from support.inventory import list_inventory
from support.keys import key_named
from support.states import ec2, resource, write_state

KEY, OTHER, RSA = map(key_named, ("key", "other", "rsa"))
WEB = (ec2("web", key_name="main"), KEY.key_pair())


@pytest.fixture(autouse=True)
def _empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


def revealed(template):
    return reveal(kept_secret(template.split("'")[-2]))


def connection(host):
    return {name: value for name, value in host.items() if name.startswith("ansible_") and name != "ansible_host"}


def login_notes(run):
    return [note for note in run.built[0].notes if note.startswith("login:")]


def test_it_is_off_by_default(listed):
    assert connection(listed(*WEB, KEY.generator()).hosts["web"]) == {}


@pytest.mark.parametrize(
    "holder",
    [
        KEY.generator(),
        resource("local_sensitive_file", "it", filename="gone.pem", content=KEY.pem.replace("\n", "\r\n")),
        resource("aws_secretsmanager_secret_version", "it", mode="data", secret_string=KEY.openssh),
        resource("azapi_resource_action", "it", output=json.dumps({"privateKey": KEY.pem})),
    ],
    ids=lambda holder: holder["type"],
)
def test_a_key_in_the_state_is_matched_by_its_public_half_and_stays_out_of_the_inventory(listed, holder):
    run = listed(*WEB, OTHER.generator("web"), holder, login="auto")
    key = revealed(run.hosts["web"]["ansible_private_key_file"])
    assert (public_half(key), "BEGIN OPENSSH" in key) == (KEY.public, True)
    assert "PRIVATE KEY" not in f"{run.hosts}{run.output}{run.built[0].origins}"


@pytest.mark.parametrize(
    ("path", "has_public_half"),
    [
        ("home/.ssh/id_ed25519", True),
        ("terraform/deploy", True),
        ("keys/deploy", True),
        ("terraform/ssh/a b.pem", False),
    ],
)
def test_a_key_that_is_a_file(tmp_path, path, has_public_half):
    write_state(tmp_path / "terraform", *WEB)
    OTHER.save(tmp_path / "terraform/main.pem")
    file = KEY.save(tmp_path / path)
    if not has_public_half:
        file.with_name(f"{file.name}.pub").unlink()
    run = list_inventory(tmp_path, project_path="terraform", login="auto")
    assert run.hosts["web"]["ansible_private_key_file"] == str(file)


def test_a_key_that_a_provider_saved(listed, tmp_path):
    file = KEY.save(tmp_path / "out/generated")
    pair = resource("alicloud_ecs_key_pair", "it", id="k", key_file="out/generated")
    run = listed(resource("alicloud_instance", "web", key_name="k", public_ip="192.0.2.1"), pair, login="auto")
    assert connection(run.hosts["web"]) == {"ansible_user": "root", "ansible_private_key_file": str(file)}


def test_what_the_state_does_not_tell_is_left_unset_with_a_reason(listed):
    run = listed(*WEB, OTHER.generator(), login="auto")
    assert connection(run.hosts["web"]) == {}
    assert login_notes(run) == [
        "login: the user is left unset, since the state does not tell it",
        "login: the key is left unset, since neither the state nor a known file has the private half of a key in "
        "aws_key_pair.main",
    ]


def test_a_declared_variable_wins(listed):
    variables = {"ansible_host": "192.0.2.1", "ansible_private_key_file": "mine"}
    run = listed(*WEB, KEY.generator(), resource("ansible_host", "web", name="web", variables=variables), login="auto")
    assert run.hosts["web"]["ansible_private_key_file"] == "mine"


WINRM = {"ansible_user": "Administrator", "ansible_connection": "winrm", "ansible_winrm_transport": "ntlm"}


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("", WINRM),
        ("Add-WindowsCapability -Name OpenSSH.Server", {"ansible_user": "Administrator", "ansible_shell_type": "cmd"}),
    ],
)
def test_the_connection_to_windows(listed, script, expected):
    run = listed(ec2("web", user_data=f"<powershell>{script}</powershell>"), login="auto")
    assert connection(run.hosts["web"]) == expected
    assert "set get_password_data" in login_notes(run)[-1]


def test_password_data_opens_with_a_key_file_and_not_with_another_key(listed, tmp_path):
    RSA.save(tmp_path / "windows.pem")
    data = {"good": RSA.encrypt("S3cret!"), "bad": key_named("rsa, another").encrypt("S3cret!")}
    machines = [ec2(name, key_name="main", password_data=data[name]) for name in data]
    passwords = listed(*machines, RSA.key_pair(), login="auto").values("ansible_password")
    assert revealed(passwords["good"]) == "S3cret!"
    with pytest.raises(HandoffError, match="does not open the machine's password_data"):
        revealed(passwords["bad"])


def test_namesakes_in_two_states_keep_their_own_passwords(tmp_path):
    for name, address in (("a", "192.0.2.1"), ("b", "192.0.2.2")):
        machine = resource(
            "proxmox_vm_qemu", "it", id="100", name=name, ssh_host=address, qemu_os="win11", cipassword=f"for {name}"
        )
        write_state(tmp_path / name, machine)  # Both have one lineage, as a state and its copy do.
    passwords = list_inventory(tmp_path, project_path=["a", "b"], login="auto").values("ansible_password")
    assert {name: revealed(template) for name, template in passwords.items()} == {"a": "for a", "b": "for b"}


def test_a_snippet_is_read_from_the_state_or_from_its_file(listed, tmp_path):
    machine = resource("proxmox_virtual_environment_vm", "web", initialization=[{"user_data_file_id": "local:a"}])
    snippet = resource("proxmox_virtual_environment_file", "it", id="local:a", source_file=[{"path": "./a.yml"}])
    assert "whose file is not here" in listed(machine, snippet, login="auto").output
    (tmp_path / "a.yml").write_text("#cloud-config\r\nuser: disk\r\n", encoding="utf-8-sig")
    assert listed(machine, snippet, login="auto").hosts["web"]["ansible_user"] == "disk"
    written = resource("local_file", "it", filename="a.yml", content="#cloud-config\nuser: state")
    assert listed(machine, snippet, written, login="auto").hosts["web"]["ansible_user"] == "state"
