# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The main process's part of `include_playbook`: each call's plays, between one that enters and one that leaves."""

from __future__ import annotations

import re
from contextlib import ExitStack

from .._common.errors import HandoffError, listing
from .._provisioning.playbook_calls import CARRIED_SETTING, PlaybookCall, Queue
from .._state.addresses import natural_order
from . import compat
from .folders import SHIPPED_PLAYBOOKS

_NO_HOSTS = "!all"
"""For a syntax check of our own plays, in which no playbook has been named."""


class IncludedPlaybooks:
    """`schedule`, `enter` and `leave` each stand in the `hosts` of a play, and return them."""

    def __init__(self) -> None:
        self._waiting: list[PlaybookCall] = []
        self._undo = ExitStack()
        self.outcome: dict[str, str] = {}
        """Of the call that has just ended. Workers are forked, and so inherit this."""

    def schedule(self) -> str:
        self._waiting = sorted(Queue(compat.run_folder()).take(), key=lambda call: natural_order(call.host))
        for call in reversed(self._waiting):
            executor = compat.Executor()
            name = re.sub(r"[{}]", "", f"{call.name} for {call.host}")  # A play's name is a template.
            executor.run_next(executor.load_plays(SHIPPED_PLAYBOOKS / "plays/included.yml", name, call.play_folder))
        return "localhost"

    def enter(self) -> str:
        if not self._waiting:
            return _NO_HOSTS
        call = self._waiting[0]
        self._undo.enter_context(compat.command_settings(call.folder, call.environment, CARRIED_SETTING.fullmatch))
        try:
            compat.Executor().enter(call.arguments, self._undo)
        except ValueError as error:
            raise HandoffError(f"{call.name} cannot be started: {error}.") from None
        return "localhost"

    def leave(self) -> str:
        if not self._waiting:
            return _NO_HOSTS
        call, failed = self._waiting.pop(0), compat.Executor().failed_hosts()
        self._undo.close()
        self.outcome = {"once": call.once, "failure": f"{call.name} failed on {listing(failed)}." if failed else ""}
        return call.host


INCLUDED = IncludedPlaybooks()
