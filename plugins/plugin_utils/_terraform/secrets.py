# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The secrets that a run knows of, so that they can be kept out of diffs, progress lines and messages."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from .._common.errors import HandoffError
from .._common.secrets import contains_secret, names_a_secret, strings_in
from .program import Program
from .variables import declared_with


def marked_secrets(document: Mapping[str, Any]) -> set[str]:
    """Return the strings that Terraform marks as sensitive in a plan or a state, as `show -json` prints them."""
    return {text for value, marks in _marked_values(document) for text in _marked_strings(value, marks)}


def evident_secrets(values: object) -> Iterator[str]:
    """Yield the strings in variables or backend arguments that are secrets by their name or their form."""
    if isinstance(values, Mapping):
        for name, value in values.items():
            yield from strings_in(value) if names_a_secret(str(name)) else evident_secrets(value)
    elif isinstance(values, list):
        for value in values:
            yield from evident_secrets(value)
    elif isinstance(values, str) and contains_secret(values):
        yield values


def declared_secrets(program: Program, variables: Mapping[str, Any]) -> Iterator[str]:
    """Yield the strings in those variables that the project declares sensitive or ephemeral. This needs no plan."""
    with suppress(HandoffError):  # A broken file is for Terraform to report.
        for switch in ("sensitive", "ephemeral"):
            for name in declared_with(switch, variables, program.read_files()):
                yield from strings_in(variables[name])


def _marked_values(document: Mapping[str, Any]) -> Iterator[tuple[Any, Any]]:
    """Yield each value with its marks: true if it is sensitive, or the same shape with true at the secrets."""
    changes = [resource["change"] for resource in document.get("resource_changes", ())]
    for change in (*changes, *document.get("output_changes", {}).values()):
        yield change.get("before"), change.get("before_sensitive")
        yield change.get("after"), change.get("after_sensitive")
    for action in document.get("action_invocations") or ():
        yield action.get("config_values"), action.get("config_sensitive")
    declared = document.get("configuration", {}).get("root_module", {}).get("variables", {})
    for name, variable in document.get("variables", {}).items():
        yield variable.get("value"), declared.get(name, {}).get("sensitive")
    state = document.get("prior_state", document).get("values", {})
    for output in state.get("outputs", {}).values():
        yield output.get("value"), output.get("sensitive")
    modules = [state.get("root_module", {})]
    while modules:
        module = modules.pop()
        modules += module.get("child_modules", ())
        for resource in module.get("resources", ()):
            yield resource.get("values"), resource.get("sensitive_values")


def _marked_strings(value: Any, marks: Any) -> Iterator[str]:
    if marks is True:
        yield from strings_in(value)
    elif isinstance(value, dict) and isinstance(marks, dict):
        for key, mark in marks.items():
            yield from _marked_strings(value.get(key), mark)
    elif isinstance(value, list) and isinstance(marks, list):
        for member, mark in zip(value, marks, strict=False):
            yield from _marked_strings(member, mark)
