# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Small records that a machine keeps between runs."""

from __future__ import annotations

import hashlib
import json
from typing import Any, NamedTuple

from .errors import HandoffError

VERSION = 1


def fingerprint(value: object) -> str:
    """Equal for equal values, whatever the order of their keys, and of no use for reading a secret back."""
    plain = json.loads(json.dumps(value, default=str))  # Keys of mixed types cannot be sorted.
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()


class Marker(NamedTuple):
    name: str
    """The path below the folder of markers."""

    @classmethod
    def of(cls, kind: str, *key: object) -> Marker:
        return cls(f"{kind}/{fingerprint(key)}")

    def text(self, **fields: object) -> str:
        return json.dumps({"version": VERSION, **fields})

    def parse(self, data: bytes) -> dict[str, Any]:
        """The fields, or none if there is no marker."""
        if not data:
            return {}
        try:
            fields = dict(json.loads(data))
        except (TypeError, ValueError):
            fields = {}
        if fields.get("version") != VERSION:
            raise HandoffError(
                f"The marker handoff/{self.name} is damaged, or from a newer release of this collection. "
                "Upgrade the collection, or delete the marker to run the step again."
            )
        return fields
