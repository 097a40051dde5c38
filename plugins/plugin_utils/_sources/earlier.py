# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads the files of the `since` option: earlier states, saved plans, and plans as JSON."""

from __future__ import annotations

import glob
import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .._common.errors import HandoffError
from .._state import formats
from .._state.addresses import Key
from .._state.model import State
from .backends.base import Settings
from .source import Source
from .stores import is_glob

_WANTED = "Give a state from before the apply, a saved plan, or what `terraform show -json PLAN` prints."


class Earlier(NamedTuple):
    """A state as it was before an apply. The other fields are known only from a plan's JSON."""

    path: Path
    state: State
    is_plan_json: bool = False
    created: Mapping[str, str] = {}
    """The type of each resource that the plan creates or replaces, by its address."""
    destroyed: Collection[str] = ()
    """The addresses of the resources that the plan destroys, replaces or forgets."""
    forcing: Mapping[str, Sequence[Sequence[Key]]] = {}
    """By address, the paths of the attributes for whose change the plan replaces a resource."""


def read_earlier(patterns: list[str], base: Path, sources: list[Source]) -> list[Earlier]:
    """Read the files that these paths and globs mean. An encrypted one opens with the key of any of the sources."""
    paths = dict.fromkeys(path for pattern in patterns for path in _expand(pattern, base))
    try:
        return [_read(path, sources) for path in paths]
    except OSError as error:
        raise HandoffError(f"Cannot read {error.filename}, which since names: {error.strerror}. {_WANTED}") from None


def _expand(pattern: str, base: Path) -> Iterator[Path]:
    path = Path(pattern).expanduser()
    if not is_glob(pattern) or (base / path).exists():
        yield base / path
    elif names := sorted(glob.glob(str(path), root_dir=base)):  # noqa: PTH207 (takes absolute patterns too)
        yield from (base / name for name in names)
    else:
        raise HandoffError(f"since has {pattern!r}, which matches no file, starting from {base}.")


def _read(path: Path, sources: list[Source]) -> Earlier:
    origin = f"{path}, which since names,"
    _check_size(path.stat().st_size, origin)
    data = path.read_bytes()
    if not data.strip():
        if all(source.options.missing_state == "empty" for source in sources):
            return Earlier(path, State([], {}))
        raise HandoffError(
            f"{origin} is empty. Either the command that wrote it failed, or there was no state yet: "
            "for a first apply, set `missing_state: empty`."
        )
    if re.match(rb'\s*\{"@level"', data):
        raise HandoffError(f"{origin} is the log that `terraform plan -json` prints, which holds no state. {_WANTED}")
    document = _decode(data, origin)
    if isinstance(document.get("encryption_version"), str):
        document = _decode(_decrypt(document, origin, sources), origin)
    if isinstance(document.get("format_version"), str) and formats.is_plan(document):
        return _of_plan_json(path, document, origin)
    return Earlier(path, formats.read_document(document, origin))


def _decode(data: bytes, origin: str) -> dict[str, Any]:
    """Return a JSON document, or the state from before a saved plan."""
    if not data.startswith(b"PK"):
        return formats.decode(data, origin)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as plan:
            refreshed = _state_in(plan, "tfstate", origin)
            if "tfstate-prev" not in plan.namelist():  # Before Terraform 0.15.4.
                return refreshed
            applied = _state_in(plan, "tfstate-prev", origin)
        # The refreshed resources count, so that drift is no change. The outputs and data sources beside them are
        # already the plan's, or are missing if the plan cannot know them, so these come from the last apply.
        resources = [resource for resource in refreshed["resources"] if resource["mode"] != "data"]
        resources += [resource for resource in applied["resources"] if resource["mode"] == "data"]
        return refreshed | {"resources": resources, "outputs": applied["outputs"]}
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, TypeError):
        raise HandoffError(f"{origin} is a damaged plan, or another kind of archive. {_WANTED}") from None


def _state_in(plan: zipfile.ZipFile, name: str, origin: str) -> dict[str, Any]:
    _check_size(plan.getinfo(name).file_size, origin)
    return formats.decode(plan.read(name), origin)


def _check_size(size: int, origin: str) -> None:
    if size > formats.MAX_BYTES:
        raise HandoffError(f"{origin} is larger than {formats.MAX_BYTES >> 30} GiB, the limit for a state.")


def _decrypt(envelope: dict[str, Any], origin: str, sources: list[Source]) -> bytes:
    from .encryption import decrypt

    failure = None
    for source in sources:
        settings = source.backend.settings if source.backend else Settings("local", {}, source.options.base)
        try:
            return decrypt(envelope, settings, source.options)
        except HandoffError as error:
            failure = error
    raise HandoffError(f"{origin} cannot be decrypted: {failure} Or give what `tofu show -json PLAN` prints.")


def _of_plan_json(path: Path, plan: dict[str, Any], origin: str) -> Earlier:
    try:
        prior = {**(plan.get("prior_state") or {}), "format_version": plan["format_version"]}
        entries = [entry for entry in plan.get("resource_changes") or () if not entry.get("deposed")]
        changes = {entry["address"]: entry["change"] for entry in entries}
        # The outputs of `prior_state` are already the plan's.
        outputs = {
            name: {"value": change["before"], "sensitive": change.get("before_sensitive")}
            for name, change in (plan.get("output_changes") or {}).items()
            if change.get("before") is not None
        }
        prior["values"] = {**(prior.get("values") or {}), "outputs": outputs}
        return Earlier(
            path,
            formats.read_document(prior, origin),
            is_plan_json=True,
            created={entry["address"]: entry["type"] for entry in entries if "create" in entry["change"]["actions"]},
            destroyed={address for address, change in changes.items() if {"delete", "forget"} & set(change["actions"])},
            forcing={
                address: list(map(tuple, change.get("replace_paths") or ())) for address, change in changes.items()
            },
        )
    except (AttributeError, LookupError, TypeError):
        raise HandoffError(f"{origin} is a damaged plan: a change has the wrong shape. {_WANTED}") from None
