# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns a task's arguments into the text that a script, a file or a variable gets."""

from __future__ import annotations

import json

from .._common.text import to_text


def argument_text(value: object) -> str:
    """Return a single value as Terraform writes it, and a list or map as JSON."""
    if isinstance(value, list | dict):
        return json.dumps(value, default=str)
    return to_text(value, plain_numbers=True)
