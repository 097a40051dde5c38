# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A value as text."""

from __future__ import annotations


def to_text(value: object) -> str:
    """Return a string, number or boolean as Terraform's `tostring` gives it, and anything else as empty text."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value) if isinstance(value, str | int | float) else ""
