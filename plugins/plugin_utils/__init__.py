# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The private code of the collection.

Python keeps the bytecode of a plugin's own file in `__pycache__`, but Ansible's loader compiles whatever a plugin
imports from its collection anew in every run. That takes longer than reading most states. So this package has its
modules loaded by Python's ordinary loader, which uses the same cache.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Sequence
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader


class _OwnModules:
    """Finds the modules of this package, and no others."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if path and name.startswith(f"{__name__}."):
            return _finder_of(path[0]).find_spec(name)
        return None


@functools.cache
def _finder_of(folder: str) -> FileFinder:
    return FileFinder(folder, (SourceFileLoader, [".py"]))


for _position, _finder in enumerate(sys.meta_path):
    if type(_finder).__name__ == "_AnsibleCollectionFinder":
        sys.meta_path.insert(_position, _OwnModules())
        break
