"""An ordinary repository whose machines are `terraform_data`, and which keeps a journal of all that is done to them.

Terraform's provisioners and the roles call one script, `note`. It writes a line such as `drain web-1 v1`, and can be
told to fail at a line, or to wait there while the test ends the run.
"""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.ledger import Ledger
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.identity import without_blanks
from support.front_door import Ansible
from support.sshd import write_program
from support.terraform import Terraform

NOTE = """cd "${0%/*}"
if grep -qxF "$*" fail_at; then echo "FAILED $*" >> journal; exit 1; fi
if grep -qxF "$*" wait_at; then : > reached; while [ -s wait_at ]; do sleep 0.05; done; exit 1; fi
echo "$*" >> journal"""

MACHINE_TYPES = {
    "terraform_data": {"name": "input.name", "private_ip": "input.ip", "tags": "input.tags", "skip_if": "input.part"}
}


def machine(name, repeat="", *, label=None, image="var.image", ip='"127.0.0.1"', replace_on=None, more=""):
    """The HCL of a machine resource, which a new `image` replaces and a new `var.size` changes in place."""
    key = "count.index" if repeat.startswith("count") else "each.key"
    label = label or (f"{name}-${{{key}}}" if repeat else name)
    return f"""
resource "terraform_data" "{name}" {{
  {repeat}
  triggers_replace = {replace_on or image}
  input = {{ name = "{label}", ip = {ip}, tags = {{ image = {image}, size = var.size }} }}
  provisioner "local-exec" {{ command = "$NOTE create ${{self.input.name}} ${{self.input.tags.image}}" }}
  provisioner "local-exec" {{
    when    = destroy
    command = "$NOTE destroy ${{self.input.name}} ${{self.input.tags.image}}"
  }}
  {more}
}}
"""


def part(name, value, repeat="", *, replaced=False):
    """The HCL of a resource that is no machine. When `value` changes it is updated, or else `replaced`."""
    trigger = f"triggers_replace = {value}" if replaced else ""
    return f'resource "terraform_data" "{name}" {{\n{repeat}\n{trigger}\ninput = {{ part = true, of = {value} }}\n}}\n'


VARIABLES = """
variable "image" { default = "v1" }
variable "size" { default = "small" }
variable "n" { default = 3 }
"""
WEB = machine("web", "count = var.n")
CREATES_FIRST = "lifecycle { create_before_destroy = true }"


def on_localhost(role):
    return {"hosts": "localhost", "gather_facts": False, "roles": [f"handoff.terraform.{role}"]}


def site(*rolling_plays):
    """The user's own playbook. Each rolling play is given by its keywords."""
    roles = ["drain", "handoff.terraform.replace", "web", "check"]
    rolls = [{"hosts": "tf_replacing", "gather_facts": False, "roles": roles} | play for play in rolling_plays]
    return [
        on_localhost("plan"),
        *rolls,
        {"hosts": "tf_destroying:tf_replacing", "gather_facts": False, "roles": ["drain"]},
        on_localhost("apply"),
        {"hosts": "tf_created", "gather_facts": False, "roles": ["settle"]},
        on_localhost("finish"),
    ]


def launching(**keywords):
    """The keywords of a rolling play that launches."""
    roles = ["handoff.terraform.launch", "web", "check"]
    return {"hosts": "tf_creating:tf_replacing", "serial": 1, "roles": roles} | keywords


def noting(word):
    """A task that notes the host with the image that its variables give."""
    return {"name": word, "ansible.builtin.raw": f"$NOTE {word} {{{{ inventory_hostname }}}} {{{{ tf_tags.image }}}}"}


class Fleet:
    """A clone of the repository on one runner. The state and the journal are outside it, and all clones share them."""

    def __init__(self, core, folder, program="terraform", *, clone="clone"):
        self.outside, self.program = folder, program
        self.ansible = Ansible(core, folder / clone)
        self.root = self.ansible.folder
        self.terraform = Terraform(self.root / "terraform", program, env={"NOTE": str(folder / "note")})
        self.ansible.env |= self.terraform.env | {"ANSIBLE_CONFIG": str(self.root / "ansible.cfg")}
        self.ansible.env["ANSIBLE_HOME"] = str(folder / f"{clone}-home")

    def lay_out(self, resources=WEB, plays=None, **inventory):
        """Write the repository, and return the fleet."""
        write_program(self.outside / "note", NOTE)
        for name in ("journal", "fail_at", "wait_at"):
            (self.outside / name).touch()
        write = self.ansible.write
        write("ansible.cfg", "[defaults]\ninterpreter_python = auto_silent\ninternal_poll_interval = 0.005\n")
        write("group_vars/all.yml", {"ansible_connection": "local", "handoff_wait": False})
        write("site.yml", plays or site())
        for word in ("drain", "web", "check", "settle"):
            write(f"roles/{word}/tasks/main.yml", [noting(word)])
        write("drain.yml", [noting("drain")])
        write("check.yml", [noting("check")])
        self.declare(resources)
        self.configure(**inventory)
        return self

    def declare(self, resources, project="terraform"):
        state = self.outside / f"{project.replace('/', '-')}.tfstate"
        backend = f'terraform {{\n  backend "local" {{ path = "{state}" }}\n}}\n'
        self.ansible.write(f"{project}/main.tf", backend + VARIABLES + resources)

    def configure(self, **options):
        shared = {"missing_state": "empty", "binary_path": str(self.terraform.binary), "machine_types": MACHINE_TYPES}
        source = {} if "sources" in options else {"project_path": "../terraform"}
        self.ansible.configure("inventory/terraform.yml", **shared | source | options)

    def build(self, **variables):
        """Apply with Terraform alone, and return the fleet with an empty journal."""
        self.terraform.init()
        self.terraform.apply(*_flags(variables))
        self.journal()
        return self

    def other_runner(self, name="other"):
        """Return a new clone, with a home of its own."""
        shutil.copytree(self.root, self.outside / name, ignore=shutil.ignore_patterns(".terraform"))
        return Fleet(self.ansible.core, self.outside, self.program, clone=name)

    def run(self, *arguments, playbook="site.yml", fail_at=(), check=None, **variables):
        """Run a playbook, which must succeed unless there are lines to fail at."""
        (self.outside / "fail_at").write_text("".join(f"{line}\n" for line in fail_at))
        check = not fail_at if check is None else check
        arguments = [_playbook(playbook), "-e", as_settings(variables), *arguments]
        return self.ansible.playbook(*arguments, inventory="inventory", check=check)

    def refusal(self, *arguments, **options):
        """Return the output of a run that must fail before it has done anything."""
        run = self.run(*arguments, check=False, **options)
        assert (run.code != 0, self.journal()) == (True, []), run.output
        return run.output

    def interrupt(self, at, number, *, playbook="site.yml", **variables):
        """Run until the line `at` is about to be noted, send a signal to the run's processes, and return the output."""
        reached, log = self.outside / "reached", self.outside / "output"
        (self.outside / "fail_at").write_text("")
        (self.outside / "wait_at").write_text(f"{at}\n")
        reached.unlink(missing_ok=True)
        arguments = ["-i", "inventory", _playbook(playbook), "-e", as_settings(variables)]
        with log.open("w") as output:
            process = subprocess.Popen(
                [self.ansible.bin / "ansible-playbook", *arguments],
                cwd=self.root,
                env=os.environ | self.ansible.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        try:
            _wait_until(lambda: reached.exists() or process.poll() is not None)
            assert reached.exists(), log.read_text()
            os.killpg(process.pid, number)
        finally:
            (self.outside / "wait_at").write_text("")
            process.wait(120)
        _wait_until(lambda: not any(self.outside.glob(".*.lock.info")))
        # The run's plans hold secrets, and must go however it ended.
        _wait_until(lambda: not any(Path(self.ansible.env["ANSIBLE_HOME"]).glob("tmp/*/handoff-*")))
        assert process.returncode != 0
        return " ".join(log.read_text().split())

    def journal(self):
        """Return the lines that were noted since the last call."""
        lines = (self.outside / "journal").read_text().splitlines()
        (self.outside / "journal").write_text("")
        return lines

    def phases(self, project="terraform"):
        """Return the phase of each machine that the record lists, by its address without `terraform_data.`."""
        lives = Ledger(json.loads((self.outside / f"{project}.tfstate.handoff").read_text())["events"]).lives
        return {address.replace("terraform_data.", ""): life.phase for address, life in lives.items()}

    def objects(self):
        """Return the attributes of each instance of each state, by its address without `terraform_data.` and quotes."""
        objects = {}
        for state in self.outside.glob("*.tfstate"):
            for resource in json.loads(state.read_text())["resources"]:
                for instance in resource["instances"]:
                    key = f"[{instance['index_key']}]" if "index_key" in instance else ""
                    name = ".".join(filter(None, [resource.get("module"), resource["name"]])).replace('"', "")
                    objects[name + key] = without_blanks(instance["attributes"])
        return objects

    def is_settled(self, **variables):
        """Tell whether Terraform itself finds nothing left to do."""
        self.terraform.init()
        return self.terraform.run("plan", "-detailed-exitcode", *_flags(variables), check=False).returncode == 0


def rolled(name, old="v1", new="v2"):
    """The journal of one machine's turn in a rolling play."""
    return [*replaced(name, old, new), f"web {name} {new}", f"check {name} {new}"]


def replaced(name, old="v1", new="v2"):
    return [f"drain {name} {old}", f"destroy {name} {old}", f"create {name} {new}"]


def _flags(variables):
    return [f"-var={name}={value}" for name, value in variables.items()]


def _playbook(name):
    return name if name.endswith(".yml") else f"handoff.terraform.{name}"


def as_settings(variables):
    """Return JSON in which the variables without the prefix `handoff_` have become `handoff_variables`."""
    ours = {name: value for name, value in variables.items() if name.startswith("handoff_")}
    terraform = {name: value for name, value in variables.items() if name not in ours}
    return json.dumps(ours | ({"handoff_variables": terraform} if terraform else {}), default=str)


def _wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
