# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The one wrapper of the `terraform` and `tofu` programs."""

from __future__ import annotations

import copy
import os
import re
import shlex
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, Self

from .._common.errors import HandoffError
from .._configuration.files import is_meant_for_tofu, read_folder, reads_tofu_files
from .._hcl.folder import Folder
from .notes import RunNotes
from .private import PrivateFolder
from .process import run_guarded

_VERSION = r"(Terraform|OpenTofu) v?(\d+)\.(\d+)"


class Finished(NamedTuple):
    """How a command ended. `stderr` is plain text, fit for a message."""

    code: int
    stdout: bytes
    stderr: str


class ProgramVersion(NamedTuple):
    """Which of the two programs this is, and its major and minor version."""

    tofu: bool
    number: tuple[int, ...]


class Program:
    """Terraform or OpenTofu in one project folder. `workspace` overrides the selected one without changing it."""

    _IS_WRAPPER = False
    """Whether the binary starts Terraform as a child, which is then the one to interrupt."""
    _SHOWN_VARIABLES: tuple[str, ...] = ("TF_WORKSPACE", "TF_DATA_DIR")
    """The environment variables that decide which state and program a command uses."""

    def __init__(
        self,
        folder: Path,
        binary_path: str | None = None,
        *,
        workspace: str | None = None,
        env: Mapping[str, str] | None = None,
        private: PrivateFolder | None = None,
        notes: RunNotes | None = None,
        binary_option: str = "binary_path",
    ) -> None:
        """`binary_option` is what messages call the setting from which `binary_path` came."""
        self._binary_option = binary_option
        self.folder = folder
        self.env = {"CHECKPOINT_DISABLE": "1", **os.environ, **(env or {}), "TF_IN_AUTOMATION": "1", "TF_INPUT": "0"}
        if workspace:
            self.env["TF_WORKSPACE"] = workspace
        self._private = private
        self.notes = notes or RunNotes()
        self.binary = self._find(binary_path)

    @property
    def working_folder(self) -> Path:
        """The folder in which Terraform itself runs."""
        return self.folder

    def read_files(self) -> Folder:
        """Read the root module as this program does."""
        return read_folder(self.working_folder, tofu=reads_tofu_files(self.working_folder, str(self.binary)))

    def in_workspace(self, workspace: str) -> Self:
        other = copy.copy(self)
        other.env = self.env | {"TF_WORKSPACE": workspace}
        return other

    def question(self, topic: str) -> list[object]:
        """Return a key for `notes`. The folder is part of it, since version managers choose the program by folder."""
        return [topic, self.binary, self.folder, *map(self.env.get, self._SHOWN_VARIABLES)]

    @property
    def version(self) -> ProgramVersion:
        text = self.notes.recall(self.question("version"), lambda: self.output("version").decode(errors="replace"))
        if not (match := re.search(_VERSION, text)):
            raise HandoffError(f"{self.binary} is neither Terraform nor OpenTofu. Correct {self._binary_option}.")
        return ProgramVersion(match[1] == "OpenTofu", (int(match[2]), int(match[3])))

    def note_version(self, text: str) -> None:
        """Keep what a command has said of the program's version, so that it need not be asked."""
        if re.match(_VERSION, text):
            self.notes.recall(self.question("version"), lambda: text)

    def dependencies(self) -> list[Path]:
        """Return the folders that must be applied before this one. Only a Terragrunt unit has any."""
        return []

    def mocked_dependencies(self) -> list[Path]:
        """Return the dependencies whose outputs were made up for the latest command."""
        return []

    def environment_of(self, command: str) -> dict[str, str]:
        """Return the environment in which Terraform itself runs a command."""
        return self.env

    def output(self, *arguments: str) -> bytes:
        """Return what a command prints, provided that it succeeds."""
        finished = self.run(*arguments)
        if finished.code:
            raise HandoffError(self.failure(arguments[0], finished.stderr or f"exit status {finished.code}"))
        return finished.stdout

    def failure(self, command: str, reason: str) -> str:
        """Return the message for a command that failed."""
        return f"`{self.binary.name} {command}` failed in {self.folder}:\n{reason}"

    def shell_line(self, *arguments: str) -> str:
        """Return what a user would type to run a command in this folder and workspace."""
        chosen = [f"{name}={shlex.quote(self.env[name])}" for name in self._SHOWN_VARIABLES if self.env.get(name)]
        command = shlex.join(self._command_line(arguments))
        return " ".join(["cd", shlex.quote(str(self.folder)), "&&", *chosen, command])

    def run(self, *arguments: str, on_line: Callable[[bytes], None] | None = None) -> Finished:
        """Run a command to its end. With `on_line`, standard output is handed over as it comes instead of kept."""
        lines: list[bytes] = []
        code, stderr = run_guarded(
            self._command_line(arguments),
            self.folder,
            self.env,
            on_line or lines.append,
            private=self._private,
            interrupt_children=self._IS_WRAPPER,
        )
        return Finished(code, b"".join(lines), self._read_errors(stderr.decode(errors="replace"), code))

    def _command_line(self, arguments: tuple[str, ...]) -> list[str]:
        return [str(self.binary), *arguments]

    def _read_errors(self, stderr: str, code: int) -> str:
        return plain_diagnostics(stderr)

    def _find(self, binary_path: str | None) -> Path:
        if binary_path:
            return self._find_given(binary_path)
        for name in ("tofu", "terraform") if is_meant_for_tofu(self.folder) else ("terraform", "tofu"):
            if found := shutil.which(name, path=self.env.get("PATH")):
                return Path(found).absolute()
        raise HandoffError(
            f"Neither terraform nor tofu is on the controller's PATH. Install one, or set {self._binary_option}."
        )

    def _find_given(self, binary_path: str) -> Path:
        program = Path(binary_path).expanduser() if "/" in binary_path else binary_path
        if found := shutil.which(program, path=self.env.get("PATH")):
            return Path(found).absolute()
        raise HandoffError(
            f"{self._binary_option} is {binary_path!r}, which is not a program. Give its path, or a name on PATH."
        )


def without_colours(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


def plain_diagnostics(diagnostics: str) -> str:
    """Return Terraform's messages without colours, frames and quoted source lines, which may hold secrets."""
    text = re.sub(r"(?m)^[\u2577\u2502\u2575] ?", "", without_colours(diagnostics))
    return re.sub(r"(?m)^(?: *\d+: .*)?\n", "", text + "\n").strip()
