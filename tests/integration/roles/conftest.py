"""Machines to run the roles on, and a loopback server for their installers."""

import functools
import http.server
import json
import re
import ssl
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.certificates import make_certificate
from support.environment import TOOLS
from support.front_door import Ansible, Run
from support.programs import CONDA, missing, require
from support.sandbox import private_network, serve_sandbox
from support.terraform import Terraform

STAND_INS = Path(__file__).with_name("stand_ins")


@dataclass
class Downloads:
    """The stand-ins over HTTPS, under a certificate that a machine does not know until `trust`."""

    url: str
    certificate: str

    def trust(self, machine):
        machine.write("/etc/ssl/certs/ca-certificates.crt", self.certificate)


@pytest.fixture(scope="module")
def network():
    with private_network():
        yield


@pytest.fixture(scope="module")
def downloads(network, tmp_path_factory):
    certificate, key = make_certificate(tmp_path_factory.mktemp("tls"))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=STAND_INS)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
        yield Downloads(f"https://127.0.0.1:{server.server_port}", certificate.read_text())
        server.shutdown()


@pytest.fixture
def new_machine(network, tmp_path_factory):
    """Starts a machine. The stand-ins wait in /opt/stand_ins until an installer or the test puts them on the PATH."""
    with ExitStack() as machines:

        def start(*stand_ins):
            machine = machines.enter_context(serve_sandbox(tmp_path_factory.mktemp("machine")))
            machine.install(*STAND_INS.iterdir(), folder="/opt/stand_ins")
            machine.install(*(STAND_INS / name for name in ("record", *stand_ins)))
            machine.write("/var/log/calls", "", 0o666)
            return machine

        yield start


@pytest.fixture
def calls():
    """Takes the command lines that a machine's stand-ins have recorded since it was last asked."""

    def take(machine):
        lines = (machine / "/var/log/calls").read_text().splitlines()
        machine.write("/var/log/calls", "", 0o666)
        return [" ".join(line.split()) for line in lines]

    return take


@pytest.fixture
def windows():
    """Puts PowerShell on a machine, and gives the variables that make Ansible take it for Windows."""

    def convert(machine):
        for name in ("powershell", "PowerShell"):
            machine.write(f"/usr/local/bin/{name}", f'#!/bin/sh\nexec "{require("pwsh")}" "$@"\n', 0o755)
        return {"ansible_shell_type": "powershell", "ansible_user": "root"}

    return convert


def prefixed(role, arguments):
    return {f"{role}_{name}": value for name, value in arguments.items()}


def summarize(run):
    """Add to a run the names of the tasks that changed something, and the text of its failures."""
    run.changed = [line["task"] for line in run.results if line["result"].get("changed")]
    run.errors = " ".join(str(line["result"]) for line in run.results if line["status"] == "failed")
    return run


@pytest.fixture
def run_role(request, tmp_path):
    """Runs a role on a machine, at full verbosity and with diffs. `arguments` lack the role's prefix.

    A test may give each of its runs another `core`. A second run that changes nothing then also shows that the two
    versions of Ansible write the same files.
    """

    def run(role, machine, arguments, *options, core="default", variables=None, others=None, check=True):
        ansible = Ansible(request.config.option.core or core, tmp_path)
        hosts = {"node": machine.variables | (variables or {}), **(others or {})}
        inventory = ansible.write("hosts.yml", {"all": {"hosts": hosts}})
        call = {"role": f"handoff.terraform.{role}", **prefixed(role, arguments)}
        play = {"hosts": "node", "gather_facts": False, "roles": [call]}
        result = summarize(ansible.playbook([play], "-vvvv", "--diff", *options, inventory=inventory, check=False))
        assert (result.code == 0) == check, result.errors or result.stderr or result.stdout[-3000:]
        return result

    return run


@pytest.fixture
def run_cases(ansible):
    """Runs a role for several cases in one play. `cases` gives a machine and arguments for each name.

    Returns a run for each name, whose `code` says whether that host failed. `tasks_from` runs one file of the role.
    """

    def run(role, cases, tasks_from="main"):
        hosts = {name: machine.variables | prefixed(role, arguments) for name, (machine, arguments) in cases.items()}
        inventory = ansible.write("hosts.yml", {"all": {"hosts": hosts}})
        call = {"ansible.builtin.import_role": {"name": f"handoff.terraform.{role}", "tasks_from": tasks_from}}
        # The role's main.yml says whether to become root; its other files rely on that.
        play = {"hosts": "all", "gather_facts": False, "become": tasks_from != "main", "tasks": [call]}
        whole = ansible.playbook([play], "--forks", 1, inventory=inventory, check=False)
        recap = dict(re.findall(r"(?m)^(\S+) +: ok=.* unreachable=0 +failed=(\d+)", whole.stdout))
        assert recap.keys() == cases.keys(), whole.output
        return {
            name: summarize(Run(int(recap[name]), "", "", [line for line in whole.results if line["host"] == name]))
            for name in cases
        }

    return run


@pytest.fixture
def run_provisioner(tmp_path, downloads):
    """Runs a provisioner with Terraform 0.13. Its installer's address is fixed, so `curl` fetches ours instead."""
    binary = TOOLS / "terraform-0.13/bin/terraform"
    if not binary.exists():
        missing("Terraform 0.13", CONDA)

    def run(name, machine, arguments):
        downloads.trust(machine)
        fetch = f"/usr/bin/curl -fsS {downloads.url}/install-{name}.sh"
        machine.write("/usr/local/bin/curl", f'#!/bin/sh\n[ "$1" != -LO ] || exec > install.sh\n{fetch}\n', 0o755)
        connection = {"host": machine.address, "user": "deploy", "private_key": machine.key.read_text(), "agent": False}
        resource = {"connection": connection, "provisioner": [{name: arguments}]}
        terraform = Terraform(tmp_path / "terraform", binary, providers=["null"])
        (terraform.folder / "main.tf.json").write_text(json.dumps({"resource": {"null_resource": {"node": resource}}}))
        terraform.init()
        terraform.apply()

    return run
