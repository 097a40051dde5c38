# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Work out a call of `ansible-playbook`, and leave it for the playbook `included_playbooks`."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import Any, ClassVar

from ..plugin_utils._ansible import compat
from ..plugin_utils._ansible.controller_action import ControllerAction
from ..plugin_utils._ansible.folders import base_folder
from ..plugin_utils._ansible.secret_folder import make_secret_folder
from ..plugin_utils._common.errors import HandoffError, listing
from ..plugin_utils._provisioning import playbook_calls as calls
from ..plugin_utils._steps.gate import Gate
from ..plugin_utils._steps.shell import Shell

_DEFAULT_INVENTORY = "/etc/ansible/hosts"


class ActionModule(ControllerAction):
    ARGUMENTS: ClassVar = {
        "arguments": {"type": "str"},
        "playbooks": {"type": "list", "elements": "str"},
        "options": {"type": "dict", "default": {}},
        "inventories": {"type": "list", "elements": "raw", "default": []},
        "working_dir": {"type": "str"},
        "environment": {"type": "dict"},
        "once": {"type": "str"},
    }
    EXACTLY_ONE_OF = ("arguments", "playbooks")
    ENDS_LATER = True

    def prepare(self, arguments: dict[str, Any]) -> None:
        self._queue = calls.Queue(compat.run_folder())

    def connect(self, arguments: dict[str, Any], variables: dict[str, Any]) -> Shell:
        self._base = base_folder(variables)
        self._folder = self._base / Path(arguments["working_dir"] or "").expanduser()
        return super().connect(arguments, variables)

    def provision(self, gate: Gate, arguments: dict[str, Any]) -> dict[str, Any]:
        gate.check()
        make_secret_folder(self._queue.folder)
        environment = self.environment(arguments)
        words = self._words(arguments, environment)
        name = ", ".join(Path(playbook).name for playbook in self._checked_playbooks(words, environment))
        caller = self.host, str(self._base), arguments["once"] or ""
        self._queue.add(calls.PlaybookCall(*caller, name, words, str(self._folder), environment))
        return {"changed": True, "msg": f"{name} runs after this play."}

    def _words(self, arguments: dict[str, Any], environment: dict[str, str]) -> list[str]:
        words = [word for name, value in arguments["options"].items() for word in calls.option_words(name, value)]
        for inventory in arguments["inventories"]:
            with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=self._queue.folder, delete=False) as file:
                file.write(inventory if isinstance(inventory, str) else json.dumps(inventory))
            words.append(f"--inventory={file.name}")
        return words + (arguments["playbooks"] or calls.shell_words(arguments["arguments"], self._folder, environment))

    def _checked_playbooks(self, words: list[str], environment: dict[str, str]) -> list[str]:
        """Return the playbooks of the command line, if it can be followed to the letter."""
        with compat.command_settings(str(self._folder), environment, calls.CARRIED_SETTING.fullmatch) as config_file:
            refused = list(filter(calls.REFUSED_OPTION.fullmatch, (word.partition("=")[0] for word in words)))
            if refused := refused + calls.settings_of_a_whole_run(environment, config_file):
                raise HandoffError(
                    f"{listing(refused)} can only apply to a whole run. Give that to this run instead, or call "
                    "ansible-playbook with local_exec. ANSIBLE_CONFIG gives this run an ansible.cfg."
                )
            try:
                options = compat.parse_playbook_arguments(words)
            except ValueError as error:
                raise HandoffError(f"ansible-playbook does not take these arguments: {error}.") from None
            # Ansible only warns of a missing inventory, and would then succeed on no hosts.
            given = [] if options["inventory"] == [_DEFAULT_INVENTORY] else options["inventory"]
            files = [*options["args"], *(source for source in given if "," not in source)]
            if missing := [name for name in files if not Path(name).expanduser().exists()]:
                raise HandoffError(
                    f"{listing(missing)} is not in {self._folder}. If Terraform writes it, apply in this folder first."
                )
        return list(options["args"])
