"""The `handoff-terraform` command, started as Terraform starts it."""

import json
import os
import subprocess

from support.environment import ROOT
from support.front_door import Run

_MAIN = f"""import sys
sys.path.insert(0, {str(ROOT / ".dev")!r})
from ansible_collections.handoff.terraform.plugins.plugin_utils._commands.main import main
sys.exit(main())"""


def on_core(ansible, *arguments):
    """Return the words that start the command on the Python of this version of ansible-core."""
    return [str(ansible.bin / "python"), "-c", _MAIN, *map(str, arguments)]


def in_clone(fleet, *arguments):
    """Run the command on a fleet's inventory, with no Terraform in reach."""
    _, *words = on_core(fleet.ansible, *arguments, "-i", "inventory")
    return fleet.ansible.run("python", *words, check=False, env={"PATH": "/nowhere"})


def handoff_terraform(*arguments, query=None, env=None, cwd=None):
    """Run the command with `query` on stdin: as it is if it is bytes, and otherwise as JSON."""
    process = subprocess.run(
        ["handoff-terraform", *map(str, arguments)],
        input=query if isinstance(query, bytes) else json.dumps(query or {}).encode(),
        env={**os.environ, **(env or {})},
        cwd=cwd,
        capture_output=True,
        timeout=120,
    )
    return Run(process.returncode, process.stdout.decode(), process.stderr.decode(errors="replace"))
