# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The files that Terraform's functions read."""

from __future__ import annotations

import glob
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

from .._language.errors import Invalid, Unavailable
from .._language.limits import MAX_CHARACTERS


class Disk:
    """The controller's files, seen from the folder in which Terraform runs. No message names a path: it is a value."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()

    def read(self, path: str) -> bytes:
        with self._open(path) as file:
            data = file.read(MAX_CHARACTERS + 1)
        if len(data) > MAX_CHARACTERS:
            raise Unavailable(f"The file is larger than {MAX_CHARACTERS >> 20} MiB, which is the limit.")
        return data

    def digest(self, path: str, algorithm: str) -> bytes:
        with self._open(path) as file:
            return hashlib.file_digest(file, algorithm).digest()

    def exists(self, path: str) -> bool:
        found = self._folder / self.expand_home(path)
        try:
            if found.exists() and not found.is_file():
                raise Invalid("The path is that of a folder or a device, not of a file.")
            return found.exists()
        except OSError as error:
            raise Invalid(f"Cannot look at the file: {error.strerror}.") from None

    def matching(self, folder: str, pattern: str) -> Iterator[str]:
        root = self._folder / folder
        found = glob.iglob(pattern, root_dir=root, recursive=True, include_hidden=True)  # noqa: PTH207 (`**` differs)
        return (name for name in found if (root / name).is_file())

    def absolute(self, path: str) -> str:
        return str(self._folder / path)

    def expand_home(self, path: str) -> str:
        if not path.startswith("~"):
            return path
        if path[1:2] not in ("", "/"):
            raise Invalid("Only your own home folder can be written with ~.")
        return str(Path(path).expanduser())

    @contextmanager
    def _open(self, path: str) -> Iterator[BufferedReader]:
        if not self.exists(path):
            raise Invalid(f"There is no such file. A relative path starts at {self._folder}.")
        try:
            with (self._folder / self.expand_home(path)).open("rb") as file:
                yield file
        except OSError as error:
            raise Invalid(f"Cannot read the file: {error.strerror}.") from None
