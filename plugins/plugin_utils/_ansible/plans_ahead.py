# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A process that plans the next step of a batch while the user's tasks run. It only reads, and may fail unseen."""

from __future__ import annotations

import multiprocessing
import os
import signal
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from .._common.log import Silent
from .._deploy import steps
from .._deploy.deployment import continued, load, locked, read_roster
from .._deploy.run import Run
from .._inventory.records import inventory_records
from .._terraform.events import Events
from .folders import deployment_folder


class PlansAhead:
    """Use this in Ansible's main process, which alone outlasts a task."""

    def __init__(self) -> None:
        self._running: tuple[BaseProcess, Connection] | None = None

    def start(self) -> None:
        """Begin, if an old machine is waiting to be retired."""
        roster = read_roster(deployment_folder())
        if roster and roster.awaits_retirement:
            context = multiprocessing.get_context("fork")
            receiver, sender = context.Pipe(duplex=False)
            with sender:
                process = context.Process(target=_plan, args=(receiver, sender))
                process.start()
            self._running = process, receiver

    def collect(self) -> None:
        """Wait for the plans, and give them to the deployment."""
        if self._running:
            plans = {}
            with suppress(EOFError, OSError):  # The process has ended before or while it sent them.
                plans = self._running[1].recv()
            if plans:
                with locked(deployment_folder()), continued(deployment_folder()) as deployment:
                    deployment.batch_plans |= plans
            self.stop()

    def stop(self) -> None:
        """Return when the process and its Terraform have ended."""
        if self._running:
            (process, receiver), self._running = self._running, None
            receiver.close()
            process.terminate()
            process.join()


def _plan(receiver: Connection, sender: Connection) -> None:
    try:
        for number in (signal.SIGINT, signal.SIGTERM):  # Ansible's own handlers are for its main process.
            signal.signal(number, signal.default_int_handler)
        receiver.close()
        run = Run(Silent(), Events(), Silent().vvv, inventory_records())
        sender.send(steps.plan_ahead(load(deployment_folder()), run))
    finally:
        os._exit(0)  # After an error, the step that wants the plan makes it itself, and reports what is wrong.
