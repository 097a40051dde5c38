# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Decides whether a step is due, by `once`, `creates` and `removes`, in the same request that does the step."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .._common.errors import HandoffError
from .._common.markers import Marker, fingerprint
from .dialects import Call, Verb, decode
from .shell import Shell, Stopped


class NotDue(Exception):
    """The step has nothing to do. The message says why."""


class AlreadyRun(NotDue):
    """A marker shows that the step is done."""

    def __init__(self, once: Once) -> None:
        super().__init__(f"{once.label!r} has already run for this machine.")


class Once(NamedTuple):
    """The marker of a step that runs once for each machine."""

    marker: Marker
    label: str
    machine: str
    triggers: str
    """The fingerprint of the triggers."""
    item: object = None
    """The item of the task's loop."""
    is_overruled: bool = False
    """Whether the step is known to be due, whatever its marker says."""

    @classmethod
    def of(cls, label: str, triggers: object, *, machine: str, item: object = None, scope: object = None) -> Once:
        """Name the marker. Machines keep these names between releases, so what goes into them must not change."""
        if label.lower() in ("", "true", "false", "yes", "no"):
            raise HandoffError(f"once is {label!r}, but takes a label that names this step, such as 'bootstrap'.")
        return cls(Marker.of("once", machine, label, item, scope), label, machine, fingerprint(triggers), item)

    @property
    def text(self) -> str:
        return self.marker.text(once=self.label, machine=self.machine, triggers=self.triggers)


class Gate:
    """Puts the conditions of a step before its first request."""

    def __init__(
        self,
        shell: Shell,
        notify: Callable[[str], None],
        once: Once | None = None,
        creates: str | None = None,
        removes: str | None = None,
    ) -> None:
        self.shell, self._notify, self._once = shell, notify, once
        guards = {"stop_if_exists": creates, "stop_unless_exists": removes}
        self._guards: list[Verb] = [(verb, pattern) for verb, pattern in guards.items() if pattern]
        self._outdated_marker = ""
        self.asked = False
        """Whether a request has been sent."""

    def record(self, verb: str = "write_marker") -> list[Verb]:
        """Return the call that records the step as done, if it has `once`."""
        return [(verb, self._once.marker.name, self._once.text)] if self._once else []

    def check(self, calls: Sequence[Call] = ()) -> list[bytes]:
        """Raise `NotDue`, or return the replies to calls that change nothing."""
        return self._send(lambda: [*self._expect_marker(), *self._guards, *calls])

    def change(self, calls: Sequence[Call]) -> list[bytes]:
        """Raise `NotDue`, or return the replies to calls that do no harm if two runs make them."""
        return self._send(lambda: [*self._expect_marker(), *self._guards, *self._prepare_marker(), *calls])

    def run_first(self, calls: Sequence[Call]) -> list[bytes]:
        """Raise `NotDue`, or return the replies to calls that run a script. With `once`, they hold the lock."""
        if not self.shell.can_tell_start:
            self.check()

        def request() -> list[Call]:
            # A step that is done needs no lock. But another run may finish it before we have the lock.
            locked = [*self._expect_marker(), *self._take_lock(), *self._expect_marker()]
            return [*locked, *self._guards, *self._prepare_marker(), *calls]

        return self._send(request, repeatable=False)

    def run_next(self, calls: Sequence[Call]) -> list[bytes]:
        """Return the replies to calls that run a later script of the step."""
        return self._send(lambda: [*self._take_lock(), *self._expect_marker(), *calls], repeatable=False)

    def pass_lock_on(self) -> list[Verb]:
        """Return the call that keeps the lock between a script and the next."""
        return [("pass_lock_on_success", self.shell.patience)] if self._once else []

    def _expect_marker(self) -> list[Verb]:
        return [("expect_marker", self._once.marker.name, self._outdated_marker)] if self._once else []

    def _take_lock(self) -> list[Verb]:
        return [("take_lock", self._once.marker.name)] if self._once else []

    def _prepare_marker(self) -> list[Verb]:
        return [("prepare_marker", self._once.marker.name)] if self._once else []

    def _send(self, request: Callable[[], list[Call]], *, repeatable: bool = True) -> list[bytes]:
        self.asked = True
        waits = 0
        while True:
            try:
                return self.shell.call(request(), repeatable=repeatable)
            except Stopped as stop:
                if not self._once or stop.reason in ("exists", "absent"):
                    state = "exists" if stop.reason == "exists" else "does not exist"
                    raise NotDue(f"Not run, since {decode(stop.detail)} {state}.") from None
                if stop.reason == "marker":
                    self._judge_marker(self._once, stop.detail)
                else:
                    waits += 1
                    self._wait_for_lock(self._once, decode(stop.detail), waits)

    def _judge_marker(self, once: Once, text: bytes) -> None:
        if once.marker.parse(text).get("triggers") == once.triggers and not once.is_overruled:
            raise AlreadyRun(once)
        self._outdated_marker = decode(text)

    def _wait_for_lock(self, once: Once, process: str, waits: int) -> None:
        if waits == 2:  # The first time, two runs may only have met at the lock, and both stepped back.
            holder = f" in process {process}" if process else ""
            self._notify(f"{once.label!r} is already running for {once.machine}{holder}. Waiting for it to end.")
        time.sleep(random.uniform(0.5, 1) * min(0.25 * waits, 3))
