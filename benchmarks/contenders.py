# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One job, written for each tool that can do it. Each method returns a function that runs the whole command."""

import json
import os
import subprocess
from functools import partial
from pathlib import Path
from typing import NamedTuple

from support.front_door import Ansible
from support.programs import require
from support.sshd import inventory_of
from support.steps import step
from support.terraform import Terraform

FORKS = 10
RAW = {"ansible.builtin.raw": "true"}
DEBUG = {"ansible.builtin.debug": {}}
WITH_FLOOR = os.pathsep.join([os.environ["ANSIBLE_COLLECTIONS_PATH"], str(Path(__file__).with_name("floor"))])
"""Where Ansible finds our collection, and `bench.floor` too."""


class Job(NamedTuple):
    """Copies, by source and destination, and then commands. The source of a folder ends with a slash."""

    copies: dict
    commands: tuple = ()


class Contenders:
    """The tools, set up to work in `folder` on these machines. Every one of them checks the host key."""

    def __init__(self, folder, machines):
        self.folder, self.machines = folder, machines
        self.ansible = Ansible("default", folder)
        self.ansible.env["ANSIBLE_COLLECTIONS_PATH"] = WITH_FLOOR
        self.known_hosts = folder / "known_hosts"
        self.known_hosts.write_text("".join(f"[{one.address}]:{one.port} {_host_key(one)}" for one in machines))
        self.variables = {"ansible_ssh_common_args": f"-F /dev/null -o UserKnownHostsFile={self.known_hosts}"}
        self._written = 0

    def ours(self, job, **variables):
        copies = [step("file", source=source, destination=destination) for source, destination in job.copies.items()]
        return self.tasks([*copies, *(step("remote_exec", inline=command) for command in job.commands)], **variables)

    def tasks(self, tasks, **variables):
        hosts = inventory_of(**{f"web{number}": machine for number, machine in enumerate(self.machines)})
        play = {"hosts": "all", "gather_facts": False, "vars": self.variables | variables, "tasks": tasks}
        inventory, playbook = (self.ansible.write(self._new_name(".yml"), data) for data in (hosts, [play]))
        return partial(self.ansible.run, "ansible-playbook", "--forks", FORKS, "-i", inventory, playbook)

    def terraform(self, job):
        terraform = Terraform(self._new_name(""))
        copies = [{"file": {"source": f"../{source}", "destination": path}} for source, path in job.copies.items()]
        steps = [*copies, *({"remote-exec": {"inline": [command]}} for command in job.commands)]
        resources = {
            f"web{number}": {"connection": _connection(machine), "provisioner": steps}
            for number, machine in enumerate(self.machines)
        }
        (terraform.folder / "main.tf.json").write_text(json.dumps({"resource": {"terraform_data": resources}}))

        def run():
            (terraform.folder / "terraform.tfstate").unlink(missing_ok=True)
            terraform.apply(f"-parallelism={FORKS}")

        return run

    def pyinfra(self, job):
        hosts = [(f"web{number}", self._pyinfra_host(machine)) for number, machine in enumerate(self.machines)]
        lines = ["from pyinfra.operations import files, server"]
        for source, destination in job.copies.items():
            lines.append(f"files.{'sync' if source.endswith('/') else 'put'}({source.rstrip('/')!r}, {destination!r})")
        lines += [f"server.shell({command!r})" for command in job.commands]
        inventory, deploy = self._new_name(".py"), self._new_name(".py")
        inventory.write_text(f"hosts = {hosts!r}")
        deploy.write_text("\n".join(lines))
        program = require("pyinfra", "run `make bench`")
        return self._command(program, "--yes", "--parallel", str(FORKS), inventory, deploy)

    def scp(self, job, *flags):
        """Return the command for a job of one copy to one machine."""
        (machine,), ((source, destination),) = self.machines, job.copies.items()
        login = ["-F", "/dev/null", "-o", f"UserKnownHostsFile={self.known_hosts}", "-i", machine.key]
        goal = f"{machine.user}@{machine.address}:{destination}"
        content = f"{source}." if source.endswith("/") else source
        return self._command(require("scp"), "-r", *flags, *login, "-P", str(machine.port), content, goal)

    def _pyinfra_host(self, machine):
        return {
            "ssh_hostname": machine.address,
            "ssh_port": machine.port,
            "ssh_user": machine.user,
            "ssh_key": str(machine.key),
            "ssh_config_file": "/dev/null",
            "ssh_known_hosts_file": str(self.known_hosts),
            "ssh_allow_agent": False,
            "ssh_look_for_keys": False,
        }

    def _command(self, *words):
        def run():
            process = subprocess.run(words, cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
            assert process.returncode == 0, process.stdout + process.stderr

        return run

    def _new_name(self, suffix):
        self._written += 1
        return self.folder / f"job{self._written}{suffix}"


def _host_key(machine):
    return machine.host_key.with_suffix(".pub").read_text()


def _connection(machine):
    return {
        "host": machine.address,
        "port": machine.port,
        "user": machine.user,
        "private_key": machine.key.read_text(),
        "host_key": _host_key(machine),
        "agent": False,
        "script_path": f"{machine.tmp}/%RAND%.sh",
    }
