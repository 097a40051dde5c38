# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the backends on a network share."""

from __future__ import annotations

import gzip
import io
import posixpath
import re
import time
import zlib
from abc import abstractmethod
from collections.abc import Callable
from typing import TypeVar

from ..._common.errors import HandoffError
from ..._common.secrets import mask
from ..._state import formats
from ..arguments import Arguments
from .base import Backend, Missing, Settings, check_size
from .deadline import CHUNK_BYTES, note_headway, within_deadline

_PAUSES = (0.5, 1.5)
_Result = TypeVar("_Result")


class Unsettled(HandoffError):
    """A failure that may pass, such as a state in several parts that is being rewritten."""


class Server(Backend):
    """A backend on a network."""

    def __init__(self, settings: Settings, timeout: float) -> None:
        super().__init__(settings, timeout)
        arguments = Arguments(settings.arguments, settings.folder)
        self.secrets = arguments.secrets
        self.configure(arguments)
        arguments.finish(f"the {settings.type} backend")
        self.prepare()

    @abstractmethod
    def configure(self, arguments: Arguments) -> None:
        """Ask for every argument that this backend knows, whether or not it will be needed."""

    def prepare(self) -> None:
        """Import the SDK, in the main thread: threads that import the same one can see it half made."""

    @abstractmethod
    def download(self, workspace: str) -> bytes | None:
        """Return the state and note its version in `versions`, or return None if the server says that there is none."""

    @abstractmethod
    def version(self, workspace: str) -> object:
        """Ask for the mark of the state's present version, as cheaply as the server allows."""

    def lock_note(self, workspace: str) -> bytes | None:
        """If the lock is held, return what its holder wrote about itself, which may be nothing."""
        return None

    def read(self, workspace: str) -> bytes:
        if data := self.download(workspace):
            return data
        self.versions.pop(workspace, None)
        raise Missing("The server has none." if data is None else "What the server has is empty (0 bytes).")

    def is_current(self, workspace: str) -> bool:
        if not self.versions.get(workspace):
            return False
        try:
            self.attempt(self.connect)
            current = self.attempt(lambda: self.version(workspace)) == self.versions[workspace]
        except Exception:  # The login may have expired. Reading anew signs in again, or explains the failure.
            current = False
        finally:
            self.close()
        if not current:
            del self.versions[workspace]  # There is no need to ask a second time.
        return current

    def attempt(self, action: Callable[[], _Result]) -> _Result:
        return within_deadline(action, self.timeout)

    def applying(self, workspace: str) -> bool:
        try:
            note = self.attempt(lambda: self.lock_note(workspace))
        except Exception:  # Seeing the lock may need a permission that reading does not.
            return False
        return note is not None and b"OperationTypePlan" not in note

    def explain(self, error: Exception) -> str:
        return str(error) if isinstance(error, HandoffError) else mask(self.describe(error), self.secrets)

    def describe(self, error: Exception) -> str:
        """Word an error of the SDK. The caller removes the secrets among the arguments."""
        return f"{type(error).__name__}: {' '.join(str(error).split())}"


def read_body(read: Callable[[int], bytes]) -> bytes:
    """Read an answer piece by piece, so that memory follows what arrives and not what might."""
    body = io.BytesIO()
    while piece := read(CHUNK_BYTES):
        body.write(piece)
        check_size(body.tell())
        note_headway()
    return body.getvalue()


def retried(action: Callable[[], _Result], passing: Callable[[Exception], bool] = lambda _: False) -> _Result:
    """Try three times in all, while the failure is `Unsettled` or `passing`."""
    for pause in _PAUSES:
        try:
            return action()
        except Exception as error:
            if not (isinstance(error, Unsettled) or passing(error)):
                raise
        time.sleep(pause)
    return action()


def is_passing(status: object) -> bool:
    """Tell whether an HTTP status means that another try may succeed."""
    return status in (429, 500, 502, 503, 504)


def describe_status(status: int) -> str:
    if status in (401, 403):
        return f"Access is denied (HTTP {status}). Check the credentials: they may have expired, or lack a permission."
    advice = "three times. Try again later" if is_passing(status) else "to the request. Check the backend's arguments"
    return f"The server answered HTTP {status} {advice}."


def gunzip(data: bytes) -> bytes:
    try:
        # Seeking measures the result without keeping it.
        check_size(gzip.GzipFile(fileobj=io.BytesIO(data)).seek(formats.MAX_BYTES + 1))
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error):
        raise Unsettled("Its gzip data is damaged or cut off. If an apply is running, try again after it.") from None


def object_key(*parts: str) -> str:
    """Join as Go's `path.Join` does, which drops empty parts, `.` and doubled slashes."""
    return posixpath.normpath(re.sub("/+", "/", "/".join(filter(None, parts))))
