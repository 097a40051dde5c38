# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What to do after a bad end: a state that Terraform could not store, and a lock that is still held."""

from __future__ import annotations

import hashlib
import os
import re
import resource
import shlex
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from .._common.errors import HandoffError
from .program import Program

_ERRORED = "errored.tfstate"


def rescue_state(program: Program, state: bytes) -> str:
    """Save the state that Terraform printed as its last resort. Return a message that says where, and what to do."""
    name = f"{_rescue_prefix(program)}{time.strftime('%Y%m%dT%H%M%S')}-{os.getpid()}.tfstate"
    for folder in _rescue_folders(program):
        with suppress(OSError):
            files = _write_privately(folder / name, state)
            return f"Terraform could not store the state, so its only whole copy was saved. {_advice(program, files)}"
    return (
        f"Terraform could not store the state, and no copy could be saved in "
        f"{', '.join(map(str, _rescue_folders(program)))}. Import what this run created before you apply again."
    )


def refuse_unstored_state(program: Program) -> None:
    """Stop if an earlier apply left a state that never reached the backend: a plan would create everything again."""
    if advice := unstored_state_advice(program):
        raise HandoffError(
            f"An earlier apply in {program.folder} could not store its state, so a new one would create the same "
            f"resources again. Nothing was changed. {advice}"
        )


def unstored_state_advice(program: Program) -> str:
    """Return where a state that never reached the backend is and how to push it, if there is one."""
    pattern = f"{_rescue_prefix(program)}*"
    rescued = [path for folder in _rescue_folders(program) for path in _own_files(folder, pattern)]
    errored = program.working_folder / _ERRORED
    if rescued:
        newest = max(path.name.partition(".")[0] for path in rescued)
        return _advice(program, sorted(path for path in rescued if path.name.partition(".")[0] == newest))
    return _advice(program, [errored]) if errored.exists() else ""


def lock_advice(program: Program, reason: str, option_prefix: str = "") -> str:
    """Return who holds the state's lock and how to free it, if that is why a command failed."""
    if "Error acquiring the state lock" not in reason:
        return ""
    details = dict(re.findall(r"(?m)^\s*(ID|Who|Created): +(\S.*)$", reason))
    holder = details.get("Who", "another run") + (f" since {details['Created'][:19]}" if "Created" in details else "")
    advice = f"The lock is held by {holder}. To wait for it, set {option_prefix}lock_timeout."
    if "resource temporarily unavailable" in reason:
        return f"{advice} That process is still running: a local state needs no force-unlock once it ends."
    # HCP Terraform's locks go by the name of the workspace.
    named = re.search(r'lock ID: "([^"]+)"', reason)
    lock = named[1] if named else details.get("ID", "LOCK_ID")
    return f"{advice} If that run is dead, free it with: {program.shell_line('force-unlock', lock)}"


def _advice(program: Program, files: list[Path]) -> str:
    errored = program.working_folder / _ERRORED
    whole = files[0] if len(files) == 1 else files[0].with_suffix("")
    steps = [program.shell_line("state", "push", str(whole))]
    if len(files) > 1:
        steps.insert(0, f"(umask 077; cat {shlex.quote(str(whole))}.part* > {shlex.quote(str(whole))})")
    leftovers = [shlex.quote(str(whole)) + ("*" if len(files) > 1 else "")]
    if whole != errored and errored.exists():
        leftovers.append(shlex.quote(str(errored)))
    steps.append(f"rm {' '.join(leftovers)}")
    place = f"in {len(files)} parts, as {whole}.part*" if len(files) > 1 else f"in {whole}"
    return (
        f"The state is {place}, and holds secrets. Mend the cause, and move a local state file away if it was cut "
        f"short. Then, for the workspace of that apply, run:\n{' && '.join(steps)}"
    )


def _write_privately(path: Path, state: bytes) -> list[Path]:
    """Write one file, or several if the limit on a file's size (`ulimit -f`) demands it. Leave none on failure."""
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
    if 0 < limit < len(state):
        starts = range(0, len(state), limit)
        contents = {Path(f"{path}.part{number:06}"): state[at : at + limit] for number, at in enumerate(starts, 1)}
    else:
        contents = {path: state}
    written: list[Path] = []
    try:
        for file, content in contents.items():
            with open(file, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
                written.append(file)
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
    except OSError:
        for file in written:
            file.unlink()
        raise
    return written


def _rescue_prefix(program: Program) -> str:
    """Return the start of a rescued state's name, by which a later run in the same project finds it anywhere."""
    return f"errored-{hashlib.sha256(bytes(program.folder.resolve())).hexdigest()[:12]}-"


def _rescue_folders(program: Program) -> list[Path]:
    """Return the places to try, which are often on different disks, the most lasting first."""
    places = [program.folder, program.env.get("HOME"), tempfile.gettempdir(), "/var/tmp", "/dev/shm"]
    return list(dict.fromkeys(Path(place) for place in places if place))


def _own_files(folder: Path, pattern: str) -> list[Path]:
    """Return the matching files of this user. Anyone can put a file in a temporary folder."""
    try:
        return [path for path in folder.glob(pattern) if path.lstat().st_uid == os.getuid()]
    except OSError:
        return []
