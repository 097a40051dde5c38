# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The source options, checked and put in one shape."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from .._common.errors import HandoffError
from .._common.options import Spec, check_options, check_value

_PLACES = {"type": "list", "elements": "name", "empty": "error"}
SPEC: Spec = {
    "project_path": _PLACES,
    "state_file": _PLACES,
    "backend_type": {"type": "str"},
    "backend_config": {"type": "dict"},
    "backend_config_files": {"type": "list", "elements": "name"},
    "workspace": _PLACES,
    "passphrase": {"type": "list", "elements": "name"},
    "binary_path": {"type": "str"},
    "terragrunt": {"type": "bool", "empty": "unset"},
    "request_timeout": {"type": "duration"},
    "missing_state": {"type": "str", "choices": ["error", "empty"], "empty": "unset"},
    "record": {"type": "raw", "empty": "error"},
}
"""The options of `doc_fragments/_source.py`. They have no defaults here, so that an entry of `sources` can inherit."""
SOURCE_OPTIONS = tuple(SPEC)
PLACE_OPTIONS = ("project_path", "state_file", "backend_type", "backend_config", "backend_config_files")
"""The options that say where a state is. The others choose a workspace there, or say how to read it."""

_RECORD_BACKEND: Spec = {
    "backend_type": {
        "type": "str",
        "required": True,
        "choices": ["azurerm", "consul", "gcs", "kubernetes", "pg", "s3"],
    },
    "backend_config": {"type": "dict", "default": {}},
}
_PROJECT_OPTIONS = ("project_path", "backend_type", "backend_config", "backend_config_files", "workspace")


class SourceOptions(NamedTuple):
    """What the user wrote about where state is: the options at the top level, or one entry of `sources`.

    With lists and globs it can mean many states. Reading turns it into one `Source` for each.
    """

    base: Path
    """The folder where relative paths start."""
    name: str = ""
    project_path: list[str] = []  # noqa: RUF012 (no default here is ever changed)
    state_file: list[str] = []  # noqa: RUF012
    backend_type: str = ""
    backend_config: dict[str, Any] = {}  # noqa: RUF012
    backend_config_files: list[Path] = []  # noqa: RUF012
    workspace: list[str] = []  # noqa: RUF012
    passphrase: list[str] = []  # noqa: RUF012
    binary_path: str | None = None
    terragrunt: bool = False
    request_timeout: float = 10
    missing_state: str = "error"
    record: str | dict[str, Any] = ""
    """Where the record is kept, if not beside the state: the whole path of a folder, or a backend."""

    @property
    def sets_backend(self) -> bool:
        return bool(self.backend_type or self.backend_config or self.backend_config_files)


def read_source_options(options: Mapping[str, Any], base: Path) -> list[SourceOptions]:
    """Return one value for each entry of `sources`, for which the other options are defaults; else just one."""
    defaults = SourceOptions(base.absolute())
    shared = {name: options[name] for name in SPEC if options.get(name) is not None}
    entries = options.get("sources")
    if entries is None:
        return [with_options(defaults, shared)]
    if not isinstance(entries, list) or not entries or not all(isinstance(entry, dict) for entry in entries):
        raise HandoffError("sources must be a list of one or more maps, such as `- project_path: network`.")
    if misplaced := shared.keys() & {"project_path", "state_file"}:
        raise HandoffError(f"{min(misplaced)} cannot stand beside sources. Make it an entry of sources.")
    defaults = with_options(defaults, shared)
    found: list[SourceOptions] = []
    for number, entry in enumerate(entries, 1):
        try:
            one = with_options(defaults, entry)
            if one.name and any(one.name == other.name for other in found):
                raise HandoffError(f"The name {one.name!r} is taken by an earlier entry. Give each its own.")
        except HandoffError as error:
            raise HandoffError(f"Entry {number} of sources: {error}") from None
        found.append(one)
    return found


def with_options(defaults: SourceOptions, given: Mapping[str, Any]) -> SourceOptions:
    """Check the given options, and return the defaults with those in their place. `backend_config` is merged."""
    checked = check_options(given, {"name": {"type": "str"}, **SPEC})
    own = {name: value for name, value in checked.items() if value is not None}
    if "state_file" in own and (others := [name for name in _PROJECT_OPTIONS if own.get(name)]):
        raise HandoffError(f"state_file names the state itself, so {others[0]} has no meaning beside it. Remove one.")
    if own.get("request_timeout") == 0:
        raise HandoffError("request_timeout is 0. Give the seconds that a server may stay silent, such as 10.")
    if "backend_config" in own:
        own["backend_config"] = defaults.backend_config | _plain(own["backend_config"])
    if "record" in own:
        own["record"] = _read_record(own["record"], defaults.base)
    if "backend_config_files" in own:
        own["backend_config_files"] = [defaults.base / Path(path).expanduser() for path in own["backend_config_files"]]
    if "binary_path" in own:
        binary = own["binary_path"]
        own["binary_path"] = str(defaults.base / Path(binary).expanduser()) if "/" in binary else binary or None
    return defaults._replace(**own)


def _read_record(value: object, base: Path) -> str | dict[str, Any]:
    if isinstance(value, Mapping):
        return _plain(check_options(value, _RECORD_BACKEND, place="record"))
    if isinstance(value, bool | list) or "://" in str(value):
        raise HandoffError("record takes the path of a folder, or a map with backend_type and backend_config.")
    return str(base / Path(check_value(value, {"type": "name"}, "record")).expanduser())


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return plain values, in place of Ansible's subclasses."""
    return dict(json.loads(json.dumps(values, default=str)))
