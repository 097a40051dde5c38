# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The project that the options of the apply module describe."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._common.duration import parse_duration
from .._common.errors import HandoffError
from .._configuration.files import configuration_files
from .commands import CommandOptions
from .notes import RunNotes
from .private import private_folder
from .program import Program
from .project import Project
from .terragrunt import Terragrunt, is_unit


@contextmanager
def open_project(
    options: Mapping[str, Any],
    base: Path,
    env: Mapping[str, str],
    *,
    notes_folder: Path | None = None,
    option_prefix: str = "",
) -> Iterator[Project]:
    """Open the project that the checked `options` describe. Relative paths start at `base`. Nothing is run yet.

    Openings that share a `notes_folder`, which must not outlast the run, ask for the version and run `init` only once.
    Messages put `option_prefix` before the name of an option.
    """
    folder = base / Path(options["project_path"] or ".").expanduser()
    if not folder.is_dir() or not (is_unit(folder) or configuration_files(folder, tofu=True)):
        raise HandoffError(f"There is no .tf file in {folder}. Set project_path to the Terraform folder.")

    def paths(name: str) -> list[Path]:
        return [_existing(option_prefix + name, Path(path).expanduser(), folder, base) for path in options[name] or ()]

    settings = CommandOptions(
        variables=options["variables"] or {},
        variables_files=paths("variables_files"),
        targets=options["targets"] or [],
        replace=options["replace"] or [],
        backend_config=options["backend_config"] or {},
        backend_config_files=paths("backend_config_files"),
        plugin_paths=paths("plugin_paths"),
        init_reconfigure=options["init_reconfigure"],
        provider_upgrade=options["provider_upgrade"],
        parallelism=options["parallelism"],
        lock=options["lock"],
        lock_timeout=parse_duration(options["lock_timeout"] or 0, f"{option_prefix}lock_timeout"),
        option_prefix=option_prefix,
    )
    binary = options["binary_path"]
    if binary and "/" in binary:
        binary = str(base / Path(binary).expanduser())
    binary_option = f"{option_prefix}binary_path" + (" (or binary_path in the inventory file)" if option_prefix else "")
    program_type = Terragrunt if is_unit(folder) else Program
    with private_folder() as private:
        program = program_type(
            folder,
            binary,
            workspace=options["workspace"],
            env=env,
            private=private,
            notes=RunNotes(notes_folder),
            binary_option=binary_option,
        )
        yield Project(program, settings, private)


def _existing(option: str, path: Path, *folders: Path) -> Path:
    places = list(dict.fromkeys(folder / path for folder in folders))
    for place in places:
        if place.exists():
            return place
    raise HandoffError(f"{option} names {path}, but there is no {' and no '.join(map(str, places))}.")
