# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Folders for secrets that must not outlast the run. Ansible removes its own when it exits, but not if it is killed."""

from __future__ import annotations

import multiprocessing
import os
import subprocess
from contextlib import suppress
from pathlib import Path

# The arguments are a process and a folder. The loop is left running in the background.
_REMOVE_AFTER = '{ while kill -0 "$1" && [ -d "$2" ]; do sleep 1; done; rm -rf "$2"; } &'


def make_secret_folder(folder: Path) -> Path:
    """Make a private folder below `compat.run_folder()`, unless it exists. It goes when Ansible does."""
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
        main = multiprocessing.parent_process()
        subprocess.run(
            ["/bin/sh", "-c", _REMOVE_AFTER, folder.name, str(main.pid if main else os.getpid()), folder],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            check=True,
        )
    return folder
