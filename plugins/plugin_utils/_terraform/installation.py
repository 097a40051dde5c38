# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What `init` has put in a project's data folder, and whether the project needs more."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError
from .._configuration.files import parse_file
from .._hcl.expressions import literal
from .._hcl.folder import Folder
from .program import Program


def lacks_init(program: Program, data_folder: Path) -> bool:
    """Tell whether a locked provider, a called module or the backend is missing from the data folder."""
    try:
        files = program.read_files()
        return (
            _lacks_provider(program.working_folder, data_folder)
            or _lacks_module(files, data_folder)
            or _lacks_backend(files, data_folder)
        )
    except HandoffError:
        return False  # A broken file is for Terraform to report.


def initialised_backend(data_folder: Path) -> str | None:
    """Return the type of the backend that `init` has recorded, if it has."""
    backend = _read(data_folder / "terraform.tfstate").get("backend")
    return backend["type"] if backend else None


def _lacks_provider(folder: Path, data_folder: Path) -> bool:
    lock_file = folder / ".terraform.lock.hcl"
    for provider in parse_file(lock_file).blocks("provider", 1) if lock_file.is_file() else ():
        if version := provider.get("version"):
            # A package is often a link into a mirror or a cache, which a restored data folder may have outlived.
            packages = (data_folder / "providers" / provider.labels[0] / str(literal(version))).glob("*")
            if not any(package.is_dir() for package in packages):
                return True
    return False


def _lacks_module(files: Folder, data_folder: Path) -> bool:
    installed = {entry["Key"] for entry in _read(data_folder / "modules/modules.json").get("Modules", ())}
    return not installed.issuperset(files.names("module"))


def _lacks_backend(files: Folder, data_folder: Path) -> bool:
    return initialised_backend(data_folder) is None and any(
        block.blocks("backend", 1) or block.blocks("cloud") for block in files.blocks("terraform")
    )


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError):
        return {}
