# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Terraform's and OpenTofu's built-in functions. Each file ends with the table of those that it defines."""

from __future__ import annotations

from . import (
    arithmetic,
    casts,
    crypto,
    dates,
    encodings,
    files,
    formatting,
    json_text,
    lists,
    maps,
    networks,
    patterns,
    retired,
    sets,
    strings,
    yaml_text,
)
from .function import Function

FUNCTIONS: dict[str, Function] = {
    **arithmetic.FUNCTIONS,
    **casts.FUNCTIONS,
    **crypto.FUNCTIONS,
    **dates.FUNCTIONS,
    **encodings.FUNCTIONS,
    **files.FUNCTIONS,
    **formatting.FUNCTIONS,
    **json_text.FUNCTIONS,
    **lists.FUNCTIONS,
    **maps.FUNCTIONS,
    **networks.FUNCTIONS,
    **patterns.FUNCTIONS,
    **retired.FUNCTIONS,
    **sets.FUNCTIONS,
    **strings.FUNCTIONS,
    **yaml_text.FUNCTIONS,
}
