# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds root outputs in one state or several, for the `output` lookup."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._common.errors import HandoffError, listing, suggest
from .._sources.cache import Reading


def find_outputs(names: Sequence[str], readings: Sequence[Reading], options: Mapping[str, Any]) -> list[Any]:
    """Return the value of each name. With no name, return one map of the outputs that are not sensitive."""
    if names:
        return [_value(name, readings, options) for name in names]
    outputs = [pair for _, state in readings for pair in state.outputs.items()]
    sensitive = {name for name, output in outputs if output.sensitive}
    return [{name: _value(name, readings, options) for name, _ in outputs if name not in sensitive}]


def _value(name: str, readings: Sequence[Reading], options: Mapping[str, Any]) -> Any:
    values = {source.origin: state.outputs[name].value for source, state in readings if name in state.outputs}
    if values:
        first, *others = values.values()
        if any(other != first for other in others):
            raise HandoffError(
                f"The output {name!r} differs between {listing(values)}. Choose with source, project_path or workspace."
            )
        return first
    if "default" in options:
        return options["default"]
    origins = listing(source.origin for source, _ in readings)
    known = {name for _, state in readings for name in state.outputs}
    raise HandoffError(f"There is no output {name!r} in {origins}. {suggest(name, known)}")
