# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The instances that have started their steps in this run, and not finished them.

Ansible goes on to the next play if any host of a play is left, and `any_errors_fatal` does not work where hosts run
independently. So each host looks here before it starts.
"""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path

from .._common.markers import fingerprint


class Attempts:
    """One file for each host, in a folder that all workers of the run share."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._begun = folder / "attempts", folder / "begun"

    def has_begun(self, host: str) -> bool:
        """Tell whether any play of this run has started the host's steps."""
        return (self._begun / fingerprint(host)).exists()

    def start(self, host: str, stage: str) -> None:
        (self._folder / fingerprint(stage)).mkdir(parents=True, exist_ok=True)
        self._path(host, stage).write_text(json.dumps(host))
        self._begun.mkdir(exist_ok=True)
        (self._begun / fingerprint(host)).touch()

    def finish(self, host: str, stage: str) -> None:
        with suppress(FileNotFoundError):
            self._path(host, stage).unlink()

    def failed_before(self, stage: str) -> list[str]:
        """Return the hosts that did not finish another stage. Those of this stage may still be at work."""
        paths = (path for path in self._folder.glob("*/*") if path.parent.name != fingerprint(stage))
        return sorted(json.loads(path.read_text()) for path in paths)

    def _path(self, host: str, stage: str) -> Path:
        return self._folder / fingerprint(stage) / fingerprint(host)
