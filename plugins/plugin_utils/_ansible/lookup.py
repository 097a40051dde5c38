# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What every lookup shares: text terms, checked options, and one translation of errors."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase
from ansible.utils.display import Display

from .._common.errors import HandoffError, suggest
from .._sources.options import read_source_options
from .._sources.reader import read_states
from .._sources.source import Source
from .._state.model import State
from .folders import base_folder


class Lookup(LookupBase):
    """Nothing is kept between calls, so a lookup sees what an apply earlier in the playbook wrote."""

    base: Path
    """Where relative paths start."""
    log = Display()

    @abstractmethod
    def find(self, terms: list[str], options: dict[str, Any]) -> list[Any]:
        """The results. `options` are as the user wrote them. A `HandoffError` fails the lookup."""

    def run(self, terms: Any, variables: dict[str, Any] | None = None, **options: Any) -> list[Any]:
        self.base = base_folder(variables or {})
        names = [str(name) for term in terms for name in (term if isinstance(term, list | tuple) else [term])]
        if terms and not names:
            return []
        try:
            return self.find(names, options)
        except HandoffError as error:
            message = str(error)
        # Raised out here, since Ansible would print the message of a chained error a second time.
        raise AnsibleLookupError(message)

    def states(self, options: dict[str, Any]) -> Iterator[tuple[Source, State]]:
        """Check and set the documented options, and read the states that they name."""
        for name in sorted(options.keys() - self.option_definitions.keys()):
            raise HandoffError(f"{name!r} is not an option. {suggest(name, self.option_definitions)}")
        self.set_options(direct=options)
        return read_states(read_source_options(options, self.base), self.log)
