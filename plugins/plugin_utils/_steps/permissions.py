# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The mode, owner and group that a task asks for."""

from __future__ import annotations

import re
from functools import cache
from typing import Literal, NamedTuple

from .._common.errors import HandoffError

Mode = int | Literal["preserve"] | None

# YAML reads 0644 as the right number and 644 as a wrong one. These wrong ones would be valid modes.
_MISSING_THEIR_ZERO = (400, 440, 444, 500)


class Permissions(NamedTuple):
    """What every file is to have. The defaults leave things as they are."""

    mode: Mode = None
    owner: str = ""
    group: str = ""


def parse_mode(mode: object) -> Mode:
    """Return the argument `mode` as a number, unless it is missing or `preserve`."""
    if mode is None:
        return None
    if mode == "preserve":
        return "preserve"
    if isinstance(mode, str) and re.fullmatch("0?[0-7]{3,4}", mode):
        return int(mode, 8)
    if isinstance(mode, int) and not isinstance(mode, bool) and 0 <= mode <= 0o777 and mode not in _MISSING_THEIR_ZERO:
        return mode
    raise HandoffError(f"mode is {mode!r}. Give octal digits in quotes, such as '0644', or 'preserve'.")


@cache
def mode_of_listing(flags: str) -> int:
    """Return the mode that the first column of `ls -l` shows."""
    plain = sum(0o400 >> index for index, flag in enumerate(flags[1:10]) if flag not in "-ST")
    special = sum(0o4000 >> index for index, flag in enumerate(flags[3:10:3]) if flag in "sStT")
    return plain | special
