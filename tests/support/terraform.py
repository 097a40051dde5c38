"""Real Terraform and OpenTofu, with providers from a folder and no registry.

Spell provider sources in full (`registry.terraform.io/hashicorp/aws`), so that one mirror serves both programs.
"""

import json
import os
import subprocess
from pathlib import Path

from support.environment import TOOLS
from support.programs import CONDA, missing, require

MIRROR = Path(os.environ.get("PROVIDER_MIRROR", TOOLS / "providers"))


def require_provider(name):
    if not (MIRROR / "registry.terraform.io/hashicorp" / name).is_dir():
        missing(f"the {name} provider", f"set PROVIDER_MIRROR to a filesystem mirror that has it, or {CONDA}")


class Terraform:
    """One project folder. Pass `env` on to anything else that starts the program."""

    def __init__(self, folder, program="terraform", *, providers=(), env=None):
        self.folder = Path(folder)
        self.binary = require(program)
        for name in providers:
            require_provider(name)
        self.folder.mkdir(parents=True, exist_ok=True)
        config = self.folder / ".mirror.tfrc"
        config.write_text(f'provider_installation {{\n  filesystem_mirror {{\n    path = "{MIRROR}"\n  }}\n}}\n')
        self.env = {"TF_CLI_CONFIG_FILE": str(config), "TF_INPUT": "0", "TF_IN_AUTOMATION": "1", **(env or {})}

    def run(self, *arguments, check=True, stdin="", env=None):
        result = subprocess.run(
            [self.binary, *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, **self.env, **(env or {})},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    def init(self, *arguments, **options):
        return self.run("init", "-no-color", *arguments, **options)

    def apply(self, *arguments, **options):
        return self.run("apply", "-no-color", "-auto-approve", *arguments, **options)

    def outputs(self):
        return {name: output["value"] for name, output in json.loads(self.run("output", "-json").stdout).items()}
