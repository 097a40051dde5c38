# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A record in a file: beside a local state, or in a folder that the user names."""

from __future__ import annotations

import errno
import fcntl
import os
from pathlib import Path

from ..._common.errors import HandoffError
from ..store import ELSEWHERE, Denied, Store

_DENIED = (errno.EACCES, errno.EPERM, errno.EROFS)


class FileStore(Store):
    """Writers take turns by a lock file. Readers need no lock, since the file is replaced whole."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.place = str(path)

    def read(self) -> tuple[bytes, object] | None:
        try:
            data = self._path.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise self._explained(error, "read") from None
        return data, data  # Every write has an id of its own, so the content serves as its version.

    def write(self, data: bytes, version: object | None) -> bool:
        draft = Path(f"{self._path}.new")
        try:
            self._path.parent.mkdir(0o770, parents=True, exist_ok=True)
            with open(f"{self._path}.lock", "wb", opener=_not_for_others) as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                found = self.read()
                if (found and found[1]) != version:
                    return False
                with open(draft, "wb", opener=_not_for_others) as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(self._path)
        except OSError as error:
            raise self._explained(error, "write") from None
        return True

    def _explained(self, error: OSError, verb: str) -> HandoffError:
        fault = f"Cannot {verb} the record {self.place}: {error.strerror}."
        if error.errno in _DENIED:
            return Denied(f"{fault} Let this user {verb} that file and its folder. {ELSEWHERE}")
        return HandoffError(f"{fault} {ELSEWHERE}")


def _not_for_others(path: str, flags: int) -> int:
    """Open a file that the group may share, as far as the umask allows: a team's runners may be different users."""
    return os.open(path, flags, 0o660)
