"""`login: auto`, against real servers."""

import base64
import hashlib
import json
import os
import signal
import sys
import time

import pytest

from support.front_door import Run
from support.keys import key_named
from support.logins import USER, files_with, machine, serve
from support.sshd import serve_sshd
from support.states import ec2, resource, write_state
from support.terraform import Terraform

KEY, HOST_KEY, HOP_KEY, HOP_HOST_KEY = map(key_named, ("key", "host", "hop", "hop's host"))

TUTORIAL = """
terraform {
  required_providers {
    cloudinit = { source = "registry.terraform.io/hashicorp/cloudinit" }
    tls       = { source = "registry.terraform.io/hashicorp/tls" }
  }
}
variable "user" {}
resource "tls_private_key" "key" {
  for_each  = { other = "ED25519", login = "RSA", host = "ED25519" }
  algorithm = each.value
}
data "cloudinit_config" "web" {
  part {
    content_type = "text/x-shellscript"
    content      = "#!/bin/sh"
  }
  part {
    content_type = "text/cloud-config"
    content = yamlencode({
      users    = [{ name = var.user, ssh_authorized_keys = [tls_private_key.key["login"].public_key_openssh] }]
      ssh_keys = { ed25519_private = tls_private_key.key["host"].private_key_openssh }
    })
  }
}
output "keys" {
  value     = tls_private_key.key
  sensitive = true
}
output "user_data" {
  value     = data.cloudinit_config.web.rendered
  sensitive = true
}
"""


@pytest.fixture(autouse=True)
def _nothing_of_the_developers(ansible, tmp_path):
    (tmp_path / "home").mkdir()
    ansible.env |= {
        "HOME": str(tmp_path / "home"),
        "ANSIBLE_SSH_COMMON_ARGS": "-F /dev/null",
        "ANSIBLE_SSH_ARGS": "-o ControlMaster=no -o BatchMode=yes",
        "ANSIBLE_HOST_KEY_CHECKING": "true",
    }


def where(ansible, *arguments, inventory="terraform.yml", **options):
    return ansible.run("ansible", "-i", inventory, "app", "-m", "raw", "-a", "pwd", *arguments, **options)


def test_an_ad_hoc_ping_with_the_keys_that_terraform_made(ansible, tmp_path):
    terraform = Terraform(tmp_path / "terraform", providers=["tls", "cloudinit"])
    (terraform.folder / "main.tf").write_text(TUTORIAL)
    terraform.init()
    terraform.apply("-var", f"user={USER}")
    outputs, state_file = terraform.outputs(), terraform.folder / "terraform.tfstate"
    state = json.loads(state_file.read_text())
    state["resources"].append(ec2("app", private_ip="127.0.0.1", user_data_base64=outputs["user_data"]))
    state_file.write_text(json.dumps(state))
    for name, key in outputs["keys"].items():
        ansible.write(f"server/{name}", key["private_key_openssh"]).chmod(0o600)
        ansible.write(f"server/{name}.pub", key["public_key_openssh"])
    config = ansible.configure("inventory/terraform.yml", project_path="../terraform", login="auto")
    with serve_sshd(tmp_path / "app", key=tmp_path / "server/login", host_key=tmp_path / "server/host") as app:
        variables = {"ansible_port": app.port, "ansible_python_interpreter": sys.executable}
        ansible.write("inventory/group_vars/all.yml", variables)
        run = ansible.run("ansible", "-i", config, "all", "-m", "ping", "-vvvvvv")
    assert '"ping": "pong"' in run.stdout
    assert 'tls_private_key.key["login"], which matches a key in the cloud-init of aws_instance.app' in run.output
    # The first lines of a private key hold its public half.
    secret = outputs["keys"]["login"]["private_key_openssh"].splitlines()[-5]
    assert secret not in run.output + ansible.inventory(config, "-vvvvvv").output
    assert set(files_with(secret, tmp_path)) == {state_file, tmp_path / "server/login"}


@pytest.mark.every_core
def test_through_a_bastion_with_other_keys_whether_it_is_listed_or_not(ansible, tmp_path):
    with (
        serve(tmp_path / "hop", HOP_KEY, HOP_HOST_KEY, address="127.0.0.2", config="MaxSessions 0") as hop,
        serve(tmp_path / "app", KEY, HOST_KEY, address="127.0.0.3") as app,
    ):
        gate = machine("gate", HOP_KEY, HOP_HOST_KEY, public_ip=hop.address, tags={"Role": "gate"})
        write_state(tmp_path, *gate, *machine("app", KEY, HOST_KEY, private_ip=app.address))
        ansible.write("host_vars/app.yml", {"ansible_port": app.port})
        for options in ({}, {"exclude_tags": {"Role": "gate"}}):
            ansible.configure(login="auto", bastion={"host": "gate", "port": hop.port}, **options)
            assert str(app.home) in where(ansible).stdout
    assert hop.log.read_text().count("Accepted publickey") == 2
    assert not files_with(KEY.body, tmp_path / ".ansible")


def test_another_host_key_is_refused_at_the_first_connection(ansible, tmp_path):
    write_state(tmp_path, *machine("app", KEY, HOST_KEY, private_ip="127.0.0.1"))
    with serve(tmp_path / "app", KEY, key_named("another host")) as app:
        ansible.write("group_vars/all.yml", {"ansible_port": app.port})
        for host_keys, checking in (("ssh_config", "true"), ("per_machine", "false")):
            ansible.configure(login="auto", host_keys=host_keys)
            run = where(ansible, check=False, env={"ANSIBLE_HOST_KEY_CHECKING": checking})
            assert "Host key verification failed" in run.output
    assert "Accepted" not in app.log.read_text()


def test_a_key_that_the_user_gives_wins(ansible, tmp_path):
    write_state(tmp_path, *machine("app", key_named("revoked"), HOST_KEY, private_ip="127.0.0.1"))
    ansible.configure(login="auto")
    with serve(tmp_path / "app", KEY, HOST_KEY) as app:
        ansible.write("host_vars/app.yml", {"ansible_port": app.port})
        assert str(app.home) in where(ansible, "--private-key", app.key).stdout
        ansible.write("group_vars/all.yml", {"ansible_ssh_private_key_file": str(app.key)})
        assert str(app.home) in where(ansible).stdout


def test_the_key_leaves_the_disk_when_ansible_is_killed(ansible, tmp_path):
    write_state(tmp_path, *machine("app", KEY, HOST_KEY, private_ip="127.0.0.1"))
    config = ansible.configure(login="auto")
    # The pause shows that the file stays for as long as Ansible runs.
    kill = "sleep 1.5; ls -l {{ ansible_private_key_file }} > mode; kill -KILL $(cat pid)"
    arguments = ["-i", config, "app", "-c", "local", "-m", "raw", "-a", kill]
    run = ansible.run(
        "/bin/sh", "-c", 'echo $$ > pid; exec "$@"', "sh", ansible.bin / "ansible", *arguments, check=False
    )
    assert (run.code, (tmp_path / "mode").read_text()[:10]) == (-signal.SIGKILL, "-rw-------")
    deadline = time.monotonic() + 20
    while list(tmp_path.rglob("v1-key-*")) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not files_with(KEY.body, tmp_path / ".ansible")


WINDOWS_KEY = key_named("rsa")
PASSWORDS = {"aws": "[1, 2]", "azure": "{{ 6 * 7 }} é\n"}
WINDOWS = (
    ec2("aws", key_name="rsa", password_data=WINDOWS_KEY.encrypt(PASSWORDS["aws"])),
    WINDOWS_KEY.key_pair("rsa"),
    WINDOWS_KEY.generator("rsa"),
    resource(
        "azurerm_windows_virtual_machine",
        "azure",
        id="/machines/azure",
        private_ip_address="192.0.2.2",
        admin_username="boss",
        admin_password=PASSWORDS["azure"],
        winrm_listener=[{"protocol": "Http"}],
    ),
)
SHOW_LOGIN = {
    "hosts": "aws:azure",
    "gather_facts": False,
    "tasks": [
        {
            "name": "login",
            "ansible.builtin.set_fact": {
                "login": ["{{ ansible_user }}", "{{ ansible_password | b64encode }}", "{{ ansible_port | default(0) }}"]
            },
        }
    ],
}


def assert_windows_logins(run):
    for host, user, port in (("aws", "Administrator", 0), ("azure", "boss", 5985)):
        found = run.result("login", host)["ansible_facts"]["login"]
        assert [found[0], base64.b64decode(found[1]).decode(), int(found[2])] == [user, PASSWORDS[host], port]


@pytest.mark.every_core
def test_windows_gets_its_password_as_text(ansible, tmp_path):
    write_state(tmp_path, *WINDOWS)
    ansible.configure(login="auto")
    assert_windows_logins(ansible.playbook([SHOW_LOGIN], inventory="terraform.yml"))


@pytest.mark.every_core
def test_listed_in_one_process_and_used_in_another_under_ansible_runner(ansible, tmp_path):
    with serve(tmp_path / "app", KEY, HOST_KEY) as app:
        write_state(tmp_path / "state", *machine("app", KEY, HOST_KEY, private_ip=app.address), *WINDOWS)
        ansible.env["STATE"] = str(tmp_path / "state/terraform.tfstate")
        options = {
            "login": "auto",
            "state_file": "{{ lookup('env', 'STATE') }}",
            "machine_types": {"azurerm_windows_virtual_machine": {"id": "admin_username"}},
        }
        config = ansible.configure("it's {a} sync/project/inventory/terraform.yml", **options)
        listing = ansible.inventory(config, "--export").stdout
        assert not [secret for secret in (KEY.body, HOST_KEY.body, "6 * 7", "[1, 2]") if secret in listing]

        # AWX hands the listing to a job as a script, and each job has its own copy of the project.
        config.parents[2].rename(tmp_path / "job")
        stored = ansible.write("listing.json", listing)
        script = ansible.write("job/inventory/hosts", f"#!/bin/sh\ncat {stored}\n")
        script.chmod(0o755)
        ansible.write("job/project/host_vars/app.yml", {"ansible_port": app.port})
        visit = {"hosts": "app", "gather_facts": False, "tasks": [{"ansible.builtin.raw": "touch visited"}]}
        ansible.write("job/project/site.yml", [visit, SHOW_LOGIN])
        path = {"PATH": f"{ansible.bin}:{os.environ['PATH']}"}
        runner = [sys.executable, "-m", "ansible_runner", "run", "job", "-p", "site.yml", "--inventory", script, "-j"]
        events = [json.loads(line) for line in ansible.run(*runner, env=path).stdout.splitlines() if line[:1] == "{"]
    assert (app.home / "visited").exists()
    ends = [event["event_data"] for event in events if event["event"] == "runner_on_ok"]
    assert_windows_logins(Run(0, "", "", [end | {"result": end["res"]} for end in ends]))
    assert not files_with(KEY.body, tmp_path / "job") + files_with(KEY.body, tmp_path / ".ansible")


def test_a_listing_in_format_1_works_until_its_key_leaves_the_state(ansible, tmp_path):
    config = ansible.configure(login="auto")
    name = f"v1-key-{hashlib.sha256(KEY.public.encode()).hexdigest()[:32]}"
    template = f"{{{{ lookup('handoff.terraform._login', '{config}', '{name}') | string }}}}"
    with serve(tmp_path / "app", KEY, HOST_KEY) as app:
        variables = app.variables | {"ansible_ssh_private_key_file": template}
        stored = ansible.write("stored.yml", {"all": {"hosts": {"app": variables}}})
        # ssh does not read this form of the key, so it has to be converted.
        write_state(tmp_path, resource("local_sensitive_file", "key", content=KEY.pem))
        assert str(app.home) in where(ansible, inventory=stored).stdout
        write_state(tmp_path, HOP_KEY.generator())
        assert "no longer has this host's key" in where(ansible, inventory=stored, check=False).output
