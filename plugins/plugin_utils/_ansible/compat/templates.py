# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which strings Ansible renders as templates, and how it calls a lookup."""

from __future__ import annotations

import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ansible.template

if TYPE_CHECKING:
    from ansible.parsing.dataloader import DataLoader


MARKS_TEMPLATES = hasattr(ansible.template, "trust_as_template")
"""From ansible-core 2.19 no string is a template unless it is marked as one. Before, all were unless marked unsafe."""


def mark_unsafe(text: str) -> str:
    """Return the text such that versions before 2.19 do not render it."""
    from ansible.utils.unsafe_proxy import wrap_var

    marked: str = wrap_var(text)
    return marked


def keep_as_text(text: str) -> str:
    """Return a lookup's text such that versions before 2.19 do not turn what looks like a list or a map into one."""
    if MARKS_TEMPLATES:
        return text
    from ansible.utils.native_jinja import NativeJinjaText  # type: ignore[import-not-found]

    kept: str = NativeJinjaText(text)
    return kept


def mark_template(text: str) -> str:
    """Return the text such that every version renders it."""
    return ansible.template.trust_as_template(text) if MARKS_TEMPLATES else text


def load_with_templates(loader: DataLoader, path: Path) -> Any:
    """Load a YAML file whose strings may be rendered."""
    trust: dict[str, Any] = {"trusted_as_template": True} if MARKS_TEMPLATES else {}
    return loader.load_from_file(str(path), **trust)


def is_syntax_error(error: Exception) -> bool:
    """Tell whether the error is about a template that cannot be parsed. Before 2.19 only its wording shows that."""
    return any(sign in str(error) for sign in ("template error while templating", "Syntax error in template"))


def rename_lookup_option(name: str, other: str) -> None:
    """Rename an option in the call of the lookup that Ansible is now loading. Call this from the lookup's `__init__`.

    Ansible passes the options to `run` beside a keyword of its own, `variables`, so an option of that name would clash.
    """
    holders = {"_invoke_lookup": "lookup_kwargs"} if MARKS_TEMPLATES else {"_lookup": "kwargs"}
    for frame, _ in traceback.walk_stack(None):
        if frame.f_code.co_name in holders:
            options = frame.f_locals.get(holders[frame.f_code.co_name], {})
            if name in options:
                options[other] = options.pop(name)
            return
