# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a place must be able to do, to hold a record."""

from __future__ import annotations

from abc import ABC, abstractmethod

from .._common.errors import HandoffError

ELSEWHERE = (
    "To keep the record elsewhere, add a line to the inventory file, such as "
    "`record: {backend_type: s3, backend_config: {bucket: NAME, key: NAME, region: NAME}}`, "
    "or `record: FOLDER` for a lasting folder that every runner shares."
)
"""The advice for a place that cannot hold a record."""


class NoPlaceForRecord(HandoffError):
    """No record can be kept in this place until the user mends something. The message says what."""


class Denied(NoPlaceForRecord):
    """The login may not read or may not write the record. There may be one all the same, which others keep."""


class NoAnswer(HandoffError):
    """A request failed in a way that may pass. If it was a write, it may have been carried out all the same."""


class Store(ABC):
    """One document, which can be read, and written if nobody has changed it since."""

    place: str
    """A path or URL for messages, with no credential."""

    @abstractmethod
    def read(self) -> tuple[bytes, object] | None:
        """Return the document and the mark of its version, or None if there is none."""

    @abstractmethod
    def write(self, data: bytes, version: object | None) -> bool:
        """Write if the document still has this version, or with None if there is none. Tell whether that was so."""
