"""Ansible's own commands, run as a user runs them."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from support.environment import TOOLS
from support.programs import CONDA, missing

CORES = {
    "2.16": TOOLS / "core-2.16/bin",
    "default": Path(sys.executable).parent,
    "newest": TOOLS / "core-newest/bin",
}


def _unwrap_text(members):
    """Undo the object in which `--list`, from ansible-core 2.19, wraps every string that is not a template."""
    return members.get("__ansible_unsafe", members)


@dataclass
class Run:
    """The exit status and output of a finished command."""

    code: int
    stdout: str
    stderr: str
    results: list = field(default_factory=list)
    """A playbook's task results. Each has `task`, `host`, `status` (ok, failed, skipped, unreachable) and `result`."""

    @property
    def output(self):
        """Return stdout and stderr as one line, because Ansible wraps long messages."""
        return " ".join(f"{self.stdout} {self.stderr}".split())

    def result(self, task, host=None):
        (found,) = (line for line in self.results if line["task"] == task and host in (None, line["host"]))
        return found["result"]

    @property
    def json(self):
        return json.loads(self.stdout, object_hook=_unwrap_text)

    @property
    def hosts(self):
        """Return each host's variables, from the output of `ansible-inventory --list`."""
        return self.json["_meta"]["hostvars"]

    @property
    def groups(self):
        """Return each group's direct hosts, from the output of `ansible-inventory --list`."""
        return {name: group.get("hosts", []) for name, group in self.json.items() if name != "_meta"}


class Ansible:
    """One version of ansible-core, working in `folder`. With `check`, a non-zero exit fails the test."""

    def __init__(self, core, folder):
        self.core = core
        self.bin = CORES[core]
        self.folder = Path(folder)
        self.env = {"ANSIBLE_HOME": str(self.folder / ".ansible")}
        if not (self.bin / "ansible").exists():
            missing(f"ansible-core ({core})", CONDA)

    def run(self, program, *arguments, check=True, env=None, cwd=None):
        process = subprocess.run(
            [self.bin / program, *map(str, arguments)],
            cwd=cwd or self.folder,
            env={**os.environ, **self.env, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=900,
        )
        assert not check or process.returncode == 0, process.stdout + process.stderr
        return Run(process.returncode, process.stdout, process.stderr)

    def write(self, name, content):
        """Write a file below the folder and return its path. Content that is not text is written as YAML."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False))
        return path

    def configure(self, name="terraform.yml", **options):
        """Write an inventory file for our plugin, and return its path."""
        return self.write(name, {"plugin": "handoff.terraform.inventory", **options})

    def inventory(self, config, *arguments, **options):
        return self.run("ansible-inventory", "-i", config, "--list", *arguments, **options)

    def playbook(self, playbook, *arguments, inventory="localhost,", env=None, **options):
        """Run a playbook given by path or name, or as a list of plays."""
        if isinstance(playbook, list):
            playbook = self.write("playbook.yml", playbook)
        record = self.folder / ".results"
        record.write_text("")
        recording = {"ANSIBLE_CALLBACK_PLUGINS": str(Path(__file__).with_name("callbacks")), "RECORD_RESULTS": record}
        run = self.run(
            "ansible-playbook", "-i", inventory, playbook, *arguments, env={**recording, **(env or {})}, **options
        )
        run.results = [json.loads(line) for line in record.read_text().splitlines()]
        return run

    def tasks(self, tasks, *arguments, **options):
        """Run tasks on the controller."""
        play = {"hosts": "localhost", "connection": "local", "gather_facts": False, "tasks": tasks}
        return self.playbook([play], *arguments, **options)
