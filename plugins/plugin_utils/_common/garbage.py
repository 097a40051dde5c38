# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps Python's garbage collector from searching a large state again and again while it is read."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """Pause the search for cycles. A state has millions of objects and no cycle, so it takes long and finds little."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        # Together these move what was made to the oldest generation, which is seldom searched.
        gc.freeze()
        gc.unfreeze()
        if was_enabled:
            gc.enable()
