# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The machines on which steps are timed. Each trial starts with no connection to them open."""

import shutil
from contextlib import ExitStack, contextmanager
from functools import partial

from benchmarks.measure import Trial
from support.sshd import serve_sshd

HOSTS = 16


@contextmanager
def serve_machines(folder):
    with ExitStack() as stack:
        yield [stack.enter_context(serve_sshd(folder / f"web{n}", key=folder / "key")) for n in range(HOSTS)]


def disconnected(machines, run):
    """Return a trial that finds the machines as the one before it left them."""
    return Trial(run, partial(_disconnect, machines))


def from_scratch(machines, run, is_done):
    """Return a trial that starts with machines that hold only an empty `www`, which Terraform cannot make."""

    def prepare():
        _disconnect(machines)
        for machine in machines:
            shutil.rmtree(machine.home)
            (machine.home / "www").mkdir(parents=True)

    return Trial(run, prepare, lambda: all(is_done(machine.home) for machine in machines))


def _disconnect(machines):
    for machine in machines:
        machine.cut_connections()
