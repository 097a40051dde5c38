# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The values that a deployment gives to Terraform's variables. Expressions and converted steps must see the same."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.template import Templar

from .._sources.source import Source
from .templating import resolve

_SETTINGS = ("handoff_variables", "handoff_variables_files", "handoff_per_source")


def deployed_variables(
    templar: Templar, variables: Mapping[str, Any], source: Source
) -> tuple[dict[str, Any], list[str]]:
    """Return the values for one state, and the names of its files of values. `variables` are the task's."""

    def setting(name: str) -> Any:
        value = variables.get(name) if name in _SETTINGS else None
        if name == "handoff_per_source" and isinstance(value, Mapping):
            # The settings of another source may hold the very lookup that asks.
            value = {key: value[key] for key in (source.name, f"{source.name}/{source.workspace}") if key in value}
        return None if value is None else resolve(templar, name, value)

    from .._deploy.settings import read_settings

    settings = read_settings(setting).of_source(source.name, source.workspace)
    return settings["variables"] or {}, settings["variables_files"] or []


def deployed_binary(templar: Templar, variables: Mapping[str, Any], source: Source) -> str | None:
    """Return `binary_path` for one state. No other setting is rendered, since it may hold the very lookup that asks."""
    value, per_source = variables.get("handoff_binary_path"), variables.get("handoff_per_source")
    for key in (source.name, f"{source.name}/{source.workspace}"):
        if isinstance(per_source, Mapping) and isinstance(own := per_source.get(key), Mapping):
            value = own.get("binary_path") or value
    return (value and resolve(templar, "handoff_binary_path", value)) or source.options.binary_path
