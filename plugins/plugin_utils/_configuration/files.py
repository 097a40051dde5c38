# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds and reads configuration files."""

from __future__ import annotations

import json
import os
import shutil
from pathlib import Path

from .._common.errors import HandoffError
from .._hcl.blocks import Block
from .._hcl.folder import Folder
from .._hcl.parser import parse

MAX_BYTES = 16 << 20

_TOFU_SUFFIXES = (".tofu", ".tofu.json")
_SUFFIXES = (".tf", ".tf.json", *_TOFU_SUFFIXES)


def is_meant_for_tofu(folder: Path) -> bool:
    """Tell whether a project has files of OpenTofu's own, or a lock file that OpenTofu wrote."""
    lock = folder / ".terraform.lock.hcl"
    has_own_files = any(path for suffix in _TOFU_SUFFIXES for path in folder.glob(f"*{suffix}"))
    return has_own_files or (lock.is_file() and b'"tofu init"' in lock.read_bytes())


def reads_tofu_files(folder: Path, binary_path: str | None) -> bool:
    """Tell whether the program that runs a project is OpenTofu. This goes by its name: reading runs nothing."""
    if binary_path:
        found = Path(shutil.which(binary_path) or binary_path)
        # The name terraform may be a link to OpenTofu.
        if "tofu" in found.name or "tofu" in found.resolve().name:
            return True
        if "terraform" in found.name:
            return False
    return is_meant_for_tofu(folder) or not shutil.which("terraform")


def configuration_files(folder: Path, *, tofu: bool) -> list[Path]:
    """List the files in the order of loading. For OpenTofu `x.tofu` hides `x.tf`; Terraform does not see it."""
    try:
        names = {path.name for path in folder.iterdir() if path.name.endswith(_SUFFIXES) and path.is_file()}
    except OSError as error:
        raise HandoffError(f"Cannot read the folder {folder}: {error.strerror}.") from error
    for name in [name for name in names if name.endswith(_TOFU_SUFFIXES)]:
        names.discard(".tf".join(name.rsplit(".tofu", 1)) if tofu else name)
    paths = [folder / name for name in names if not name.startswith(".")]
    return sorted(paths, key=lambda path: (is_override(path), path.name))


def is_override(path: Path) -> bool:
    stem = Path(path.name.removesuffix(".json")).stem
    return stem == "override" or stem.endswith("_override")


def read_text(path: Path) -> str:
    """Return a file's text, whether it was saved as UTF-8 or UTF-16."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise HandoffError(f"{path} is larger than {MAX_BYTES >> 20} MiB, the limit for a configuration file.")
        data = path.read_bytes()
    except OSError as error:
        raise HandoffError(f"Cannot read {path}: {error.strerror}.") from error
    return data.decode(json.detect_encoding(data), errors="replace")


def parse_file(path: Path, base: Path | None = None, *, only: tuple[str, ...] = ()) -> Block:
    """Parse a file, as `parse` does. Messages name it from `base`, if that is given."""
    return parse(read_text(path), _name(path, base), only=only)


def read_folder(path: Path, *, tofu: bool, base: Path | None = None) -> Folder:
    """Read the files of one module, without parsing them yet. Messages name them from `base`, if that is given."""
    return Folder({_name(file, base): read_text(file) for file in configuration_files(path, tofu=tofu)})


def _name(path: Path, base: Path | None) -> str:
    return os.path.relpath(path, base) if base else str(path)
