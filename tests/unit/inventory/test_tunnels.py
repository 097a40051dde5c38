import shlex
import subprocess

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from support.inventory import list_inventory
from support.sshd import write_program
from support.states import ec2, resource, write_state

APP = ec2("app", availability_zone="eu-west-1a")
LINK = "projects/shop/zones/europe-west1-b/instances/app"
SSM = "aws ssm start-session --target i-app --document-name AWS-StartSSHSession --parameters portNumber=2222 --region"


def gce(**attributes):
    nics = [{"network_ip": "192.0.2.1"}]
    return resource(
        "google_compute_instance", "app", **{"id": LINK, "name": "app", **attributes}, network_interface=nics
    )


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """Stand-ins that print their name and arguments. No real program of a vendor is on the PATH."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("aws", "session-manager-plugin", "gcloud"):
        write_program(folder / name, f'printf "%s\\n" {name} "$@"')
    monkeypatch.setenv("PATH", str(folder))
    return folder


def command(run, host="app"):
    """Return the words that the vendor's program gets, after the splitting of Ansible, ssh's tokens and a shell."""
    option = shlex.split(run.hosts[host]["ansible_ssh_common_args"])[1].removeprefix("ProxyCommand=")
    line = "%".join(part.replace("%p", "2222") for part in option.split("%%"))
    return subprocess.run(["/bin/sh", "-c", line], capture_output=True, text=True, check=True).stdout.splitlines()


@pytest.mark.parametrize(
    ("machine", "tunnel", "expected"),
    [
        (APP, "ssm", f"{SSM} eu-west-1"),
        (ec2("app", availability_zone="us-west-2-lax-1a"), "ssm", f"{SSM} us-west-2"),
        (ec2("app", arn="arn:aws-us-gov:ec2:us-gov-east-1:1:instance/i-app"), "ssm", f"{SSM} us-gov-east-1"),
        (APP, {"type": "ssm", "profile": "prod"}, f"{SSM} eu-west-1 --profile prod"),
        (
            resource("aws_spot_instance_request", "app", id="sir-1", spot_instance_id="i-app", region="sa-east-1"),
            "instance_connect",
            "aws ec2-instance-connect open-tunnel --instance-id i-app --remote-port 2222 --region sa-east-1",
        ),
        (
            gce(),
            "iap",
            "gcloud compute start-iap-tunnel app 2222 --listen-on-stdin --project=shop --zone=europe-west1-b --quiet"
            " --verbosity=warning",
        ),
    ],
)
def test_the_command_has_the_facts_from_the_state(listed, machine, tunnel, expected):
    run = listed(machine, tunnel=tunnel)
    assert (command(run), run.warnings) == (expected.split(), [])


def test_text_from_the_state_stays_one_argument(listed):
    text = "a b'c\"; echo $HOME `x` %h {zone} {{ 1 }}"
    assert f"--project={text}" in command(listed(gce(project=text), tunnel="iap"))


@pytest.mark.parametrize("text", ["--debug", "file:///etc/hostname", "i-1\nx"])
def test_an_id_that_the_program_would_misread_is_refused(listed, text):
    with pytest.raises(HandoffError, match="which no cloud gives a machine"):
        listed(ec2("app", id=text, region="eu-west-1"), tunnel="ssm")


def test_a_missing_program_is_an_error_even_before_there_are_machines(listed, programs):
    (programs / "session-manager-plugin").unlink()
    with pytest.raises(HandoffError, match="Install the Session Manager plugin"):
        listed(tunnel="ssm")


def test_a_profile_is_only_for_aws(listed):
    with pytest.raises(HandoffError, match="which iap cannot use"):
        listed(gce(), tunnel={"type": "iap", "profile": "prod"})


def test_machines_with_one_private_address_share_no_connection(tmp_path):
    for name in "ab":
        write_state(tmp_path / name, ec2(name, region="eu-west-1"))
    run = list_inventory(tmp_path, project_path=["a", "b"], tunnel="ssm")
    assert (len(set(run.values("ansible_control_path").values())), run.warnings) == (2, [])


def test_the_bastion_serves_the_hosts_that_the_tunnel_does_not(listed):
    web = ec2("web", public_ip="192.0.2.7", region="eu-west-1")
    run = listed(APP, web, resource("vultr_instance", "far", internal_ip="192.0.2.9"), tunnel="ssm", bastion="app")
    assert run.values("tf_tunnel") == {"app": "ssm", "web": None, "far": None}
    assert (run.hosts["far"]["tf_bastion"]["host"], run.warnings) == ("app", [])


@pytest.mark.parametrize(
    ("machine", "options", "warning"),
    [
        (ec2("app", public_ip="192.0.2.7"), {}, "set `connect_via: private_ip`"),
        (gce(), {}, "ssm is for EC2 instances"),
        (ec2("app"), {}, "app (the state lacks its region)"),
        (APP, {"bastion": "192.0.2.8"}, "No host takes the bastion"),
    ],
)
def test_a_route_that_is_not_taken_draws_a_warning(listed, machine, options, warning):
    assert warning in listed(machine, tunnel="ssm", **options).warnings[0]
