# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps of an apply: init when needed, plan, apply, outputs."""

from __future__ import annotations

import hashlib
import json
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from .._common.errors import HandoffError, listing
from .events import Events
from .plan import Plan
from .program import Program

_NEEDS_INIT = r"\b(terraform|tofu)\s+init\b|Failed to load plugin schemas|Required plugins are not installed"
_PLAN_HAS_CHANGES = 2

_Result = TypeVar("_Result")


class Settings(NamedTuple):
    """The module's options that reach the program, with absolute paths."""

    variables: dict[str, Any]
    variables_files: list[Path]
    targets: list[str]
    replace: list[str]
    backend_config: dict[str, Any]
    backend_config_files: list[Path]
    plugin_paths: list[Path]
    init_reconfigure: bool
    provider_upgrade: bool
    parallelism: int | None
    lock: bool
    lock_timeout: float


class ApplyError(HandoffError):
    """An apply failed. `done` holds the addresses that it had changed by then, by kind of change."""

    def __init__(self, reason: str, done: dict[str, list[str]], *, started: bool) -> None:
        summary = "; ".join(f"{kind} {listing(addresses)}" for kind, addresses in done.items() if addresses)
        super().__init__(f"{reason}\nDone before that: {summary or 'nothing'}.")
        self.done = done
        self.started = started
        """Whether any change had begun, finished or not."""

    def result(self) -> dict[str, Any]:
        """Return the result of the failed task."""
        return {"failed": True, "changed": self.started, "msg": str(self), **self.done}


class Project:
    """One Terraform folder and workspace, with the options for running it. Each method runs `init` if it must."""

    def __init__(self, program: Program, settings: Settings, private: Path) -> None:
        self.folder = program.folder
        self._program = program
        self._settings = settings
        self.private = private
        """A folder for files that hold secrets, such as plans. It is removed when the project is closed."""
        self._data = program.folder / (program.env.get("TF_DATA_DIR") or ".terraform")
        self._prepared = False
        self._initialised = False

    def _prepare(self) -> None:
        """Run init if the options call for it. Otherwise that waits until the program asks for it."""
        settings, note = self._settings, self._data / "handoff-backend"
        if settings.backend_config or settings.backend_config_files:
            if settings.provider_upgrade or not note.exists() or note.read_text() != self._backend_digest():
                self._init()
                self._data.mkdir(exist_ok=True)
                note.write_text(self._backend_digest())
        elif settings.provider_upgrade:
            self._init()

    @contextmanager
    def without_new_workspace(self) -> Iterator[None]:
        """Planning in a workspace that does not exist creates it. Take it away again, still empty."""
        name = self._program.env.get("TF_WORKSPACE", "default")
        is_new = self._workspace_is_new()
        try:
            yield
        finally:
            if is_new:
                self._program.in_workspace("default").run("workspace", "delete", *self._early_variables(), name)

    def plan(
        self,
        path: Path,
        events: Events,
        *,
        destroy: bool = False,
        targets: Sequence[str] | None = None,
        replace: Sequence[str] | None = None,
        refresh: bool = True,
    ) -> Plan:
        """Make a plan and save it at `path`. `targets` and `replace` take the place of the project's own options."""
        targets = self._settings.targets if targets is None else targets
        replace = self._settings.replace if replace is None else replace
        arguments = [
            *("-detailed-exitcode", f"-out={path}"),
            *self._variables(),
            *(["-destroy"] if destroy else [f"-replace={address}" for address in replace]),
            *(f"-target={address}" for address in targets),
            *([] if refresh else ["-refresh=false"]),
        ]
        code = self._with_init(lambda: self._stream("plan", arguments, events, succeeds=(0, _PLAN_HAS_CHANGES)))
        # Showing a plan starts every provider again, which can take as long as making it.
        return Plan(self.show(path).document if code == _PLAN_HAS_CHANGES else {}, path, events.drifted)

    def show(self, path: Path) -> Plan:
        """Open a saved plan."""
        return Plan(json.loads(self._command("show", "-json", operand=str(path))), path)

    def apply(self, plan: Plan, events: Events) -> None:
        """Apply exactly this plan, or raise an `ApplyError`."""
        # A plan holds every variable but the ephemeral ones. Before those existed, giving any again was an error.
        variables, version = self._variables(), self._program.version
        again = variables if version.number >= ((1, 8) if version.tofu else (1, 10)) else []
        try:
            self._stream("apply", [*again, str(plan.path)], events, succeeds=(0,))
        except HandoffError as error:
            raise ApplyError(str(error), plan.addresses(events.completed), started=events.started) from error

    def outputs(self, plan: Plan | None = None) -> dict[str, dict[str, Any]]:
        """Return the outputs in state, secrets included. Giving the latest plan saves a process if it has no change."""
        # A plan carries a copy of the state, unless it is encrypted or remote.
        if plan and plan.path and not plan.changes and zipfile.is_zipfile(plan.path):
            with zipfile.ZipFile(plan.path) as archive:
                return dict(json.loads(archive.read("tfstate"))["outputs"])
        return dict(json.loads(self._command("output", "-json")))

    def pull_state(self) -> bytes | None:
        """Return the state as Terraform itself reads it, or None if there is none. No workspace is created."""
        if self._workspace_is_new():
            return None
        state = self._command("state", "pull")
        # Where nothing is stored, some versions print nothing and others an empty state with no lineage.
        return state if state.strip() and json.loads(state).get("lineage") else None

    def _workspace_is_new(self) -> bool:
        name = self._program.env.get("TF_WORKSPACE", "default")
        return name != "default" and name not in self._command("workspace", "list").decode().split()

    def _command(self, *command: str, operand: str | None = None) -> bytes:
        arguments = [*command, *self._early_variables(), *filter(None, [operand])]
        return self._with_init(lambda: self._program.output(*arguments))

    def _stream(self, command: str, arguments: list[str], events: Events, succeeds: tuple[int, ...]) -> int:
        settings = self._settings
        options = ["-json", f"-lock-timeout={settings.lock_timeout:f}s" if settings.lock else "-lock=false"]
        if settings.parallelism is not None:
            options.append(f"-parallelism={settings.parallelism}")
        events.begin()
        finished = self._program.run(command, *options, *arguments, on_line=events.read)
        if finished.code not in succeeds:
            reason = "\n".join(filter(None, [*events.errors, finished.stderr])) or f"exit status {finished.code}"
            raise HandoffError(self._program.failure(command, reason))
        return finished.code

    def _with_init(self, attempt: Callable[[], _Result]) -> _Result:
        if not self._prepared:
            self._prepare()
            self._prepared = True
        try:
            return attempt()
        except HandoffError as error:
            if self._initialised or not re.search(_NEEDS_INIT, str(error)):
                raise
        self._init()
        return attempt()

    def _init(self) -> None:
        settings = self._settings
        files = self._files(settings.backend_config_files, settings.backend_config, "backend.json")
        arguments = [
            "init",
            *self._early_variables(),
            *(f"-backend-config={path}" for path in files),
            *(f"-plugin-dir={path}" for path in settings.plugin_paths),
            *(["-reconfigure"] if settings.init_reconfigure else []),
            *(["-upgrade"] if settings.provider_upgrade else []),
        ]
        try:
            self._program.output(*arguments)
        except HandoffError as error:
            if "-reconfigure" in str(error):
                raise HandoffError(
                    f"{error}\nTo switch to the new backend and leave the old state where it is, set init_reconfigure."
                ) from None
            if not re.search(r"selected workspace .* does not exist", str(error)):
                raise
            self._program.in_workspace("default").output(*arguments)
        self._initialised = True

    def _backend_digest(self) -> str:
        """Changes with the backend options, and when someone else runs init with others."""
        digest = hashlib.sha256(_json(self._settings.backend_config).encode())
        for path in (*self._settings.backend_config_files, self._data / "terraform.tfstate"):
            with suppress(FileNotFoundError):
                digest.update(path.read_bytes())
        return f"1 {digest.hexdigest()}\n"

    def _variables(self) -> list[str]:
        files = self._files(self._settings.variables_files, self._settings.variables, "variables.tfvars.json")
        return [f"-var-file={path}" for path in files]

    def _early_variables(self) -> list[str]:
        """OpenTofu lets variables set the backend, the encryption and module sources, so every command needs them."""
        variables = self._variables()
        return variables if variables and self._program.version.tofu and self._program.version.number >= (1, 8) else []

    def _files(self, files: list[Path], values: dict[str, Any], name: str) -> list[Path]:
        """The user's files, then a private one of `values`, which therefore win."""
        if not values:
            return files
        (path := self.private / name).write_text(_json(values))
        return [*files, path]


def _json(values: dict[str, Any]) -> str:
    return json.dumps(values, indent=1, default=lambda item: item.isoformat() if isinstance(item, date) else str(item))
