# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""From a project folder to its backend and selected workspace.

Every run of Ansible loads what we import, so each rarer case is imported where it is met. Local state with no
backend block, and a block that plainly matches the init cache, are settled without parsing any HCL.
"""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError
from .._common.log import Log
from .backends.base import DEFAULT, Settings
from .layout import STATE_NAME, configuration_texts, data_folder, is_terragrunt_unit
from .options import SourceOptions

# Matches every backend and cloud block, in HCL and in JSON, and little else.
_BLOCK = r'(?m)(?:^|\{|\*/)[ \t]*(?:backend\b[ \t]*["\w/]|cloud[ \t]*[{/])|"(?:backend|cloud)"\s*:'


def find_backend(folder: Path, options: SourceOptions, log: Log) -> Settings:
    """Take the backend from the explicit options, else the init cache, else the configuration. Else it is local."""
    given = options.backend_config
    if options.backend_config_files:
        from .configuration import read_arguments

        given = read_arguments(options.backend_config_files) | given
    if options.backend_type:
        found = Settings(options.backend_type, {}, folder)
    elif is_terragrunt_unit(folder):
        from .terragrunt import Unit

        unit = Unit(folder, render=options.terragrunt)
        found = unit.rendered_backend() or _own_backend(unit.working_folder(), given, options.binary_path, log)
        if found.type == "s3":
            found = found._replace(role=unit.role(log))
    else:
        found = _own_backend(folder, given, options.binary_path, log)
    arguments = without_nulls(found.arguments | given)
    return found._replace(arguments=arguments, initialised=found.initialised and not given)


def selected_workspace(folder: Path) -> str:
    """Return the workspace that Terraform would use in the folder."""
    note = data_folder(folder) / "environment"
    selected = note.read_text("utf-8-sig").strip() if note.is_file() else ""
    return os.environ.get("TF_WORKSPACE") or selected or DEFAULT


def _own_backend(folder: Path, given: dict[str, Any], binary_path: str | None, log: Log) -> Settings:
    """Return the backend of a plain Terraform folder. `given` are the arguments that will be laid over it."""
    texts = configuration_texts(folder)
    files = [path for path, text in texts.items() if re.search(_BLOCK, text)]
    if (data_folder(folder) / STATE_NAME).exists():
        from .init_cache import read_init_cache

        if cache := read_init_cache(data_folder(folder)):
            plain = len(files) == 1 and cache.is_plainly_in(texts[files[0]])
            if texts and not plain and not cache.type.startswith("state_store"):
                from .configuration import check_cache

                check_cache(folder, files, cache, given, binary_path, log)
            return Settings(cache.type, cache.config, folder, initialised=bool(texts))
    if files:
        from .configuration import declared_backend

        kind, arguments = declared_backend(folder, files, given, binary_path)
        return Settings(kind, arguments, folder, initialised=kind == "local" and not arguments)
    if given:
        raise HandoffError(f"{folder} declares no backend for backend_config to complete. Add backend_type.")
    return Settings("local", {}, folder, initialised=True)


def without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: without_nulls(item) for name, item in value.items() if item is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value
