# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The source options, checked and put in one shape."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from .._common.errors import HandoffError, suggest


class SourceOptions(NamedTuple):
    """The options at the top level, or one entry of `sources`."""

    base: Path
    """The folder where relative paths start."""
    name: str
    project_path: list[str]
    state_file: list[str]
    backend_type: str
    backend_config: dict[str, Any]
    backend_config_files: list[Path]
    workspace: list[str]
    passphrase: list[str]
    binary_path: str | None
    terragrunt: bool
    request_timeout: float
    missing_state: str

    @property
    def sets_backend(self) -> bool:
        return bool(self.backend_type or self.backend_config or self.backend_config_files)


_ENTRY_KEYS = SourceOptions._fields[1:]
SOURCE_OPTIONS = SourceOptions._fields[2:]
_PROJECT_OPTIONS = ("project_path", "backend_type", "backend_config", "backend_config_files", "workspace")


def read_source_options(options: Mapping[str, Any], base: Path) -> list[SourceOptions]:
    """Return one value for each entry of `sources`, for which the other options are defaults; else just one."""
    # The round trip leaves plain values, in place of Ansible's subclasses.
    plain = json.loads(json.dumps({name: options.get(name) for name in (*SOURCE_OPTIONS, "sources")}, default=str))
    entries, base = plain.pop("sources"), base.absolute()
    shared = _given(plain)
    if entries is None:
        return [_source_options(shared, {}, base)]
    if not isinstance(entries, list) or not entries or not all(isinstance(entry, dict) for entry in entries):
        raise HandoffError("sources must be a list of one or more maps, such as `- project_path: network`.")
    for name in shared.keys() & {"project_path", "state_file"}:
        raise HandoffError(f"{name} cannot stand beside sources. Make it an entry of sources.")
    found: list[SourceOptions] = []
    for number, entry in enumerate(entries, 1):
        try:
            for name in sorted(entry.keys() - set(_ENTRY_KEYS)):
                raise HandoffError(f"{name!r} is not an option. {suggest(name, _ENTRY_KEYS)}")
            one = _source_options(_given(entry), shared, base)
            if one.name and any(one.name == other.name for other in found):
                raise HandoffError(f"The name {one.name!r} is taken by an earlier entry. Give each its own.")
        except HandoffError as error:
            raise HandoffError(f"Entry {number} of sources: {error}") from None
        found.append(one)
    return found


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _source_options(own: dict[str, Any], shared: dict[str, Any], base: Path) -> SourceOptions:
    if "state_file" in own:
        for name in filter(own.get, _PROJECT_OPTIONS):
            raise HandoffError(f"state_file names the state itself, so {name} has no meaning beside it. Remove one.")
    merged = shared | own
    configs = [part.get("backend_config", {}) for part in (shared, own)]
    if not all(isinstance(config, dict) for config in configs):
        raise HandoffError("backend_config must be a map of the backend's arguments, such as `bucket: my-states`.")
    binary = _text(merged, "binary_path")
    return SourceOptions(
        base=base,
        name=_text(merged, "name"),
        project_path=_places(merged, "project_path"),
        state_file=_places(merged, "state_file"),
        backend_type=_text(merged, "backend_type"),
        backend_config=configs[0] | configs[1],
        backend_config_files=[base / Path(path).expanduser() for path in _texts(merged, "backend_config_files")],
        workspace=_places(merged, "workspace"),
        passphrase=_texts(merged, "passphrase"),
        binary_path=str(base / Path(binary).expanduser()) if "/" in binary else binary or None,
        terragrunt=_choice(merged, "terragrunt", "false", "true") == "true",
        request_timeout=_timeout(merged.get("request_timeout")),
        missing_state=_choice(merged, "missing_state", "error", "empty"),
    )


def _text(options: Mapping[str, Any], name: str) -> str:
    if isinstance(value := options.get(name, ""), list | dict):
        raise HandoffError(f"{name} must be one value, not a list or a map.")
    return str(value)


def _texts(options: Mapping[str, Any], name: str) -> list[str]:
    value = options.get(name, [])
    values = value if isinstance(value, list) else [value]
    if not all(type(item) in (str, int) for item in values):
        raise HandoffError(f"{name} must be text or a list of texts. Put quotes around a value such as 1.10 or no.")
    return list(map(str, values))


def _places(options: Mapping[str, Any], name: str) -> list[str]:
    """An empty value, as an unset variable gives, must not fall back to some other state."""
    texts = _texts(options, name)
    if name in options and not (texts and all(texts)):
        raise HandoffError(f"{name} is empty. Give it a value, or remove it to use the default.")
    return texts


def _choice(options: Mapping[str, Any], name: str, *choices: str) -> str:
    value = _text(options, name).lower() or choices[0]
    if value not in choices:
        raise HandoffError(f"{name} is {value!r}, but must be {' or '.join(choices)}.")
    return value


def _timeout(value: object) -> float:
    if value is None:
        return 10
    from .._common.duration import parse_duration

    if not (seconds := parse_duration(value, "request_timeout")):
        raise HandoffError("request_timeout is 0. Give the seconds that a server may stay silent, such as 10.")
    return seconds
