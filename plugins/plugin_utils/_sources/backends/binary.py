# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""State through `state pull`, for a backend, login or key that only Terraform or OpenTofu knows."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import Any

from ..._common.errors import HandoffError
from ..._common.secrets import is_secret, mask, strings_in
from ..._terraform.private import private_folder
from ..._terraform.program import Program
from ..._terraform.variables import has_const_variables
from .base import DEFAULT, Backend, Missing, NeedsBinary, Settings

_HCP = ("cloud", "remote")


class BinaryBackend(Backend):
    """Any backend, through the program: in the project if that is initialised, else in a temporary folder."""

    def __init__(self, settings: Settings, binary_path: str | None, reason: NeedsBinary) -> None:
        super().__init__(settings, 0)
        self._binary_path = binary_path
        self._reason = reason
        self._folder = settings.folder
        self._env: dict[str, str] = {}
        self._scratch = ExitStack()

    def connect(self) -> None:
        self._binary_path = str(self._program().binary)
        if self.settings.role:
            from ..aws_login import role_variables

            self._env |= role_variables(self.settings)
        if not self.settings.initialised:
            self._initialise_elsewhere()
        if self.settings.type == "http":  # It has no workspaces, and fails when it is asked for them.
            self._workspaces = [DEFAULT]
            return
        lines = self._program().output("workspace", "list").decode().splitlines()
        self._workspaces = [line[2:] for line in lines if line.startswith(("* ", "  "))]

    def close(self) -> None:
        self._scratch.close()

    def origin(self, workspace: str) -> str:
        names = ("bucket", "storage_account_name", "container_name", "prefix", "key", "path", "secret_suffix")
        parts = [str(self.settings.arguments[name]) for name in names if self.settings.arguments.get(name)]
        place = "/".join(parts) or str(self.settings.folder)
        return f"{self.settings.type}://{place}" + ("" if workspace == DEFAULT else f" ({workspace})")

    def identity(self, workspace: str) -> object:
        return self.origin(workspace), json.dumps(self.settings.arguments, sort_keys=True)

    def workspaces(self) -> list[str]:
        return self._workspaces

    def read(self, workspace: str) -> bytes:
        # Most backends create a workspace when they are asked for its state.
        if workspace not in self._workspaces:
            raise Missing("The backend has no such workspace.")
        data = self._pull(workspace)
        if not data.strip() or re.search(rb'"lineage": ?""', data[:200]):
            raise Missing("`state pull` found none.")
        return data

    def explain(self, error: Exception) -> str:
        secrets = [*_secrets(self.settings.arguments), *_secrets(self._env)]
        return f"{self._reason} That needs terraform or tofu. {mask(str(error), secrets)}"

    def _pull(self, workspace: str) -> bytes:
        try:
            return self._program(workspace).output("state", "pull")
        except HandoffError:
            # Terraform wants these to load the project's modules. We have no values, and the backend needs none.
            if self.settings.type in ("local", *_HCP) or not has_const_variables(self._folder):
                raise
        self._initialise_elsewhere()
        return self._program(workspace).output("state", "pull")

    def _program(self, workspace: str | None = None) -> Program:
        return Program(self._folder, self._binary_path, workspace=workspace, env=self._env)

    def _initialise_elsewhere(self) -> None:
        advice = f"Run `init` in {self.settings.folder}, and give no backend options."
        if self.settings.type in _HCP:  # Their `init` creates workspaces.
            raise HandoffError(advice)
        private = self._scratch.enter_context(private_folder())
        self._folder = private.path
        self._env |= dict.fromkeys(("TF_WORKSPACE", "TF_DATA_DIR", "TF_CLI_ARGS", "TF_CLI_ARGS_init"), "")
        block = {"terraform": {"backend": {self.settings.type: self.settings.arguments}}}
        private.file("backend.tf.json").write_text(json.dumps(block))
        # This is where `init` copies the arguments to.
        (private.path / ".terraform").mkdir()
        private.file(".terraform/terraform.tfstate").write_text('{"version": 3}')
        try:
            self._program().output("init")
        except HandoffError as error:
            raise HandoffError(f"{error}\nIf the backend depends on the project's files: {advice}") from None


def _secrets(arguments: Mapping[str, Any]) -> Iterator[str]:
    for name, value in arguments.items():
        if name.endswith("_key") or is_secret(name, value):
            yield from strings_in(value)
        elif isinstance(value, dict):
            yield from _secrets(value)
