"""All that the converter writes for each project, compared with the files in `golden/`.

HANDOFF_RECORD=1 writes those anew. Then try them: see tests/integration/convert/test_projects.py.
"""

import os
from pathlib import Path

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._convert.conversion import convert
from support.converted import NAMES, WITHOUT_TERRAFORM, copy_project


@pytest.mark.parametrize("name", [*NAMES, *WITHOUT_TERRAFORM])
def test_the_output_is_as_recorded(name, tmp_path, monkeypatch):
    monkeypatch.chdir(copy_project(name, tmp_path / name))
    converted = convert(Path(), Path(), [])
    # What stands around the steps is much the same for all projects.
    is_whole = name in ("machines", "modules", "order", "playbook_hosts")
    parts = {path: text for path, text in converted.files.items() if is_whole or path.parts[0] == "tasks"}
    if is_whole or name.startswith(("vendors", "cluster", "playbook_command", "provider")):
        parts["summary"] = converted.summary + "\n"
    output = "\n".join(f"==> {path} <==\n{text}" for path, text in parts.items())
    golden = Path(__file__).with_name("golden") / f"{name}.txt"
    if os.environ.get("HANDOFF_RECORD"):
        golden.write_text(output)
    assert (output, bool(converted.problems)) == (golden.read_text(), False)
