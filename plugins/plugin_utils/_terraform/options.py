# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of the apply module, and the project that they describe."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._common.duration import parse_duration
from .._common.errors import HandoffError
from .._hcl.folder import configuration_files
from .program import Program
from .project import Project, Settings

_TEXTS = {"type": "list", "elements": "str"}
_OFF = {"type": "bool", "default": False}

ARGUMENTS: dict[str, dict[str, Any]] = {
    "project_path": {"type": "str"},
    "state": {"type": "str", "default": "present", "choices": ["present", "absent", "planned"]},
    "binary_path": {"type": "str"},
    "workspace": {"type": "str"},
    "variables": {"type": "dict"},
    "variables_files": _TEXTS,
    "targets": _TEXTS,
    "replace": _TEXTS,
    "plan_file": {"type": "str"},
    "check_destroy": _OFF,
    "include_sensitive": _OFF,
    "backend_config": {"type": "dict"},
    "backend_config_files": _TEXTS,
    "plugin_paths": _TEXTS,
    "init_reconfigure": _OFF,
    "provider_upgrade": _OFF,
    "parallelism": {"type": "int"},
    "lock": {"type": "bool", "default": True},
    "lock_timeout": {"type": "raw"},
}


@contextmanager
def open_project(options: Mapping[str, Any], base: Path, env: Mapping[str, str]) -> Iterator[Project]:
    """Open the project that the checked `options` describe. Relative paths start at `base`. Nothing is run yet."""
    # An unset variable often gives an empty value, which must not fall back to some other infrastructure.
    for name in ("project_path", "workspace", "plan_file"):
        if options[name] == "":
            raise HandoffError(f"{name} is empty. Give it a value, or leave it out.")
    folder = base / Path(options["project_path"] or ".").expanduser()
    if not folder.is_dir() or not configuration_files(folder, tofu=True):
        raise HandoffError(f"There is no .tf file in {folder}. Set project_path to the Terraform folder.")

    def paths(name: str) -> list[Path]:
        return [_existing(name, Path(path).expanduser(), folder, base) for path in options[name] or ()]

    settings = Settings(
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
        lock_timeout=parse_duration(options["lock_timeout"] or 0, "lock_timeout"),
    )
    binary = options["binary_path"]
    if binary and "/" in binary:
        binary = str(base / Path(binary).expanduser())
    program = Program(folder, binary, workspace=options["workspace"], env=env)
    with tempfile.TemporaryDirectory(prefix="handoff-apply-") as private:
        yield Project(program, settings, Path(private))


def _existing(option: str, path: Path, *folders: Path) -> Path:
    places = list(dict.fromkeys(folder / path for folder in folders))
    for place in places:
        if place.exists():
            return place
    raise HandoffError(f"{option} names {path}, but there is no {' and no '.join(map(str, places))}.")
