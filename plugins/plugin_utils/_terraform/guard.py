# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A small program that stands between Ansible and Terraform, so that Terraform outlives Ansible safely.

    python guard.py program|children PRIVATE_FOLDER COMMAND...

It runs the command and passes its output on. Writing to a pipe that nobody reads would kill Terraform, so the guard
goes on reading after Ansible has died. Standard input is its line to Ansible: a byte there asks for a gentle stop, and
its end means that Ansible is dead. Either way Terraform gets one interrupt, since a second would make it quit unsaved.

The guard runs before every command, so it imports little, and nothing from the collection. It takes the built-in core
of the module `signal`, whose enumerations alone would double the time that it needs to start.
"""

import _signal as signal  # type: ignore[import-not-found]
import os
import select
import sys

CANNOT_START = 126
_LINE_TO_ANSIBLE = 0
_POLL_SECONDS = 0.1


def main(receiver: str, private: str, *command: str) -> int:
    """Run the command to its end, and return its exit status."""
    # A service manager signals every process of a job. Terraform then has its signal, and needs only a reader.
    signalled: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: signalled.append(number))
    try:
        pid, pipes = _start(command)
    except OSError as error:
        print(f"Cannot run {command[0]}: {error.strerror}.", file=sys.stderr)
        return CANNOT_START
    stopping = orphaned = False
    interrupted: set[int] = set()
    while pipes:
        watched = [*pipes] if orphaned else [*pipes, _LINE_TO_ANSIBLE]
        for ready in select.select(watched, [], [], _POLL_SECONDS if stopping else None)[0]:
            data = os.read(ready, 65536)
            if ready == _LINE_TO_ANSIBLE:
                stopping, orphaned = True, not data
                if orphaned and private:
                    _remove_links(private)
            elif data:
                _pass_on(data, pipes[ready])
            else:
                del pipes[ready]
        if stopping and not signalled:
            _interrupt({pid} if receiver == "program" else _children(pid), interrupted)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if orphaned and private:
        import shutil

        shutil.rmtree(private, ignore_errors=True)
    return code if code >= 0 else 128 - code


def _start(command: tuple[str, ...]) -> tuple[int, dict[int, int]]:
    """Return the command's process, and each of its pipes with the stream of ours that it leads to."""
    pipes = {stream: os.pipe() for stream in (1, 2)}
    actions = [
        (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
        *((os.POSIX_SPAWN_DUP2, writer, stream) for stream, (_, writer) in pipes.items()),
    ]
    ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
    pid = os.posix_spawn(command[0], command, os.environ, file_actions=actions, setsigdef=ignored_by_python)
    for _, writer in pipes.values():
        os.close(writer)
    return pid, {reader: stream for stream, (reader, _) in pipes.items()}


def _remove_links(private: str) -> None:
    """Remove the links to the memory of Ansible's process. It is dead, and another process may be given its number."""
    from contextlib import suppress
    from pathlib import Path

    with suppress(OSError):
        for link in filter(Path.is_symlink, Path(private).iterdir()):
            link.unlink()


def _pass_on(data: bytes, stream: int) -> None:
    try:
        while data:
            data = data[os.write(stream, data) :]
    except BrokenPipeError:
        pass


def _interrupt(pids: set[int], interrupted: set[int]) -> None:
    from contextlib import suppress

    for pid in pids - interrupted:
        interrupted.add(pid)
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGINT)


def _children(parent: int) -> set[int]:
    """Return the processes that a process has started. Slim Linux images have no pgrep, and macOS has no /proc."""
    import subprocess
    from contextlib import suppress
    from pathlib import Path

    if sys.platform != "linux":
        found = subprocess.run(["pgrep", "-P", str(parent)], capture_output=True, check=False)
        return set(map(int, found.stdout.split()))
    children = set()
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            if b"\nPPid:\t%d\n" % parent in status.read_bytes():
                children.add(int(status.parent.name))
    return children


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
