# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""From a project folder to its backend and selected workspace.

A project with local state and no backend block, the commonest case, is settled here without parsing any HCL.
"""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import Any

from .._errors import HandoffError
from .backends.base import DEFAULT, Settings
from .backends.local import STATE_NAME, WORKSPACES_NAME
from .options import Request

CONFIGURATION = (".tf", ".tf.json", ".tofu", ".tofu.json")
TERRAGRUNT = ("terragrunt.hcl", "terragrunt.hcl.json")
# Matches every backend and cloud block, in HCL and in JSON, and little else.
_BLOCK = rb'(?m)(?:^|\{|\*/)[ \t]*(?:backend\b[ \t]*["\w/]|cloud[ \t]*[{/])|"(?:backend|cloud)"\s*:'


def find_backend(folder: Path, request: Request) -> Settings:
    """The explicit options, else the init cache, else the configuration, else local state."""
    given = request.backend_config
    if request.backend_config_files:
        from .configuration import read_arguments

        given = read_arguments(request.backend_config_files) | given
    if request.backend_type:
        return Settings(request.backend_type, without_nulls(given), folder)
    if any((folder / name).exists() for name in TERRAGRUNT):
        from .terragrunt import find_unit

        found = find_unit(folder, run=request.terragrunt)
        if isinstance(found, Settings):
            return found._replace(arguments=without_nulls(found.arguments | given))
        folder = found
    cache = read_init_cache(folder)
    files = files_that_match(folder, _BLOCK)
    if cache or files:
        from .configuration import choose_backend

        return choose_backend(folder, files, cache, given)
    if given:
        raise HandoffError(f"{folder} declares no backend for backend_config to complete. Add backend_type.")
    return Settings("local", {}, folder, initialised=True)


def selected_workspace(folder: Path) -> str:
    note = data_folder(folder) / "environment"
    return os.environ.get("TF_WORKSPACE") or (note.is_file() and note.read_text("utf-8-sig").strip()) or DEFAULT


def data_folder(folder: Path) -> Path:
    return folder / (os.environ.get("TF_DATA_DIR") or ".terraform")


def is_project(folder: Path) -> bool:
    marks = (STATE_NAME, WORKSPACES_NAME, ".terraform", *TERRAGRUNT)
    return folder.is_dir() and (any((folder / mark).exists() for mark in marks) or bool(configuration_files(folder)))


def configuration_files(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.iterdir()
        if path.name.endswith(CONFIGURATION) and path.name[0] != "." and path.is_file()
    )


def files_that_match(folder: Path, pattern: bytes) -> list[Path]:
    """The configuration files that are worth parsing."""
    return [path for path in configuration_files(folder) if re.search(pattern, path.read_bytes())]


def read_init_cache(folder: Path) -> dict[str, Any] | None:
    """The `type`, `config` and `hash` of the backend that `init` last set up."""
    path = data_folder(folder) / STATE_NAME
    if not path.is_file():
        return None
    try:
        cache = json.loads(path.read_bytes())
        if store := cache.get("state_store"):
            return {"type": f"state_store {store['type']}", "config": {}}
        backend = cache.get("backend")
        return {**backend, "type": str(backend["type"]), "config": dict(backend["config"])} if backend else None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise HandoffError(f"The init cache {path} is damaged. Delete it, and run `terraform init` again.") from None


def without_nulls(value: Any) -> Any:
    """Arguments without those that are unset, at any depth."""
    if isinstance(value, dict):
        return {name: without_nulls(item) for name, item in value.items() if item is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value
