# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The one way in which a single value becomes text."""

from __future__ import annotations

from collections.abc import Mapping


def to_text(value: object, *, plain_numbers: bool = False) -> str:
    """Return a single value as text. A boolean is `true` or `false`. Null, a list and a map are empty text.

    A number keeps the form that YAML or JSON gave it, since `1.0` is often a version. With `plain_numbers` it is
    written as Terraform writes it: `1.0` is `1`, and there is never an exponent.
    """
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if value is None or isinstance(value, list | tuple | Mapping):
        return ""
    if plain_numbers and isinstance(value, float):
        from decimal import Decimal  # The inventory never needs it, and starts sooner without.

        return format(Decimal(str(value)), "f").removesuffix(".0")
    return str(value)
