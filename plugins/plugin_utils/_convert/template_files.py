# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`templatefile`: the template is translated too, and becomes a variable."""

from __future__ import annotations

import glob
from dataclasses import replace
from pathlib import Path

from .._common.errors import HandoffError
from .._configuration.files import read_text
from .._hcl.expressions import Expression, Name
from .._hcl.parser import parse_template
from .code import Binding, Code, access, as_text, choose, compose, constant
from .kinds import BOOL, STRING
from .project import Unconvertible
from .scope import Scope
from .text import pieces_of

_MOST_CANDIDATES = 50


def template_file(scope: Scope, argument: Expression, path: Code, values: Code) -> Code:
    if isinstance(path.value, str):
        return _translated(scope, argument, path.value, values)
    # As in a loop over fileset(): every file that the path can name is translated, and one is chosen at run time.
    code = Code("undef(hint='This template was not there when the project was converted.')", STRING)
    for name in _candidates(scope, argument, path):
        chosen = compose("{:f} | normpath == {}", path, constant(str(Path(name))), kind=BOOL, binding=Binding.OPERATOR)
        code = choose(chosen, _translated(scope, argument, name, values), code)
    return code


def _candidates(scope: Scope, argument: Expression, path: Code) -> list[str]:
    known = [piece if isinstance(piece, str) else getattr(piece, "value", None) for piece in pieces_of(path)]
    pattern = "".join(glob.escape(piece) if isinstance(piece, str) else "*" for piece in known)
    folder = scope.context.project.folder
    names = glob.glob(pattern, root_dir=folder) if not pattern.startswith("*") else []  # noqa: PTH207 (may be absolute)
    files = sorted(name for name in names if (folder / name).is_file())
    if not 0 < len(files) <= _MOST_CANDIDATES:
        raise Unconvertible(argument.span, "which template this is becomes known only at run time")
    return files


def _translated(scope: Scope, argument: Expression, name: str, values: Code) -> Code:
    path = Path(name)
    try:
        template = parse_template(read_text(scope.context.project.folder / path.expanduser()), str(path))
    except HandoffError as error:
        raise Unconvertible(argument.span, str(error).rstrip(".")) from None
    if isinstance(values.members, dict):
        names = values.members
    else:
        names = {part.name: access(values, constant(part.name)) for part in template.walk() if isinstance(part, Name)}
    code = as_text(replace(scope, names=names).code(template))
    return scope.context.define(f"template_{path.name}", code, f"the template {path}")
