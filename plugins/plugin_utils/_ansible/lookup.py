# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What every lookup shares: text terms, checked options, and one translation of errors."""

from __future__ import annotations

from abc import abstractmethod
from pathlib import Path
from typing import Any, cast

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase
from ansible.template import Templar
from ansible.utils.display import Display

from .._common.errors import HandoffError, listing
from .._common.options import check_names
from .._inventory.model import Host
from .._inventory.records import inventory_records
from .._lookups.choice import StateChooser
from .._sources.cache import Reading, has_read_newer
from .._sources.options import SOURCE_OPTIONS
from .._sources.source import Source
from . import compat
from .deployed_variables import deployed_binary
from .folders import base_folder
from .lookup_head_start import head_start


class Lookup(LookupBase):
    """The base of our lookups."""

    base: Path
    """Where relative paths start."""
    host_name: str
    """The current host, or empty where there is none, as in a play's `hosts`."""
    chooser: StateChooser
    log = Display()

    @abstractmethod
    def find(self, terms: list[str], options: dict[str, Any]) -> list[Any]:
        """Return the results. `options` are as the user wrote them. A `HandoffError` fails the lookup."""

    def run(self, terms: Any, variables: dict[str, Any] | None = None, **options: Any) -> list[Any]:
        head_start().ask_for(type(self).__module__.rpartition(".")[2])
        self._variables = variables or {}
        self.base = base_folder(variables or {})
        self.host_name = str((variables or {}).get("inventory_hostname", ""))
        self.chooser = StateChooser(inventory_records(), self.host_name, self.base, self.log)
        names = [str(name) for term in terms for name in (term if isinstance(term, list | tuple) else [term])]
        if terms and not names:
            return []
        try:
            return self.find(names, options)
        except HandoffError as error:
            message = str(error)
        # A login in `group_vars/all` also reaches the controller, which runs the apply that will create its value.
        if compat.is_rendering_unused_login():
            return [None]
        # Raised out here, since Ansible would print the message of a chained error a second time.
        raise AnsibleLookupError(message)

    def states(self, options: dict[str, Any], about: str = "") -> list[Reading]:
        """Check and set the documented options, and return each state that they mean, with its source.

        `about` names a host whose state is wanted in place of the current host's. Never change what is returned: other
        lookups share it.
        """
        check_names(options, self.option_definitions)
        # The options of a source have their own check, which the inventory shares.
        self.set_options(direct={name: value for name, value in options.items() if name not in SOURCE_OPTIONS})
        return self.read_states(options, about)

    def read_states(self, options: dict[str, Any], about: str = "") -> list[Reading]:
        """Do as `states` does, for a lookup that checks its options itself."""
        readings = self.chooser.read(options, about)
        if has_read_newer():
            head_start().ask_for("states")
            head_start().start_over()
        return readings

    def one_state(self, options: dict[str, Any]) -> Reading:
        """Do as `states` does, for a lookup that cannot work with several."""
        readings = self.states(options)
        if len(readings) != 1:
            origins = listing(source.origin for source, _ in readings) or "none"
            raise HandoffError(f"This needs exactly one state, and found: {origins}. Choose with source or workspace.")
        return readings[0]

    def deployed_binary(self, source: Source) -> str | None:
        """Return the program that a deployment would run for this state, if the user has named one."""
        return deployed_binary(cast(Templar, self._templar), self._variables, source)

    def host_in(self, source: Source) -> Host | None:
        """Return the current host, if it came from this state. Its `resource.address` says which resource it is."""
        host = self.chooser.find_host(self.host_name)
        return host if host and host.source.is_same_state(source) else None
