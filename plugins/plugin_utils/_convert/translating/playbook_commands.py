# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether the calls of `ansible-playbook` in a `local-exec` step can become included playbooks."""

from __future__ import annotations

import re
from pathlib import Path

from ..._common.errors import listing
from ..._configuration.graph import call_argument
from ..._hcl.expressions import Expression, Literal, Object
from ..._provisioning.playbook_calls import settings_of_a_whole_run
from ..reading.playbook_commands import CommandReader, PlaybookCommand, Script, Unreadable, check_interpreter
from ..reading.provisioners import Provisioner
from .problems import fixed_path

_OVERWRITES = re.compile(r"(?<!>)>(?![>&]| */dev/null)|\b(?:tee|sed|cp|mv|envsubst)\s")


def command_parts(provisioner: Provisioner, given: dict[str, Expression]) -> list[Script | PlaybookCommand]:
    """Return the step's calls and scripts, or raise `Unreadable`. `given` is its arguments, without secrets."""
    if provisioner.destroys:
        raise Unreadable("it runs at destruction")
    if provisioner.continues:
        raise Unreadable("on_failure is continue, and a failed play ends the run")
    check_interpreter(given.get("interpreter"))
    parts = CommandReader(given["command"]).parts()
    _check_shared_files(provisioner, parts)
    environment = _environment(given.get("environment"))
    folders = [given["working_dir"]] if "working_dir" in given else []
    for number, part in enumerate(parts):
        if isinstance(part, PlaybookCommand):
            parts[number] = call = part._replace(
                folders=folders + part.folders, environment=environment | part.environment
            )
            _check_settings(provisioner, call)
    return parts


def _environment(block: Expression | None) -> dict[str, Expression]:
    if not block:
        return {}
    if not (isinstance(block, Object) and all(isinstance(key, Literal) for key in block.keys)):
        raise Unreadable("the names in its environment are worked out")
    return {str(getattr(key, "value", "")): value for key, value in zip(block.keys, block.values, strict=True)}


def _check_settings(provisioner: Provisioner, call: PlaybookCommand) -> None:
    """A path that is known only later is checked when the playbook runs."""
    module = provisioner.resource.module
    steps = [*call.folders, call.environment.get("ANSIBLE_CONFIG")]
    paths = [fixed_path(module, step) if step else "ansible.cfg" for step in steps]
    project = module.configuration.folder
    config_file = None if None in paths else Path(project, *filter(None, paths))
    if settings := settings_of_a_whole_run(call.environment, config_file):
        raise Unreadable(f"{listing(settings)} can only apply to a whole run")


def _check_shared_files(provisioner: Provisioner, parts: list[Script | PlaybookCommand]) -> None:
    """All instances run their steps before the first playbook, so each would read the file that the last one wrote."""
    resource = provisioner.resource
    is_repeated = any(
        resource.block.get(name) or any(call_argument(module, name) for module in resource.module.lineage())
        for name in ("count", "for_each")
    )
    last_call = max(number for number, part in enumerate(parts) if isinstance(part, PlaybookCommand))
    earlier = [step.arguments.get("command") for step in resource.provisioners[: provisioner.number - 1]]
    scripts = [*filter(None, earlier), *(part.command for part in parts[:last_call] if isinstance(part, Script))]
    texts = (str(part.value) for script in scripts for part in script.walk() if isinstance(part, Literal))
    if is_repeated and any(map(_OVERWRITES.search, texts)):
        raise Unreadable("each instance writes a file before it, which the next might overwrite")
