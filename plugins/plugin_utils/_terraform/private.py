# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The temporary folder for variables and plans, which hold secrets, and the sweeping of those that were left."""

from __future__ import annotations

import fcntl
import multiprocessing
import os
import shutil
import tempfile
import time
import uuid
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

_PREFIX = "handoff-apply-"
_LOCK_NAME = "in-use"
_DESCRIPTORS = Path("/proc/self/fd")
_MFD_CLOEXEC = 1
_DAY_SECONDS = 24 * 60 * 60


class PrivateFolder(NamedTuple):
    """A folder that only this user can read. It counts as in use while any process has the descriptor `lock` open."""

    path: Path
    lock: int
    memory_files: ExitStack

    def file(self, name: str) -> Path:
        """Return a path for secrets. On Linux it leads to memory, which is freed however this process ends.

        A pipe will not do, since a wrapper may run Terraform twice. Nor will an inherited descriptor, which some close.
        """
        path = self.path / name
        if not os.path.lexists(path) and (descriptor := _file_in_memory()) is not None:
            self.memory_files.callback(os.close, descriptor)
            os.fchmod(descriptor, 0o600)
            # Terraform chooses a file's syntax by its name, which the link supplies.
            path.symlink_to(_DESCRIPTORS.resolve() / str(descriptor))
        return path


class SecretFile:
    """A file that lasts as long as this object, and is pickled with its content. On Linux it is in memory."""

    def __init__(self, folder: Path, content: bytes) -> None:
        """`folder` must be private. It is used only where the system has no files in memory."""
        self._folder = folder
        if (descriptor := _file_in_memory()) is None:
            self.path = folder / uuid.uuid4().hex
            weakref.finalize(self, self.path.unlink, missing_ok=True)
        else:
            self.path = _DESCRIPTORS.resolve() / str(descriptor)
            weakref.finalize(self, os.close, descriptor)
        self.path.write_bytes(content)
        self.path.chmod(0o600)

    def __reduce__(self) -> tuple[type[SecretFile], tuple[Path, bytes]]:
        return SecretFile, (self._folder, self.path.read_bytes())


def keep_in_memory(path: Path) -> None:
    """Have a path lead to a file in memory, on Linux. This process and those that it forks share that file."""
    if (descriptor := _file_in_memory()) is not None:
        os.fchmod(descriptor, 0o600)
        path.symlink_to(_DESCRIPTORS / str(descriptor))


@contextmanager
def private_folder() -> Iterator[PrivateFolder]:
    """Make a private folder for the length of the block, and remove those of runs that were killed."""
    for leftover in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if _is_abandoned(leftover):
                shutil.rmtree(leftover)
    run = multiprocessing.parent_process() or multiprocessing.current_process()
    prefix = f"{_PREFIX}{run.pid}-"
    with (
        ExitStack() as memory_files,
        tempfile.TemporaryDirectory(prefix=prefix) as name,
        Path(name, "starting").open("wb") as lock,
    ):
        # The file gets its name only once it is locked, or another run could sweep the folder in between.
        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX)
            Path(lock.name).rename(Path(name, _LOCK_NAME))
        yield PrivateFolder(Path(name), lock.fileno(), memory_files)


def is_in_use_by(run_pid: int) -> bool:
    """Tell whether a run of Ansible, which may itself have ended, has a worker or a Terraform in a private folder."""
    for lock in Path(tempfile.gettempdir()).glob(f"{_PREFIX}{run_pid}-*/{_LOCK_NAME}"):
        with suppress(OSError):
            if not _is_abandoned(lock.parent) and lock.exists():
                return True
    return False


def _file_in_memory() -> int | None:
    """Return the descriptor of a new file that is on no disk, or None if this system has no such files."""
    import ctypes

    # Conda's builds of Python, among others, lack os.memfd_create although the system has it.
    create = getattr(ctypes.CDLL(None), "memfd_create", None)
    descriptor: int = create(b"handoff", _MFD_CLOEXEC) if create and _DESCRIPTORS.is_dir() else -1
    return descriptor if descriptor >= 0 else None


def _is_abandoned(folder: Path) -> bool:
    status = folder.lstat()
    if status.st_uid != os.getuid():
        return False
    try:
        with (folder / _LOCK_NAME).open("r+b") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except FileNotFoundError:  # Release 1.0 took no lock, and some file systems have none.
        return time.time() - status.st_mtime > _DAY_SECONDS
    return True
