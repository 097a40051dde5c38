# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""From a project folder to its backend and selected workspace.

Ansible compiles what we import on every run, so each rarer case is imported where it is met. Local state with no
backend block, and a block that plainly matches the init cache, are settled without parsing any HCL.
"""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError
from .._common.log import Log
from .backends.base import DEFAULT, Settings
from .backends.local import STATE_NAME, WORKSPACES_NAME
from .options import SourceOptions

_CONFIGURATION = (".tf", ".tf.json", ".tofu", ".tofu.json")
_TERRAGRUNT = ("terragrunt.hcl", "terragrunt.hcl.json")
# Matches every backend and cloud block, in HCL and in JSON, and little else.
_BLOCK = r'(?m)(?:^|\{|\*/)[ \t]*(?:backend\b[ \t]*["\w/]|cloud[ \t]*[{/])|"(?:backend|cloud)"\s*:'


def find_backend(folder: Path, options: SourceOptions, log: Log) -> Settings:
    """The explicit options, else the init cache, else the configuration, else local state."""
    given = options.backend_config
    if options.backend_config_files:
        from .configuration import read_arguments

        given = read_arguments(options.backend_config_files) | given
    if options.backend_type:
        found = Settings(options.backend_type, {}, folder)
    elif any((folder / name).exists() for name in _TERRAGRUNT):
        from .terragrunt import rendered_backend, working_folder

        rendered = rendered_backend(folder) if options.terragrunt else None
        found = rendered or _own_backend(working_folder(folder), given, log)
    else:
        found = _own_backend(folder, given, log)
    arguments = _without_nulls(found.arguments | given)
    return found._replace(arguments=arguments, initialised=found.initialised and not given)


def selected_workspace(folder: Path) -> str:
    note = data_folder(folder) / "environment"
    return os.environ.get("TF_WORKSPACE") or (note.is_file() and note.read_text("utf-8-sig").strip()) or DEFAULT


def data_folder(folder: Path) -> Path:
    return folder / (os.environ.get("TF_DATA_DIR") or ".terraform")


def is_project(folder: Path) -> bool:
    marks = (STATE_NAME, WORKSPACES_NAME, ".terraform", *_TERRAGRUNT)
    return folder.is_dir() and (any((folder / mark).exists() for mark in marks) or bool(_configuration(folder)))


def _own_backend(folder: Path, given: dict[str, Any], log: Log) -> Settings:
    texts = _configuration(folder)
    files = [path for path, text in texts.items() if re.search(_BLOCK, text)]
    if (data_folder(folder) / STATE_NAME).exists():
        from .init_cache import read_init_cache

        if cache := read_init_cache(data_folder(folder)):
            plain = len(files) == 1 and cache.is_plainly_in(texts[files[0]])
            if texts and not plain and not cache.type.startswith("state_store"):
                from .configuration import check_cache

                check_cache(folder, files, cache, given, log)
            return Settings(cache.type, cache.config, folder, initialised=bool(texts))
    if files:
        from .configuration import declared_backend

        kind, arguments = declared_backend(folder, files, given)
        return Settings(kind, arguments, folder, initialised=kind == "local" and not arguments)
    if given:
        raise HandoffError(f"{folder} declares no backend for backend_config to complete. Add backend_type.")
    return Settings("local", {}, folder, initialised=True)


def _configuration(folder: Path) -> dict[Path, str]:
    paths = [path for path in folder.iterdir() if path.name.endswith(_CONFIGURATION) and path.name[0] != "."]
    contents = {path: path.read_bytes() for path in paths if path.is_file()}
    return {path: data.decode(json.detect_encoding(data), "replace") for path, data in contents.items()}


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_nulls(item) for name, item in value.items() if item is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value
