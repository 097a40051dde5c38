# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The folder in which the tasks of one deployment leave things for each other, and for the inventory."""

from __future__ import annotations

from pathlib import Path

from ansible import constants


def run_folder() -> Path:
    """Return the folder, which exists only once the `plan` role has run. Ansible removes it when it exits."""
    return Path(constants.DEFAULT_LOCAL_TMP, "handoff-deployment")  # type: ignore[attr-defined]
