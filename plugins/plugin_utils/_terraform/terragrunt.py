# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Terraform or OpenTofu run through Terragrunt, which gives a unit its source, backend and inputs."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError, listing
from .documents import documents, find_document
from .process import run_guarded
from .program import Program, plain_diagnostics

UNIT_FILES = ("terragrunt.hcl", "terragrunt.hcl.json")

# These win over the user's settings: we read Terraform's own output, and the warning that outputs were mocked.
_SETTINGS = {
    "TG_NON_INTERACTIVE": "true",
    "TG_NO_COLOR": "true",
    "TG_TF_FORWARD_STDOUT": "true",
    "TG_LOG_DISABLE": "false",
    "TG_LOG_FORMAT": "json",
    "TG_LOG_LEVEL": "warn",
}
_NO_OUTPUTS = r"(?m)(?:outputs: |^(?:\* )?)(/.+?) is a dependency of .+? but detected no outputs"
_MOCKED = r"(?m)^(?:Config|Failed to read outputs from) (.+?) (?:is a dependency of|referenced in) .*mock outputs"


class MissingInputsError(HandoffError):
    """A unit cannot be run yet, because the units in `dependencies` have no outputs."""

    def __init__(self, unit: Path, dependencies: list[Path]) -> None:
        super().__init__(
            f"{unit} needs the outputs of {listing(map(str, dependencies))}, and there are none. Apply that first."
        )
        self.dependencies = dependencies


def is_unit(folder: Path) -> bool:
    """Tell whether a folder is a Terragrunt unit."""
    return any((folder / name).exists() for name in UNIT_FILES)


class Terragrunt(Program):
    """Terragrunt in one unit. `binary_path` is the Terraform or OpenTofu beneath it, or else Terragrunt itself."""

    # Terragrunt passes an interrupt on 15 seconds late, and kills Terraform after 30, saved or not.
    _IS_WRAPPER = True
    _SHOWN_VARIABLES = (*Program._SHOWN_VARIABLES, "TG_TF_PATH")
    _latest_log = ""

    @property
    def working_folder(self) -> Path:
        def ask() -> str:
            return str(find_document(self._ask("info", "print"), "working_dir")["working_dir"])

        return Path(self.notes.recall(self.question("working folder"), ask))

    def dependencies(self) -> list[Path]:
        for unit in documents(self._ask("find", "--json", "--dependencies", "--no-filters-file")):
            if unit.get("path") == ".":
                return self._units(unit.get("dependencies", ()))
        raise HandoffError(f"`terragrunt find` does not list {self.folder}. Run it there to see why.")

    def mocked_dependencies(self) -> list[Path]:
        if not (mocked := self._units(re.findall(_MOCKED, self._latest_log))):
            return []
        # With skip_outputs the mocks are the values that the user means, for every command.
        blocks: dict[str, Any] = find_document(self._ask("render", "--json"), "inputs").get("dependency") or {}
        meant = self._units(block["config_path"] for block in blocks.values() if block.get("skip"))
        awaited = self._units(block["config_path"] for block in blocks.values() if not block.get("skip"))
        return [unit for unit in mocked if unit in awaited or unit not in meant]

    def environment_of(self, command: str) -> dict[str, str]:
        unit = find_document(self._ask("render", "--json"), "inputs")
        env = {
            f"TF_VAR_{name}": value if isinstance(value, str) else json.dumps(value)
            for name, value in (unit["inputs"] or {}).items()
            if value is not None
        }
        for extra in ((unit.get("terraform") or {}).get("extra_arguments") or {}).values():
            if command in (extra.get("commands") or ()):
                env |= extra.get("env_vars") or {}
        return env | self.env

    def _units(self, paths: Iterable[str]) -> list[Path]:
        """Return the folders of units that are named by their folder or their file, each once."""
        places = [(self.folder / path).resolve() for path in paths]
        return list(dict.fromkeys(place.parent if place.is_file() else place for place in places))

    def _ask(self, *arguments: str) -> bytes:
        """Return the output of one of Terragrunt's own commands."""
        lines: list[bytes] = []
        command = [str(self.binary), *arguments]
        code, stderr = run_guarded(command, self.folder, self.env, lines.append, interrupt_children=True)
        if code:
            raise HandoffError(self.failure(arguments[0], self._read_errors(stderr.decode(errors="replace"), code)))
        return b"".join(lines)

    def _command_line(self, arguments: tuple[str, ...]) -> list[str]:
        return [str(self.binary), "run", "--", *arguments]

    def _read_errors(self, stderr: str, code: int) -> str:
        self._latest_log = "\n".join(map(_message, stderr.splitlines()))
        if code and (missing := self._units(re.findall(_NO_OUTPUTS, self._latest_log))):
            raise MissingInputsError(self.folder, missing)
        # Terragrunt ends with a copy of what Terraform has said, and of the command line.
        said, _, copied = self._latest_log.partition("* Failed to execute")
        return plain_diagnostics(re.sub(r"(?:\d+ )?errors? occurred:\s*$", "", said)) or plain_diagnostics(copied)

    def _find(self, binary_path: str | None) -> Path:
        """Return Terragrunt, and put what it must be told in the environment."""
        self.env.pop("TG_LOG_CUSTOM_FORMAT", None)
        self.env |= _SETTINGS
        if binary_path:
            given = self._find_given(binary_path)
            if given.name.startswith("terragrunt"):
                return given
            self.env["TG_TF_PATH"] = str(given)
        if found := shutil.which("terragrunt", path=self.env.get("PATH")):
            return Path(found).absolute()
        raise HandoffError(
            f"{self.folder} is a Terragrunt unit, and terragrunt is not on the controller's PATH. Install it: "
            "Terraform alone would use another state."
        )


def _message(line: str) -> str:
    """Return the text of a line of Terragrunt's log. What Terraform and the hooks print is there as it is."""
    try:
        return str(json.loads(line)["msg"])
    except (ValueError, TypeError, KeyError):
        return line
