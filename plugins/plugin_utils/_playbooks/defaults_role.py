# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A role made for one run, through which a role or a task sees the defaults of earlier roles.

`include_role` can show a role's variables to later tasks, but then to those of every host, and its `vars` would beat
the defaults of later roles. The defaults of an including role reach only what it includes, and lose to everything.
"""

from __future__ import annotations

import contextlib
import hashlib
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

_NAME = "handoff"
_DEFAULTS = ("main.yml", "main.yaml", "main.json", "main")
"""What Ansible reads as a role's defaults: the first of these that exists."""


def defaults_role(roles: Sequence[str], load: Callable[[str], Iterable[Path]], tasks: Path, parent: Path) -> Path:
    """Return a role below `parent` with the defaults of `roles`, and the folder `tasks` as its tasks.

    `load` gives the folders of a role and its dependencies. The defaults are links, so vaulted ones stay encrypted.
    """
    folder = parent / f"defaults-{hashlib.sha256(repr(list(roles)).encode()).hexdigest()[:16]}"
    if not folder.exists():
        draft = Path(tempfile.mkdtemp(dir=parent))
        links = draft / _NAME / "defaults" / "main"
        links.mkdir(parents=True)
        (draft / _NAME / "tasks").symlink_to(tasks)
        sources = [defaults for role in roles for one in load(role) if (defaults := _defaults_of(one))]
        for position, source in enumerate(sources):
            (links / f"{position:04}{source.suffix}").symlink_to(source)
        # The worker of another host may have been quicker.
        with contextlib.suppress(OSError):
            draft.rename(folder)
    return folder / _NAME


def _defaults_of(role: Path) -> Path | None:
    return next((path for name in _DEFAULTS if (path := role / "defaults" / name).exists()), None)
