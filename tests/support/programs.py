"""Finding the real programs, and running them as servers."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.environment import TOOLS

_FOLDERS = [TOOLS / name for name in ("programs/bin", "azurite/node_modules/.bin", "salt/bin", "pyinfra/bin")]
CONDA = "put micromamba, mamba or conda on PATH and run `make test` again"


def missing(what, fix):
    """Skip the test, or fail it in CI, where everything must run."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed: {fix}")


def require(program, fix=None):
    """Return the path of a program. One that `make test` installed is preferred to one on PATH."""
    search = os.pathsep.join([*map(str, _FOLDERS), os.environ["PATH"], "/usr/sbin"])
    return Path(shutil.which(program, path=search) or missing(program, fix or f"install it, or {CONDA}"))


def with_own_mounts(script, *arguments):
    """Return a command that runs a shell script whose mounts no other process sees."""
    as_root = ["--map-root-user"] if os.getuid() else []
    return [require("unshare"), "--mount", *as_root, "sh", "-c", script, "sh", *arguments]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listening(port, host="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


@contextmanager
def serve(command, *, ready, log, timeout=180, **popen):
    """Run a server until the block ends. `ready` says whether it answers yet; its output goes to the file `log`."""
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **popen)
    try:
        deadline = time.monotonic() + timeout
        while not ready():
            if process.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"{command[0]} did not start:\n{log.read_text(errors='replace')[-4000:]}")
            time.sleep(0.05)
        yield process
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
