# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A call of `ansible-playbook` whose plays are to run inside the current run.

A task works the call out and leaves it in a queue, since only Ansible's main process can start plays.
"""

from __future__ import annotations

import configparser
import json
import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from .._common.errors import HandoffError
from .._common.markers import fingerprint
from .._common.text import to_text

_VARIABLE = r"\$\w+|\$\{\w+\}"
SHELL_WORD = rf"""(?s:'[^']*'|"(?:\\.|{_VARIABLE}|[^"\\`$])*"|\\.|{_VARIABLE}|[^\s;&|<>()'"`\\$])+"""
"""A pattern for a word of a shell that runs no command."""

REFUSED_OPTION = re.compile(
    r"-[kKJM]|--(?:ask-.*|list-.*|step|syntax-check|start-at-task|module-path|(?:become|conn).*-pass.*|version|help)"
)
"""The options of `ansible-playbook` that can only apply to a whole run."""

CARRIED_SETTING = re.compile(
    r"(?:ssh_|become|control_path|inventory$|scp_|sftp_).*|host_key_checking|pipelining|remote_(?:user|port|tmp)"
    r"|private_key_file|roles_path|timeout|retries|forks|gathering|interpreter_python|python_interpreter"
    r"|vault_password_file|ansible_managed|allow_world_readable_tmpfiles|transfer_method|config"
)
"""The settings that can change during a run, as keys of `ansible.cfg` or as variables without their `ANSIBLE_`."""
_DISPLAY_SETTING = re.compile(r".*(?:color|callback|warnings|cow|display_|retry_files|verbosity|log_path).*")


class PlaybookCall(NamedTuple):
    host: str
    """The host whose task made the call."""
    play_folder: str
    once: str
    name: str
    arguments: list[str]
    folder: str
    environment: dict[str, str]


class Queue:
    """At most one call for each host. Its arguments may be secret, so the folder must be private."""

    def __init__(self, run_folder: Path) -> None:
        self.folder = run_folder / "handoff-playbook-calls"

    def add(self, call: PlaybookCall) -> None:
        self.check_taken(call.host)
        (self.folder / f"{fingerprint(call.host)}.call").write_text(json.dumps(call))

    def check_taken(self, host: str) -> None:
        if (self.folder / f"{fingerprint(host)}.call").exists():
            raise HandoffError(
                "A playbook that this host included has not run. Import handoff.terraform.included_playbooks after "
                "each play that has an include_playbook task."
            )

    def take(self) -> Iterator[PlaybookCall]:
        for path in list(self.folder.glob("*.call")):
            yield PlaybookCall(*json.loads(path.read_text()))
            path.unlink()


def shell_words(text: str, folder: Path, environment: Mapping[str, str]) -> list[str]:
    """Return the arguments that a shell in this folder would make of the text."""
    if re.sub(SHELL_WORD, "", text.strip()).strip(" \t"):
        raise HandoffError(
            "With these values, the arguments hold more than words: a shell would see an open quote or another "
            "command in them. Quote the value that has such characters, or use local_exec."
        )
    script = f"printf '%s\\0' {text.strip()}"
    printed = subprocess.run(
        ["/bin/sh"],
        input=script.encode(),
        cwd=folder,
        env={**os.environ, **environment},
        capture_output=True,
        check=False,
    )
    if printed.returncode:
        raise HandoffError("A shell cannot read the arguments. Check their quotes.")
    return [os.fsdecode(word) for word in printed.stdout.split(b"\0")[:-1]]


def option_words(name: str, value: Any) -> list[str]:
    """Return a long option as arguments. A list repeats it, and a map is variables whose values are text."""
    if isinstance(value, list):
        return [word for item in value for word in option_words(name, item)]
    if isinstance(value, dict):
        value = json.dumps({key: to_text(member) for key, member in value.items() if member is not None})
    if value is None or value is False or value == "":
        return []
    return [f"--{name}" if value is True else f"--{name}={value}"]


def settings_of_a_whole_run(variables: Iterable[str], config_file: Path | None) -> list[str]:
    """Return the environment variables, and the keys of an `ansible.cfg`, that cannot apply to some plays alone."""
    names = {name: name.removeprefix("ANSIBLE_").lower() for name in variables if name.startswith("ANSIBLE_")}
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read(config_file or [], encoding="utf-8")
    except (configparser.Error, UnicodeError):
        return [str(config_file)]
    names |= {f"{key} in {config_file}": key for part in parser.sections() if part != "colors" for key in parser[part]}
    return [
        name for name, key in names.items() if not (CARRIED_SETTING.fullmatch(key) or _DISPLAY_SETTING.fullmatch(key))
    ]
