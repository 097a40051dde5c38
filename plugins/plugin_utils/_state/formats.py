# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Telling the formats apart, and saying why a document is none of them."""

from __future__ import annotations

import json
from typing import Any

from .._common.errors import HandoffError
from .aside import split_aside
from .current import read_current
from .depth import MAX_DEPTH
from .model import State, read_outputs

MAX_BYTES = 2**30

_WANTED = "Give a state, or the saved output of `terraform show -json` or `terraform output -json`."
_RESTORE = "Restore it from its backup or an earlier version."


class Incomplete(HandoffError):
    """The document is empty or cut off, as it is for a moment while Terraform rewrites it."""


def decode(data: bytes, origin: str) -> dict[str, Any]:
    if not data or data.isspace():
        raise Incomplete(f"{origin} is empty. If no apply is writing it, restore it from its backup.")
    if data.startswith(b"PK"):
        raise HandoffError(f"{origin} is a saved plan, not a state. Apply it, then read the state.")
    try:
        document = json.loads(data)
    except RecursionError:
        raise too_deep(origin) from None
    except json.JSONDecodeError as error:
        at_end = error.msg.startswith("Unterminated") or len(error.doc[error.pos :].strip()) < len("false ")
        if at_end and error.doc.lstrip().startswith("{"):
            raise Incomplete(f"{origin} is cut off at line {error.lineno}. {_RESTORE}") from None
        raise HandoffError(f"{origin} is not valid JSON at line {error.lineno}: {error.msg}. {_WANTED}") from None
    except ValueError as error:
        if isinstance(error, UnicodeDecodeError) and error.end == len(error.object):
            raise Incomplete(f"{origin} is cut off within a character. {_RESTORE}") from None
        raise HandoffError(f"{origin} is not JSON in UTF-8 or UTF-16. {_WANTED}") from None
    if not isinstance(document, dict):
        raise HandoffError(f"{origin} is JSON, but not a state. {_WANTED}")
    return document


def read_document(document: dict[str, Any], origin: str) -> State:
    try:
        state = _read(document, origin)
        if not all(isinstance(resource.key, int | str | None) for resource in state.resources):
            raise TypeError("an instance key is a number or a string")
    except RecursionError:
        raise too_deep(origin) from None
    except (AttributeError, LookupError, TypeError, ValueError):
        raise HandoffError(f"{origin} is damaged: a resource or output has the wrong shape. {_RESTORE}") from None
    return split_aside(state)


def is_plan(document: dict[str, Any]) -> bool:
    """Tell whether JSON that `terraform show` printed is of a plan."""
    return "planned_values" in document or "resource_changes" in document


def too_deep(origin: str) -> HandoffError:
    return HandoffError(f"{origin} is nested too deeply: the limit is {MAX_DEPTH} levels. Flatten the deepest value.")


def _read(document: dict[str, Any], origin: str) -> State:
    # An output may have any name, so each test looks at the member's type too.
    version = document.get("version")
    if isinstance(document.get("encryption_version"), str):
        raise HandoffError(f"{origin} is encrypted by OpenTofu. Set passphrase, or TF_ENCRYPTION.")
    if isinstance(document.get("format_version"), str):
        return _read_command_output(document, origin)
    if isinstance(version, int):
        return _read_version(document, version, origin)
    if all(isinstance(member, dict) and "value" in member for member in document.values()):
        return State([], read_outputs(document))
    raise HandoffError(f"{origin} is JSON, but not a state: it has no version. {_WANTED}")


def _read_command_output(document: dict[str, Any], origin: str) -> State:
    from .show import read_show

    if is_plan(document):
        raise HandoffError(f"{origin} is a plan, which lacks the addresses of new machines. Apply it, then read state.")
    if document["format_version"].partition(".")[0] not in ("0", "1"):
        raise HandoffError(f"{origin} has a newer format version than 1, the last we know. Upgrade handoff.terraform.")
    if document.keys() - {"format_version", "terraform_version", "values", "checks"} and "values" not in document:
        raise HandoffError(f"{origin} is the output of another command. {_WANTED}")
    return read_show(document)


def _read_version(document: dict[str, Any], version: int, origin: str) -> State:
    if version == 4:
        return read_current(document)
    if version > 4:
        raise HandoffError(f"{origin} has state version {version}, newer than 4. Upgrade handoff.terraform.")
    from .legacy import read_legacy

    state = read_legacy(document) if "modules" in document else None
    if state and not (document.get("backend") and not state.resources):
        return state
    if version == 3:
        raise HandoffError(
            f"{origin} is the init cache, which names the backend and holds no state. "
            "Set project_path to the folder of the .tf files instead."
        )
    raise HandoffError(f"{origin} is JSON, but not a state: it has no modules. {_WANTED}")
