# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Functions on paths, files and templates."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping

from ..conversion import convert
from ..errors import Invalid
from ..limits import check_items
from ..types import ANY, STRING
from ..values import Set, Value, describe, has_marks, mark, unmark
from .encodings import to_base64
from .function import Caller, Function, Marks


def _clean(path: str) -> str:
    return posixpath.normpath(re.sub("^/+", "/", path))


def _basename(path: str) -> str:
    return posixpath.basename(path.rstrip("/")) or path[:1] or "."


def _read_text(caller: Caller, path: str) -> str:
    try:
        return caller.world.files.read(path).decode()
    except UnicodeDecodeError:
        raise Invalid("The file is not UTF-8 text. Use filebase64 for other files.") from None


def _alternatives(pattern: str) -> Iterator[str]:
    """Yield a glob once for each choice in its braces."""
    if choice := re.search(r"\{([^{}]*)\}", pattern):
        for word in choice[1].split(","):
            yield from _alternatives(pattern.replace(choice[0], word, 1))
    else:
        yield pattern.replace("[^", "[!")


def _fileset(caller: Caller, folder: str, pattern: str) -> Set:
    check_items(100 * 2 ** pattern.count("{"))
    globs = _alternatives(pattern.lstrip("/"))
    return Set((_clean(name) for glob in globs for name in caller.world.files.matching(folder, glob)), STRING)


def _render(caller: Caller, text: str, name: str, variables: Value) -> Value:
    if not isinstance(variables, Mapping):
        raise Invalid(f"The variables must be a map, not {describe(variables)}.")
    return caller.render(text, name, variables)


def _template_file(caller: Caller, path: Value, variables: Value) -> Value:
    (path, secret_path), (variables, secret_variables) = unmark(path), unmark(variables)
    result = _render(caller, _read_text(caller, path), "the template" if secret_path else path, variables)
    return mark(result, secret_path or secret_variables or has_marks(variables))


def _template_string(caller: Caller, text: str, variables: Value) -> Value:
    return convert(_render(caller, text, "the template", variables), STRING)


FUNCTIONS = {
    "abspath": Function(lambda caller, path: _clean(caller.world.files.absolute(path)), [STRING], needs_caller=True),
    "basename": Function(_basename, [STRING]),
    "dirname": Function(lambda path: _clean(posixpath.dirname(path)), [STRING]),
    "file": Function(_read_text, [STRING], needs_caller=True),
    "filebase64": Function(lambda caller, path: to_base64(caller.world.files.read(path)), [STRING], needs_caller=True),
    "fileexists": Function(lambda caller, path: caller.world.files.exists(path), [STRING], needs_caller=True),
    "fileset": Function(_fileset, [STRING, STRING], needs_caller=True),
    "pathexpand": Function(lambda caller, path: caller.world.files.expand_home(path), [STRING], needs_caller=True),
    "templatefile": Function(_template_file, [STRING, ANY], marks=Marks.OWN, needs_caller=True),
    "templatestring": Function(_template_string, [STRING, ANY], needs_caller=True),
}
