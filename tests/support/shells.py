# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A machine whose commands run right here, to test the steps against real shells without Ansible or sshd."""

import shutil
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from ansible_collections.handoff.terraform.plugins.plugin_utils._steps.commands import run_commands
from ansible_collections.handoff.terraform.plugins.plugin_utils._steps.copying import Copy, copy_tree
from ansible_collections.handoff.terraform.plugins.plugin_utils._steps.gate import Gate, Once
from ansible_collections.handoff.terraform.plugins.plugin_utils._steps.permissions import Permissions
from ansible_collections.handoff.terraform.plugins.plugin_utils._steps.scripts import inline_script, script_command
from ansible_collections.handoff.terraform.plugins.plugin_utils._steps.shell import Shell
from ansible_collections.handoff.terraform.plugins.plugin_utils._steps.tree import read_tree
from support.programs import require

SHELLS = ["dash", "bash", "busybox"]


@dataclass
class LocalMachine:
    """It is the connection of the steps that it runs."""

    folder: Path
    shell: str = "dash"
    """With busybox, the other tools are busybox's too."""
    before: str = ""
    """Shell commands with which each request starts."""
    requests: list = field(default_factory=list)
    """The size of each request's input, and whether it was to be compressed."""
    notices: list = field(default_factory=list)

    transport, windows, address, become_method, has_pipelining = "local", False, None, None, True
    can_stream = True

    def __post_init__(self):
        self.home, self.tmp, self.bin = (self.folder / name for name in ("home", "tmp", "bin"))
        for path in (self.home, self.tmp, self.bin):
            path.mkdir(parents=True)
        program = require(self.shell, f"install {self.shell}")
        (self.bin / "sh").symlink_to(program)
        self.path = f"{self.bin}:/usr/bin:/bin"
        if self.shell == "busybox":
            subprocess.run([shutil.which("busybox"), "--install", "-s", self.bin], check=True)
            self.path = str(self.bin)

    def stream(self, command, read, *, compress=True):
        return self.execute(command, b"".join(read()), compress=compress)

    def execute(self, command, data=None, *, become=True, compress=True):
        self.requests.append((len(data or b""), compress))
        process = subprocess.run(
            [self.bin / "sh", "-c", f"{self.before}\n{command}"],
            input=data or b"",
            capture_output=True,
            cwd=self.home,
            env={"HOME": self.home, "TMPDIR": self.tmp, "PATH": self.path},
            timeout=60,
        )
        return process.returncode, *(out.decode(errors="surrogateescape") for out in (process.stdout, process.stderr))

    def forbid_retries(self):
        pass

    def gate(self, once=None, environment=None):
        shell = Shell(self, environment or {})
        return Gate(shell, self.notices.append, Once.of(once, None, machine="web") if once else None)

    def run(self, *scripts, show=None, **options):
        commands = [script_command(inline_script([script]), None, windows=False) for script in scripts]
        return run_commands(self.gate(**options), commands, show)

    def copy(self, source, destination, *, once=None, **permissions):
        """`source` is a path below the machine's folder, and may end with a slash."""
        tree = read_tree(self.folder / source, str)
        return copy_tree(self.gate(once), Copy(tree, source, destination, Permissions(**permissions)))

    def leftovers(self):
        """All that a step keeps only while it works."""
        return [*self.tmp.iterdir(), *self.home.rglob(".handoff-upload-*"), *self.home.rglob("*.lock.*")]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
