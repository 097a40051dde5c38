# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds a command's JSON document in its output, to which Terragrunt's hooks and `run_cmd` add lines of their own."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from .._common.errors import HandoffError


def documents(output: bytes) -> Iterator[dict[str, Any]]:
    """Yield each JSON object in the output that is not inside another."""
    text, position = output.decode(errors="replace"), 0
    while (start := text.find("{", position)) >= 0:
        try:
            document, position = json.JSONDecoder().raw_decode(text, start)
        except ValueError:
            position = start + 1
        else:
            yield document


def find_document(output: bytes, key: str) -> dict[str, Any]:
    """Return the JSON object in the output that has this key."""
    for document in documents(output):
        if key in document:
            return document
    raise HandoffError(f"The program printed no JSON with {key!r} in it. Is it Terraform or OpenTofu?")


def find_outputs(output: bytes) -> dict[str, dict[str, Any]]:
    """Return the document of `output -json`, which has no fixed key and may be empty."""
    candidates = [
        document
        for document in documents(output)
        if all(isinstance(member, dict) and "value" in member for member in document.values())
    ]
    if not candidates:
        raise HandoffError("The program printed no JSON for `output -json`. Is it Terraform or OpenTofu?")
    return max(candidates, key=len)
