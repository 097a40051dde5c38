"""The projects in `tests/projects`, which the converter is tried on."""

import json
import shutil
from pathlib import Path

PROJECTS = Path(__file__).parents[1] / "projects"
WITHOUT_TERRAFORM = ["provider_action", "provider_resource", "vendors"]
"""Those whose provisioners Terraform has dropped, or whose provider conda-forge lacks."""
NAMES = sorted(path.name for path in PROJECTS.iterdir() if path.name not in WITHOUT_TERRAFORM)
"""Those that today's Terraform can run."""
HOSTS, BASTION = ["127.21.0.10", "127.21.0.11"], "127.21.0.12"
SIMPLE = 'resource "null_resource" "a" {\n  provisioner "local-exec" {\n    command = "echo é >> log"\n  }\n}\n'
RIG = f"""
variable "port" {{ type = number }}
variable "user" {{}}
variable "key" {{}}
locals {{
  hosts   = {json.dumps(HOSTS)}
  bastion = "{BASTION}"
}}
"""


def copy_project(name, folder, port=22, user="deploy", key="key"):
    """Copy a project, and add the variables that say how to log in."""
    shutil.copytree(PROJECTS / name, folder)
    (folder / "out").mkdir()
    (folder / "rig.tf").write_text(RIG)
    (folder / "rig.auto.tfvars.json").write_text(json.dumps({"port": port, "user": user, "key": str(key)}))
    return folder


def listed_under(title, summary):
    """Return the lines of the summary's section that starts with these words."""
    sections = (section for section in summary.split("\n\n") if section.startswith(title))
    return [line.strip() for section in sections for line in section.splitlines() if line.startswith("  ")]


def written(folder):
    """Return the text of all YAML files below a folder."""
    return "".join(path.read_text() for path in sorted(folder.rglob("*.yml")))
