# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Moves work that every worker would repeat into the process from which Ansible forks them.

A worker ends with its task, and so does what it has worked out. So a worker that needs something costly sets a flag
in shared memory, and the main process does that work before its next fork. A run without lookups pays nothing.
"""

from __future__ import annotations

import gc
import mmap
from collections.abc import Callable, Mapping

_UNWANTED, _WANTED, _DONE = range(3)


class HeadStart:
    """Jobs that workers can ask the main process for. Make it in the main process."""

    def __init__(self, jobs: Mapping[str, Callable[[], object]]) -> None:
        self._jobs = dict(jobs)
        self._flags = mmap.mmap(-1, len(jobs))

    def ask_for(self, name: str) -> None:
        """Let the workers after this one find the job done. A name that is no job's is passed over."""
        for position, job in enumerate(self._jobs):
            if job == name and self._flags[position] == _UNWANTED:
                self._flags[position] = _WANTED

    def start_over(self) -> None:
        """Have each job that was asked for done again, since a state has changed."""
        for position in range(len(self._jobs)):
            if self._flags[position] == _DONE:
                self._flags[position] = _WANTED

    def work(self) -> None:
        """Do the jobs that are wanted, in their order."""
        for position, job in enumerate(self._jobs.values()):
            if self._flags[position] == _WANTED:
                self._flags[position] = _DONE
                job()
                # Else a worker's garbage collector visits all that the job made, and so copies its memory.
                gc.freeze()
