"""`tunnel`, to real servers. A stand-in for the vendors' programs relays to the server that its arguments name."""

import json
import os
import shlex
import sys

import boto3
import pytest

from support.command import on_core
from support.programs import free_port
from support.sshd import serve_sshd, write_program
from support.states import ec2, resource, state_of, write_state

RELAY = """
import json, os, re, select, socket, sys
from pathlib import Path

folder, words = Path(__file__).parent, sys.argv[1:]
with (folder / "calls").open("a") as calls:
    print(json.dumps([os.environ.get("AWS_CONFIG_FILE"), *words]), file=calls)
(address,) = (address for name, address in json.loads((folder / "servers").read_text()).items() if name in words)
(port,) = (int(match[2]) for word in words if (match := re.fullmatch(r"(portNumber=)?(\\d+)", word)))
server = socket.create_connection((address, port))
ends = {0: server.fileno(), server.fileno(): 1}
while data := os.read(ready := select.select(list(ends), [], [])[0][0], 65536):
    os.write(ends[ready], data)
"""
UNUSED = "127.0.0.9"
"""The private address of every machine. Nothing listens there, so only a tunnel can lead to a server."""


@pytest.fixture
def visit(ansible):
    """Return what `pwd` prints on each host, and the arguments of each call of a vendor's program."""
    folder = ansible.write("bin/relay.py", RELAY).parent
    for name in ("aws", "session-manager-plugin", "gcloud"):
        write_program(folder / name, f'exec "{sys.executable}" -S "{folder}/relay.py" "$@"')
    ansible.env |= {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}", "ANSIBLE_SSH_COMMON_ARGS": "-F /dev/null"}

    def run(servers, **options):
        ansible.write("bin/servers", json.dumps({name: server.address for name, server in servers.items()}))
        ansible.write("inventory/group_vars/all.yml", next(iter(servers.values())).login)
        config = ansible.configure("inventory/terraform.yml", host_keys="per_machine", **options)
        play = {"hosts": "all", "gather_facts": False, "tasks": [{"raw": "pwd"}]}
        results = ansible.playbook([play], inventory=config).results
        calls = sorted(map(json.loads, (folder / "calls").read_text().splitlines()))
        return {line["host"]: line["result"]["stdout_lines"][-1] for line in results}, calls

    return run


@pytest.mark.every_core
def test_ssm_tells_apart_machines_with_one_address_and_uses_the_backends_profile(ansible, visit, moto, tmp_path):
    bucket, port = f"tunnel-{free_port()}", free_port()
    store = boto3.client("s3", "us-east-1", endpoint_url=moto)
    store.create_bucket(Bucket=bucket)
    state = state_of(*(ec2(name, private_ip=UNUSED, availability_zone="eu-west-1a") for name in "ab"))
    store.put_object(Bucket=bucket, Key="state", Body=json.dumps(state))
    profiles = ansible.write("my profiles", "[profile prod]\naws_access_key_id = testing\naws_secret_access_key = x\n")
    backend = {"bucket": bucket, "key": "state", "region": "us-east-1", "endpoint": moto, "use_path_style": True}
    backend |= {"profile": "prod", "shared_config_files": [str(profiles)]}
    with (
        serve_sshd(tmp_path / "a", address="127.0.0.2", port=port) as a,
        serve_sshd(tmp_path / "b", address="127.0.0.3", port=port, key=a.key) as b,
    ):
        homes, calls = visit({"i-a": a, "i-b": b}, backend_type="s3", backend_config=backend, tunnel="ssm")
    assert homes == {"a": str(a.home), "b": str(b.home)}
    rest = f"--document-name AWS-StartSSHSession --parameters portNumber={port} --region eu-west-1 --profile prod"
    assert calls == [[str(profiles), *shlex.split(f"ssm start-session --target i-{name} {rest}")] for name in "ab"]


def test_iap_leads_to_a_bastion_and_text_from_the_state_stays_text(ansible, visit, tmp_path):
    project, port = "a b'c; touch ran $(touch ran) %h {{ 1 }}", free_port()
    nics = [{"network_ip": UNUSED}]
    write_state(
        tmp_path / "terraform",
        resource(
            "google_compute_instance", "x", id="1", name="gate", zone="z", project=project, network_interface=nics
        ),
        ec2("app", private_ip="127.0.0.3"),
    )
    with (
        serve_sshd(tmp_path / "gate", address="127.0.0.2", port=port, config="LogLevel DEBUG") as gate,
        serve_sshd(tmp_path / "app", address="127.0.0.3", port=port, key=gate.key) as app,
    ):
        homes, calls = visit({"gate": gate}, project_path="../terraform", tunnel="iap", bastion="gate")
        login = ansible.run(*on_core(ansible, "ssh", "app", "-i", "inventory", "--", "pwd"))
    assert homes == {"gate": str(gate.home), "app": str(app.home)}
    assert login.stdout == f"{app.home}\n"
    assert f"target {app.address} port {port}" in gate.log.read_text()
    assert [f"--project={project}" in call for call in calls] == [True, True]
    assert not (tmp_path / "ran").exists()
