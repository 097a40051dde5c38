"""Small projects and states, and the reader called directly."""

import json
import sys
from pathlib import Path

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.options import read_source_options
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.reader import read_states

NO_BINARY = {"PATH": str(Path(sys.executable).parent)}


class Log:
    def __init__(self):
        self.warnings, self.notes = [], []
        self.warning, self.vvv = self.warnings.append, self.notes.append


def state(label, resources=()):
    """A state with one output, `label`."""
    outputs = {"label": {"value": label, "type": "string"}}
    return json.dumps({"version": 4, "serial": 1, "lineage": "x", "outputs": outputs, "resources": resources}).encode()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def backend_block(kind, arguments):
    lines = [
        f"{name} {{\n{''.join(f'{key} = {json.dumps(item)}{chr(10)}' for key, item in value.items())}}}"
        if name == "workspaces"
        else f"{name} = {json.dumps(value)}"
        for name, value in arguments.items()
    ]
    opening = "cloud" if kind == "cloud" else f'backend "{kind}"'
    return "\n".join(["terraform {", f"  {opening} {{", *(f"    {line}" for line in lines), "  }", "}", ""])


def read(base, log=None, **options):
    """The `label` of each state that the options mean, by `source/workspace`."""
    return {
        f"{source.name}/{source.workspace}": found.outputs["label"].value if found.outputs else None
        for source, found in read_states(read_source_options(options, base), log or Log())
    }


def labels(base, log=None, **options):
    return list(read(base, log, **options).values())


def refusal(base, **options):
    with pytest.raises(HandoffError) as caught:
        read(base, **options)
    return str(caught.value)
