# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading and changing a record, safely beside other processes that do the same."""

from __future__ import annotations

import random
import secrets
import time
from collections.abc import Callable

from .._common.errors import HandoffError
from .contents import Contents, decode, encode
from .store import ELSEWHERE, NoAnswer, NoPlaceForRecord, Store

_WRITES_KEPT = 100
_CONFLICTS = 200
"""How often one change may lose to other writers. Each loss means that another has succeeded."""
_PAUSES = (0.5, 1.5, 3)
"""The seconds to wait after each write that got no answer."""


class LeaseLost(HandoffError):
    """The run no longer has the lease, and must change nothing more."""


class Record:
    """The record of one state. It holds connections, so each process opens its own."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.place = store.place

    def read(self) -> Contents:
        """Return the contents, which are empty if there is no record. This never writes."""
        return self._read()[0]

    def change(self, edit: Callable[[Contents], None], *, holder: str | None = None) -> Contents:
        """Apply an edit exactly once, and return the result. An edit that changes nothing writes nothing.

        `edit` is called again, with fresh contents, whenever another writer was faster. With `holder`, the change also
        renews that run's lease, or raises `LeaseLost`.
        """
        return self._change(edit, holder, always=False)[0]

    def prove_conditions(self) -> None:
        """Raise unless the store accepts a write, and refuses those that must fail. The contents stay as they are."""
        outdated = None
        while outdated is None:  # The first round may have to create the record.
            contents, outdated = self._change(lambda _: None, None, always=True)
        if any(self._accepts(encode(contents), version) for version in (outdated, None)):
            raise NoPlaceForRecord(
                f"The server of {self.place} ignores the conditions of a write, so it cannot keep two deployments "
                f"apart. {ELSEWHERE}"
            )

    def _accepts(self, data: bytes, version: object | None) -> bool:
        for pause in _PAUSES:
            try:
                return self._store.write(data, version)
            except NoAnswer:
                time.sleep(pause)
        return self._store.write(data, version)

    def _read(self) -> tuple[Contents, object | None]:
        found = self._store.read()
        return (decode(found[0], self.place), found[1]) if found else (Contents(), None)

    def _change(
        self, edit: Callable[[Contents], None], holder: str | None, *, always: bool
    ) -> tuple[Contents, object | None]:
        """Return the new contents and the version that they replaced."""
        write_id, pauses = secrets.token_hex(6), list(_PAUSES)
        contents, version = self._read()
        for conflicts in range(_CONFLICTS):
            before, earlier_writes = encode(contents), contents.writes
            if holder is not None:
                self._renew(contents, holder)
            edit(contents)
            if encode(contents) == before and not always:
                return contents, version
            contents.writes = [*earlier_writes, write_id][-_WRITES_KEPT:]
            failure = None
            try:
                if self._store.write(encode(contents), version):
                    return contents, version
                time.sleep(random.uniform(0, min(0.02 * 2**conflicts, 1)))
            except NoAnswer as error:
                if not pauses:
                    raise
                failure = error
                time.sleep(pauses.pop(0))
            # Even a refusal proves nothing: an SDK or a proxy may have repeated a write whose first answer was lost.
            replaced = version
            contents, version = self._read()
            if write_id in contents.writes:
                return contents, replaced
            if failure and len(contents.writes) == _WRITES_KEPT and not set(earlier_writes) & set(contents.writes):
                raise failure  # So many have written since that ours would no longer show.
        raise HandoffError(f"Cannot write the record {self.place}: others keep changing it. Try again later.")

    def _renew(self, contents: Contents, holder: str) -> None:
        lease = contents.lease
        if not lease or lease.holder != holder:
            now = f"Another deployment has it now: {lease.describe()}." if lease else "Nobody has it now."
            raise LeaseLost(
                f"This run has lost its lease in {self.place}, so it changes nothing more. {now} "
                "Run the same command again to go on."
            )
        contents.lease = lease._replace(beat=lease.beat + 1)
