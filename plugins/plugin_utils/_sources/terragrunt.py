# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The backend, working folder and AWS role of a Terragrunt unit."""

from __future__ import annotations

import base64
import hashlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError, listing
from .._common.log import Log
from .backends.base import Settings
from .init_cache import read_init_cache
from .layout import STATE_NAME, TERRAGRUNT_NAMES, WORKSPACES_NAME, data_folder

_RENDER_SECONDS = 300
# Keys of `remote_state.config` that tell Terragrunt how to create the bucket, and never reach Terraform.
_OWN_KEY = re.compile(
    r"(skip_)?accesslogging_.*|(skip|enable|disable)_bucket_.*|bucket_sse_.*|(s3_bucket|dynamodb_table)_tags"
    r"|gcs_bucket_labels|location|project|disable_aws_client_checksums|enable_lock_table_ssencryption"
)
# The settings that bear on reading, each with the environment variables that win over it.
_VARIABLES = {
    "download_dir": ("TG_DOWNLOAD_DIR", "TERRAGRUNT_DOWNLOAD", "TERRAGRUNT_DOWNLOAD_DIR"),
    "iam_role": ("TG_IAM_ASSUME_ROLE", "TERRAGRUNT_IAM_ROLE"),
    "iam_assume_role_duration": ("TG_IAM_ASSUME_ROLE_DURATION", "TERRAGRUNT_IAM_ASSUME_ROLE_DURATION"),
    "iam_assume_role_session_name": ("TG_IAM_ASSUME_ROLE_SESSION_NAME", "TERRAGRUNT_IAM_ASSUME_ROLE_SESSION_NAME"),
    "iam_web_identity_token": (
        "TG_IAM_ASSUME_ROLE_WEB_IDENTITY_TOKEN",
        "TERRAGRUNT_IAM_WEB_IDENTITY_TOKEN",
        "TERRAGRUNT_IAM_ASSUME_ROLE_WEB_IDENTITY_TOKEN",
    ),
}
_INCLUDE = r"""(?mx) ^[^\#\n]*? \bpath \s*=\s*
    (?: (?P<search>find_in_parent_folders) \( \s* (?:"(?P<name>[^"$]+)")? | "(?P<path>[^"$]+\.hcl)" )"""
_COMPUTED = object()
"""Stands for a setting that is an expression, which only Terragrunt can evaluate."""


class Unit:
    """A Terragrunt unit. With `render`, Terragrunt is asked for its settings; else they are read from its files."""

    def __init__(self, folder: Path, *, render: bool) -> None:
        self._folder = folder
        self._settings = _render(folder) if render else _written_settings(folder)
        for name, variables in _VARIABLES.items():
            if value := next(filter(None, map(os.environ.get, variables)), None):
                self._settings[name] = value

    def rendered_backend(self) -> Settings | None:
        """Return the backend in `remote_state`, if Terragrunt was asked and that block alone locates the state."""
        from .configuration import arguments_from_environment

        if not (remote := self._settings.get("remote_state")):
            return None
        config = {name: value for name, value in (remote.get("config") or {}).items() if not _OWN_KEY.fullmatch(name)}
        folder = next(iter(self._working_folders()), self._folder)
        # Without `generate`, Terragrunt passes the arguments as flags, which come after those of the environment.
        flags = arguments_from_environment(folder)
        arguments = config | flags if remote.get("generate") else flags | config
        if remote["backend"] == "local" and not Path(arguments.get("path", "")).is_absolute():
            return None
        return Settings(remote["backend"], arguments, folder)

    def role(self, log: Log) -> dict[str, Any] | None:
        """Return the parameters for STS of the role that Terragrunt assumes before it starts Terraform."""
        arn, token = self._settings.get("iam_role"), self._settings.get("iam_web_identity_token")
        if not arn:
            return None
        if _COMPUTED in (arn, token):
            log.warning(
                f"The iam_role of the Terragrunt unit {self._folder} depends on an expression, so its state is read "
                "without that role. Set `terragrunt: true`, or TG_IAM_ASSUME_ROLE."
            )
            return None
        if token and os.path.isfile(file := self._folder / token):  # noqa: PTH113 (a token is too long a name for Path)
            token = file.read_text().strip()
        parameters = {
            "RoleArn": arn,
            "RoleSessionName": self._known("iam_assume_role_session_name"),
            "DurationSeconds": self._duration(),
            "WebIdentityToken": token,
        }
        return {name: value for name, value in parameters.items() if value}

    def working_folder(self) -> Path:
        """Return the folder in which Terragrunt last ran Terraform for the unit."""
        folders = self._working_folders()
        if not folders:
            raise HandoffError(
                f"{self._folder} is a Terragrunt unit with nothing in its cache. Run `terragrunt init` there, "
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

    def _known(self, name: str) -> Any:
        value = self._settings.get(name)
        return None if value is _COMPUTED else value

    def _duration(self) -> int:
        seconds = str(self._known("iam_assume_role_duration") or 0)
        if not seconds.isdecimal():
            raise HandoffError(f"The duration of the role of {self._folder} is {seconds!r}. Give whole seconds.")
        return int(seconds)

    def _working_folders(self) -> list[Path]:
        """Return the folders that Terraform has used, newest first."""
        found = [folder for cache in self._caches() for folder in _used_folders(cache)]
        if found:
            return sorted(found, key=os.path.getmtime, reverse=True)
        # Older versions of Terragrunt work in the unit itself when it has no source.
        return [self._folder] if _was_used(self._folder) else []

    def _caches(self) -> set[Path]:
        if not (shared := self._known("download_dir")):
            return {self._folder / ".terragrunt-cache"}
        # Units share a download folder, in which Terragrunt names each after the hash of its path.
        digests = (hashlib.sha1(bytes(path), usedforsecurity=False) for path in (self._folder, self._folder.resolve()))
        names = (base64.urlsafe_b64encode(digest.digest()).decode().rstrip("=") for digest in digests)
        return {self._folder / shared / name for name in names}


def _render(unit: Path) -> dict[str, Any]:
    """Ask Terragrunt for the unit's settings. This runs whatever the unit's functions run."""
    if not (program := shutil.which("terragrunt")):
        raise HandoffError("terragrunt is not on the controller's PATH. Install it, or remove `terragrunt: true`.")
    command = [program, "render", "--json", "--non-interactive", "--no-color"]
    try:
        done = subprocess.run(
            command, cwd=unit, stdin=subprocess.DEVNULL, capture_output=True, timeout=_RENDER_SECONDS, check=True
        )
        return dict(json.loads(done.stdout))
    except (subprocess.SubprocessError, ValueError):
        # Its messages quote the unit's files and the output of their commands, which may hold secrets.
        raise HandoffError(f"`terragrunt render --json` failed in {unit}. Run it there to see why.") from None


def _written_settings(unit: Path) -> dict[str, Any]:
    """Read the settings of `_VARIABLES` from the unit's file, and from the files that it plainly includes."""
    own = next(unit / name for name in TERRAGRUNT_NAMES if (unit / name).exists())
    settings: dict[str, Any] = {}
    for path in [*_included_files(own), own]:
        if re.search("iam_|download_dir", path.read_text(errors="replace")):
            settings |= _settings_in(path)
    return settings


def _included_files(own: Path) -> list[Path]:
    files = []
    for match in re.finditer(_INCLUDE, own.read_text(errors="replace")):
        if match["search"]:
            candidates = [folder / (match["name"] or TERRAGRUNT_NAMES[0]) for folder in own.parent.parents]
        else:
            candidates = [own.parent / match["path"]]
        files += [path for path in candidates if path.is_file()][:1]
    return files


def _settings_in(path: Path) -> dict[str, Any]:
    from .._configuration.files import parse_file
    from .._hcl.expressions import NotLiteral, literal

    settings = {}
    for name, expression in parse_file(path).arguments.items():
        if name in _VARIABLES:
            try:
                value = literal(expression)
            except NotLiteral:
                value = _COMPUTED
            # In a JSON file an expression is written as a template.
            settings[name] = _COMPUTED if "${" in str(value) else value
    return settings


def _used_folders(cache: Path) -> list[Path]:
    found = []
    for parent, children, _ in os.walk(cache):
        children[:] = [name for name in children if not name.startswith(".")]
        if _was_used(Path(parent)):
            found.append(Path(parent))
            children.clear()
    return found


def _was_used(folder: Path) -> bool:
    return any((folder / name).exists() for name in (data_folder(Path()) / STATE_NAME, STATE_NAME, WORKSPACES_NAME))
