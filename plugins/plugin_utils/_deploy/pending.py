# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The resources that a deployment created and has not finished with, so that a second run can finish the job."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from .._common.errors import HandoffError
from .._common.markers import Marker


class Pending:
    def __init__(self, home: Path, state: object) -> None:
        self._marker = Marker.of("created", state)
        self._path = home / "handoff" / self._marker.name

    def read(self) -> set[str]:
        return set(self._marker.parse(self._path.read_bytes() if self._path.exists() else b"").get("addresses", ()))

    def write(self, addresses: Iterable[str]) -> None:
        try:
            if listed := sorted(addresses):
                self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
                self._path.with_suffix(".new").write_text(self._marker.text(addresses=listed))
                self._path.with_suffix(".new").replace(self._path)
            else:
                self._path.unlink(missing_ok=True)
        except OSError as error:
            raise HandoffError(
                f"Cannot write {self._path}: {error.strerror}. Set ANSIBLE_HOME to a folder of yours."
            ) from None
