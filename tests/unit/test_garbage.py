# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
import gc
import weakref

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.garbage import without_garbage_collection


class Cycle:
    def __init__(self):
        self.itself = self


def test_collection_resumes_after_an_error_and_finds_what_was_made_meanwhile():
    with pytest.raises(ZeroDivisionError), without_garbage_collection():
        cycle, was_enabled = weakref.ref(Cycle()), gc.isenabled()
        raise ZeroDivisionError
    assert (was_enabled, gc.isenabled()) == (False, True)
    gc.collect()
    assert cycle() is None
