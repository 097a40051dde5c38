# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What one run has learnt about its projects. Each Ansible task is a new process, so it is kept in files."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path


class RunNotes:
    """Answers that are slow to get and hold for a whole run. Without a folder they last as long as this object."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._answers: dict[str, str] = {}

    def get(self, question: object) -> str | None:
        """Return the answer to a question, which is any value that JSON can hold, or None if there is none yet."""
        name = _name(question)
        if name not in self._answers and self._folder and (self._folder / name).exists():
            self._answers[name] = (self._folder / name).read_text()
        return self._answers.get(name)

    def put(self, question: object, answer: str) -> None:
        name = _name(question)
        self._answers[name] = answer
        if self._folder:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (draft := self._folder / f"{name}.{os.getpid()}").write_text(answer)
            draft.replace(self._folder / name)

    def recall(self, question: object, find_out: Callable[[], str]) -> str:
        """Return the answer to a question, and call `find_out` only if there is none yet."""
        if (answer := self.get(question)) is None:
            self.put(question, answer := find_out())
        return answer


def _name(question: object) -> str:
    return "note-" + hashlib.sha256(json.dumps(question, default=str).encode()).hexdigest()
