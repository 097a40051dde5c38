# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The one wrapper of the `terraform` and `tofu` programs."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple, cast

from .._common.errors import HandoffError

_INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Finished(NamedTuple):
    code: int
    stdout: bytes
    stderr: str


class Version(NamedTuple):
    tofu: bool
    number: tuple[int, ...]


class Program:
    """Terraform or OpenTofu in one project folder. `workspace` overrides the selected one without changing it."""

    def __init__(
        self,
        folder: Path,
        binary_path: str | None = None,
        *,
        workspace: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.folder = folder
        self.env = {"CHECKPOINT_DISABLE": "1", **os.environ, **(env or {}), "TF_IN_AUTOMATION": "1", "TF_INPUT": "0"}
        if workspace:
            self.env["TF_WORKSPACE"] = workspace
        self.binary = _find(folder, binary_path, self.env.get("PATH"))

    def in_workspace(self, workspace: str) -> Program:
        return Program(self.folder, str(self.binary), workspace=workspace, env=self.env)

    @cached_property
    def version(self) -> Version:
        text = self.output("version").decode(errors="replace")
        if not (match := re.search(r"(Terraform|OpenTofu) v(\d+)\.(\d+)", text)):
            raise HandoffError(f"{self.binary} is neither Terraform nor OpenTofu. Correct binary_path.")
        return Version(match[1] == "OpenTofu", (int(match[2]), int(match[3])))

    def output(self, *arguments: str) -> bytes:
        """What a command prints, provided that it succeeds."""
        finished = self.run(*arguments)
        if finished.code:
            raise HandoffError(self.failure(arguments[0], finished.stderr or f"exit status {finished.code}"))
        return finished.stdout

    def failure(self, command: str, reason: str) -> str:
        return f"`{self.binary.name} {command}` failed in {self.folder}:\n{reason}"

    def run(self, *arguments: str, on_line: Callable[[bytes], None] | None = None) -> Finished:
        """Run a command to its end. With `on_line`, standard output is handed over as it comes instead of kept."""
        try:
            # In a session of its own, a Ctrl-C reaches the program only through us, and so only once.
            process = subprocess.Popen(
                [self.binary, *arguments],
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise HandoffError(f"Cannot run {self.binary} in {self.folder}: {error.strerror}.") from error
        stdout, lines = cast(IO[bytes], process.stdout), list[bytes]()
        with process, ThreadPoolExecutor(1) as pool, _stopping_gently(process):
            stderr = pool.submit(cast(IO[bytes], process.stderr).read)
            for line in stdout:
                (on_line or lines.append)(line)
        return Finished(process.returncode, b"".join(lines), _plain(stderr.result()))


def _find(folder: Path, binary_path: str | None, search: str | None) -> Path:
    if binary_path:
        if found := shutil.which(Path(binary_path).expanduser() if "/" in binary_path else binary_path, path=search):
            return Path(found).absolute()
        raise HandoffError(f"binary_path is {binary_path!r}, which is not a program. Give its path, or a name on PATH.")
    lock = folder / ".terraform.lock.hcl"
    uses_tofu = any(folder.glob("*.tofu")) or (lock.is_file() and b'"tofu init"' in lock.read_bytes())
    for name in ("tofu", "terraform") if uses_tofu else ("terraform", "tofu"):
        if found := shutil.which(name, path=search):
            return Path(found).absolute()
    raise HandoffError("Neither terraform nor tofu is on the controller's PATH. Install one, or set binary_path.")


@contextmanager
def _stopping_gently(process: subprocess.Popen[bytes]) -> Iterator[None]:
    """However the block is cut short, interrupt the program once and wait while it saves its state and unlocks.

    A second signal would make it quit at once, and Ansible follows an interrupt with one of its own.
    """
    stopping = False

    def stop(*_: object) -> None:
        nonlocal stopping
        if not stopping:
            stopping = True
            raise KeyboardInterrupt

    handled = _INTERRUPTS if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, stop) for number in handled if signal.getsignal(number) != signal.SIG_IGN}
    try:
        yield
    except BaseException:
        stopping = True
        process.send_signal(signal.SIGINT)
        cast(IO[bytes], process.stdout).read()
        raise
    finally:
        process.wait()
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _plain(diagnostics: bytes) -> str:
    """Without colours, frames and quoted source lines, which may come from a file of secrets."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", diagnostics.decode(errors="replace"))
    text = re.sub(r"(?m)^[\u2577\u2502\u2575] ?", "", text)
    return re.sub(r"(?m)^(?: *\d+: .*)?\n", "", text).strip()
