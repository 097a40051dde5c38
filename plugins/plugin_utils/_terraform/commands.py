# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs Terraform's commands with the user's options: `init` when it is needed, variables, and clear failures."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from .._common.errors import HandoffError
from .._common.secrets import mask, strings_in
from .._configuration.variables import automatic_files
from .documents import find_document
from .events import Events
from .installation import initialised_backend, lacks_init
from .plan import Plan
from .private import PrivateFolder
from .program import Program
from .recovery import lock_advice, refuse_unstored_state, rescue_state, unstored_state_advice
from .secrets import declared_secrets, evident_secrets, marked_secrets
from .variables import has_const_variables, names_in_environment, names_in_files

# These catch what no file shows plainly, such as a new provider, or a changed backend or module source.
_ASKS_FOR_INIT = (
    r"\b(terraform|tofu)\s+init\b|Failed to load plugin schemas|Required plugins are not installed"
    r"|Inconsistent dependency lock file"
)
_TAKE_CONST_VARIABLES = ("init", "show", "state")
_PLAN_HAS_CHANGES = 2

_Result = TypeVar("_Result")


class CommandOptions(NamedTuple):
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
    option_prefix: str
    """What stands before an option's name where the user sets it, for messages: `handoff_` in a deployment."""


class CommandError(HandoffError):
    """Terraform failed. `reason` is what it said, with no secret masked: it is for matching, and never for showing."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason


class Commands:
    """The commands of one project."""

    def __init__(self, program: Program, settings: CommandOptions, private: PrivateFolder) -> None:
        self._program = program
        self._settings = settings
        self._private = private
        self._prepared = False
        self._plan_variables: dict[str, Any] = {}
        self.secrets = {*evident_secrets(settings.variables), *evident_secrets(settings.backend_config)}
        """The strings to mask in whatever Terraform says. The caller adds those that it learns of."""

    def output(self, *command: str, operands: Sequence[str] = ()) -> bytes:
        """Return what a command prints, provided that it succeeds."""
        return self._with_init(
            lambda: self._output(self._program, [*command, *self.early_variables(command[0]), *operands])
        )

    def move(self, old: str, new: str) -> None:
        """Run `state mv`."""
        # Terraform insists on a copy of a local state, which everyone could read, and refuses the option for others.
        backup = [f"-backup={self._private.file('state.backup')}"] if self._has_local_backend else []
        if b"Successfully moved" not in self.output("state", "mv", self._lock_option, *backup, operands=[old, new]):
            raise self._failure("state", f"It exited with 0, but did not move {old}.")

    def plan(self, arguments: list[str], events: Events, overrides: Mapping[str, Any]) -> bool:
        """Run `plan`, and tell whether it found changes. The variables in `overrides` win over all others."""
        self.adopt_variables(overrides)
        arguments = ["-detailed-exitcode", *self._variables(overrides), *arguments]
        code = self._with_init(lambda: self._stream("plan", arguments, events, succeeds=(0, _PLAN_HAS_CHANGES)))
        # Some wrappers, such as that of GitHub's setup-terraform, turn that status into 0.
        return code == _PLAN_HAS_CHANGES or Plan(events.planned_changes()).changes

    def apply(self, plan: Path, events: Events, overrides: Mapping[str, Any]) -> None:
        """Run `apply` on a saved plan. Terraform refuses it if a variable differs from the plan's."""
        self.adopt_variables(overrides)
        self._prepare()
        # A plan holds every variable but the ephemeral ones. Before those existed, giving any again was an error.
        if variables := self._variables(overrides):
            version = self._program.version
            variables = variables if version.number >= ((1, 8) if version.tofu else (1, 10)) else []
        self._with_init(lambda: self._stream("apply", [*variables, str(plan)], events, succeeds=(0,)), events)

    def adopt_variables(self, values: Mapping[str, Any]) -> None:
        """Give a plan's values to the commands that need variables early, in place of the project's own."""
        self._plan_variables |= values
        self.secrets.update(evident_secrets(values))

    def given_variables(self, overrides: Mapping[str, Any]) -> set[str]:
        """Return the names of the variables that `apply` gets a value for, in any of the ways that Terraform has."""
        settings, folder = self._settings, self._program.working_folder
        names = names_in_environment(self._program.environment_of("apply"), folder)
        names |= names_in_files([*automatic_files(folder), *settings.variables_files], folder)
        return names | {name for name, value in {**settings.variables, **overrides}.items() if value is not None}

    def early_variables(self, command: str) -> list[str]:
        """Return the options that give variables to a command other than `plan` and `apply`, if it needs them.

        In OpenTofu variables can set the backend, the encryption and module sources, so every command does.
        """
        if not (variables := self._variables(self._plan_variables, "early.tfvars.json")):
            return []
        if (version := self._program.version).tofu:
            return variables if version.number >= (1, 8) else []
        return (
            variables if command in _TAKE_CONST_VARIABLES and has_const_variables(self._program.working_folder) else []
        )

    def _output(self, program: Program, arguments: list[str]) -> bytes:
        finished = program.run(*arguments)
        if finished.code:
            raise self._failure(arguments[0], finished.stderr or f"exit status {finished.code}")
        return finished.stdout

    def _stream(self, command: str, arguments: list[str], events: Events, succeeds: tuple[int, ...]) -> int:
        settings = self._settings
        options = ["-json", self._lock_option]
        if settings.parallelism is not None:
            options.append(f"-parallelism={settings.parallelism}")
        events.begin(self.secrets)
        try:
            finished = self._program.run(command, *options, *arguments, on_line=events.read)
        except KeyboardInterrupt:
            if events.unstored_state:
                events.warn(rescue_state(self._program, events.unstored_state))
            raise
        self._program.note_version(events.version)
        rescued = rescue_state(self._program, events.unstored_state) if events.unstored_state else ""
        # Terragrunt exits with 0 after an error that an `errors` block ignores, and when `exclude` skips the unit.
        if finished.code in succeeds and events.ran and not events.failed:
            return finished.code
        if events.started:
            self._learn_new_secrets()
        silence = f"exit status {finished.code}" if finished.code else "It exited with 0, but Terraform never ran."
        reason = "\n".join(filter(None, [*events.errors, finished.stderr])) or silence
        raise self._failure(command, reason, rescued or unstored_state_advice(self._program))

    def _learn_new_secrets(self) -> None:
        """Add the secrets in state, since a failed apply may have made some that its plan could not know."""
        with suppress(HandoffError):
            state = self._program.output("show", "-json", *self.early_variables("show"))
            self.secrets |= marked_secrets(find_document(state, "format_version"))

    def _failure(self, command: str, reason: str, advice: str = "") -> CommandError:
        env = self._program.env
        from_env = {name.removeprefix("TF_VAR_"): env[name] for name in env if name.startswith("TF_VAR_")}
        for variables in (from_env, self._settings.variables):
            # Parsing the configuration is slow, so it waits until a variable's value is in the message.
            quoted = {name: value for name, value in variables.items() if mask(reason, strings_in(value)) != reason}
            if quoted:
                self.secrets.update(evident_secrets(quoted), declared_secrets(self._program, quoted))
        lock = lock_advice(self._program, reason, self._settings.option_prefix)
        parts = [self._program.failure(command, mask(reason, self.secrets)), lock, advice]
        return CommandError("\n".join(filter(None, parts)), reason)

    def _with_init(self, attempt: Callable[[], _Result], events: Events | None = None) -> _Result:
        """Try a command, and once more after `init` if it needed that and failed before any change has begun."""
        self._prepare()
        try:
            return attempt()
        except CommandError as error:
            if self._initialised or (events and events.started):
                raise
            if not (re.search(_ASKS_FOR_INIT, error.reason) or lacks_init(self._program, self._data_folder)):
                raise
        self._init()
        return attempt()

    def _prepare(self) -> None:
        """Before the first command, run init if the options call for it. Otherwise that waits for a failure."""
        if self._prepared:
            return
        refuse_unstored_state(self._program)
        settings, note = self._settings, self._data_folder / "handoff-backend"
        upgrade = settings.provider_upgrade and not self._initialised
        if settings.backend_config or settings.backend_config_files:
            if upgrade or not note.exists() or note.read_text() != self._backend_digest():
                self._init()
                self._data_folder.mkdir(exist_ok=True)
                note.write_text(self._backend_digest())
        elif upgrade or (settings.plugin_paths and not self._data_folder.exists()):
            self._init()
        self._prepared = True

    def _init(self) -> None:
        settings = self._settings
        files = self._files(settings.backend_config_files, settings.backend_config, "backend.json")
        arguments = [
            "init",
            *self.early_variables("init"),
            *(f"-backend-config={path}" for path in files),
            *(f"-plugin-dir={path}" for path in settings.plugin_paths),
            *(["-reconfigure"] if settings.init_reconfigure else []),
            *(["-upgrade"] if settings.provider_upgrade else []),
        ]
        try:
            self._output(self._program, arguments)
        except CommandError as error:
            if "-reconfigure" in error.reason:
                raise HandoffError(
                    f"{error}\nTo switch to the new backend and leave the old state where it is, "
                    f"set {settings.option_prefix}init_reconfigure."
                ) from None
            if not re.search(r"selected workspace .* does not exist", error.reason):
                raise
            self._output(self._program.in_workspace("default"), arguments)
        self._program.notes.put(self._program.question("init"), "done")

    @property
    def _initialised(self) -> bool:
        """Whether this run has run `init` already."""
        return self._program.notes.get(self._program.question("init")) is not None

    @property
    def _has_local_backend(self) -> bool:
        def find_out() -> str:
            self.output("state", "pull")  # The backend is sure to be recorded only after a command that needs it.
            return initialised_backend(self._data_folder) or "local"

        return self._program.notes.recall(self._program.question("backend"), find_out) == "local"

    @property
    def _lock_option(self) -> str:
        return f"-lock-timeout={self._settings.lock_timeout:f}s" if self._settings.lock else "-lock=false"

    @property
    def _data_folder(self) -> Path:
        return self._program.working_folder / (self._program.env.get("TF_DATA_DIR") or ".terraform")

    def _backend_digest(self) -> str:
        """Return a line that changes with the backend options, and when someone else runs init with others."""
        digest = hashlib.sha256(_json(self._settings.backend_config).encode())
        for path in (*self._settings.backend_config_files, self._data_folder / "terraform.tfstate"):
            with suppress(FileNotFoundError):
                digest.update(path.read_bytes())
        return f"1 {digest.hexdigest()}\n"

    def _variables(self, overrides: Mapping[str, Any], name: str = "overrides.tfvars.json") -> list[str]:
        files = self._files(self._settings.variables_files, self._settings.variables, "variables.tfvars.json")
        files = self._files(files, dict(overrides), name)
        return [f"-var-file={path}" for path in files]

    def _files(self, files: list[Path], values: dict[str, Any], name: str) -> list[Path]:
        """Return the user's files, then a private one of `values`, which therefore win."""
        if not values:
            return files
        (path := self._private.file(name)).write_text(_json(values))
        return [*files, path]


def _json(values: dict[str, Any]) -> str:
    return json.dumps(values, indent=1, default=lambda item: item.isoformat() if isinstance(item, date) else str(item))
