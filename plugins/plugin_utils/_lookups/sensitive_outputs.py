# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Shows the way to a sensitive output when a task looks for it in `tf_outputs`.

Ansible itself only says that the map has no such attribute, and offers no way to reword that.
"""

from __future__ import annotations

import re
from collections.abc import Container

from .._common.log import Log
from .._state.model import State

_MENTION = r"""\btf_outputs(?:\.(\w+)|\[\\?["']([\w-]+))"""


def warn_of_sensitive_outputs(text: str, state: State, published: Container[str], log: Log) -> None:
    """Warn of each sensitive output that the text looks for in `tf_outputs`, whose keys are `published`."""
    for name in sorted({"".join(found) for found in re.findall(_MENTION, text)}):
        if name in state.outputs and state.outputs[name].sensitive and name not in published:
            log.warning(
                f"The output {name} is sensitive, so tf_outputs leaves it out. Read it with "
                f"lookup('handoff.terraform.output', {name!r}), or name it in the inventory's outputs option."
            )
