# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Moves work that every worker would repeat into the process from which Ansible forks them.

A worker ends with its task, and so does what it has worked out. So a worker that needs something costly sets a flag
in shared memory, and the main process does that work before its next fork. A run without lookups pays nothing.
"""

from __future__ import annotations

import mmap
import os
from collections.abc import Callable, Mapping


class HeadStart:
    """Jobs that workers can ask the main process for. Make it in the main process."""

    def __init__(self, jobs: Mapping[str, Callable[[], object]]) -> None:
        self._jobs = dict(jobs)
        self._asked = mmap.mmap(-1, len(jobs))
        self._done: set[str] = set()
        self._main_process = os.getpid()
        os.register_at_fork(before=self._work)

    def ask_for(self, name: str) -> None:
        """Let the workers after this one find the job done. A name that is no job's is passed over."""
        if name in self._jobs:
            self._asked[list(self._jobs).index(name)] = 1

    def start_over(self) -> None:
        """Do each job again that has been asked for, since its input has changed."""
        self._done.clear()

    def _work(self) -> None:
        if os.getpid() != self._main_process:
            return
        for position, (name, job) in enumerate(self._jobs.items()):
            if self._asked[position] and name not in self._done:
                self._done.add(name)
                job()
