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


def _plain(members):
    """From 2.19 `--list` wraps every string that is not a template."""
    return members.get("__ansible_unsafe", members)


@dataclass
class Run:
    code: int
    stdout: str
    stderr: str
    results: list = field(default_factory=list)
    """Of a playbook: `task`, `host`, `status` (ok, failed, skipped, unreachable) and `result` for each task."""

    @property
    def output(self):
        """Both streams on one line, since Ansible folds long messages."""
        return " ".join(f"{self.stdout} {self.stderr}".split())

    def result(self, task, host=None):
        (found,) = (line for line in self.results if line["task"] == task and host in (None, line["host"]))
        return found["result"]

    @property
    def json(self):
        return json.loads(self.stdout, object_hook=_plain)

    @property
    def hosts(self):
        """Of `ansible-inventory --list`: each host's variables."""
        return self.json["_meta"]["hostvars"]

    @property
    def groups(self):
        """Of `ansible-inventory --list`: each group's own hosts."""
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
        """A YAML file, from text or from data."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False))
        return path

    def configure(self, name="terraform.yml", **options):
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
