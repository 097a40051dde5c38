# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a Terraform project or a Terragrunt unit keeps in its folder."""

from __future__ import annotations

import json
import os
from pathlib import Path

STATE_NAME = "terraform.tfstate"
"""The name of a local state, and also of the init cache in the data folder."""
WORKSPACES_NAME = "terraform.tfstate.d"
TERRAGRUNT_NAMES = ("terragrunt.hcl", "terragrunt.hcl.json")

_CONFIGURATION = (".tf", ".tf.json", ".tofu", ".tofu.json")


def data_folder(folder: Path) -> Path:
    """Return the folder that `init` fills."""
    return folder / (os.environ.get("TF_DATA_DIR") or ".terraform")


def is_terragrunt_unit(folder: Path) -> bool:
    return any((folder / name).exists() for name in TERRAGRUNT_NAMES)


def is_project(folder: Path) -> bool:
    """Tell whether the folder holds a configuration, a local state or a Terragrunt unit."""
    marks = (STATE_NAME, WORKSPACES_NAME, ".terraform", *TERRAGRUNT_NAMES)
    return folder.is_dir() and (any((folder / mark).exists() for mark in marks) or bool(_configuration_files(folder)))


def configuration_texts(folder: Path) -> dict[Path, str]:
    """Return the text of each configuration file, unparsed."""
    contents = {path: path.read_bytes() for path in _configuration_files(folder)}
    return {path: data.decode(json.detect_encoding(data), "replace") for path, data in contents.items()}


def _configuration_files(folder: Path) -> list[Path]:
    paths = (path for path in folder.iterdir() if path.name.endswith(_CONFIGURATION))
    return [path for path in paths if not path.name.startswith(".") and path.is_file()]
