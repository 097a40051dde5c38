# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The backend of a Terragrunt unit."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from .._common.errors import HandoffError, listing
from .backends.base import Settings
from .backends.local import STATE_NAME, WORKSPACES_NAME
from .discovery import data_folder
from .init_cache import read_init_cache

_RENDER_SECONDS = 300
# Keys of `remote_state.config` that tell Terragrunt how to create the bucket, and never reach Terraform.
_OWN_KEY = re.compile(
    r"(skip_)?accesslogging_.*|(skip|enable|disable)_bucket_.*|bucket_sse_.*|(s3_bucket|dynamodb_table)_tags"
    r"|gcs_bucket_labels|location|project|disable_aws_client_checksums|enable_lock_table_ssencryption"
)


def rendered_backend(unit: Path) -> Settings | None:
    """From `remote_state`, if the unit has one. Rendering runs whatever the unit's functions run."""
    if not (program := shutil.which("terragrunt")):
        raise HandoffError("terragrunt is not on the controller's PATH. Install it, or remove `terragrunt: true`.")
    command = [program, "render", "--json", "--non-interactive", "--no-color"]
    try:
        done = subprocess.run(
            command, cwd=unit, stdin=subprocess.DEVNULL, capture_output=True, timeout=_RENDER_SECONDS, check=True
        )
        rendered = json.loads(done.stdout)
    except (subprocess.SubprocessError, ValueError):
        # Its messages quote the unit's files and the output of their commands, which may hold secrets.
        raise HandoffError(f"`terragrunt render --json` failed in {unit}. Run it there to see why.") from None
    if not (remote := rendered.get("remote_state")):
        return None
    arguments = {name: value for name, value in (remote.get("config") or {}).items() if not _OWN_KEY.fullmatch(name)}
    if remote["backend"] == "local" and not Path(arguments.get("path", "")).is_absolute():
        return None
    if remote["backend"] == "s3" and rendered.get("iam_role"):
        arguments.setdefault("assume_role", {"role_arn": rendered["iam_role"]})
    return Settings(remote["backend"], arguments, next(iter(_working_folders(unit)), unit))


def working_folder(unit: Path) -> Path:
    """Where Terragrunt last ran Terraform for the unit."""
    folders = _working_folders(unit)
    if not folders:
        raise HandoffError(
            f"{unit} is a Terragrunt unit with nothing in its cache. Run `terragrunt init` there, "
            "or set `terragrunt: true` to let Terragrunt be asked for the backend."
        )
    caches = [read_init_cache(data_folder(folder)) for folder in folders]
    remote = [(cache.type, cache.config) for cache in caches if cache and cache.type != "local"]
    if len(folders) > 1 and not (remote and remote.count(remote[0]) == len(folders)):
        raise HandoffError(
            f"Terragrunt has left several working folders, which may mean different states: "
            f"{listing(map(str, folders))}. Delete those that are out of date, or set `terragrunt: true`."
        )
    return folders[0]


def _working_folders(unit: Path) -> list[Path]:
    """Newest first. Older versions work in the unit itself when it has no source."""
    found = []
    for parent, children, _ in os.walk(unit / ".terragrunt-cache"):
        children[:] = [name for name in children if not name.startswith(".")]
        if _was_used(Path(parent)):
            found.append(Path(parent))
            children.clear()
    return sorted(found, key=os.path.getmtime, reverse=True) or [unit] * _was_used(unit)


def _was_used(folder: Path) -> bool:
    return any((folder / name).exists() for name in (data_folder(Path()) / STATE_NAME, STATE_NAME, WORKSPACES_NAME))
