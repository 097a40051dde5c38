# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Names for tasks and variables, from what they do."""

from __future__ import annotations

import itertools
import re
import textwrap
from collections.abc import Mapping
from pathlib import PurePosixPath

from ..._configuration.references import references
from ..._hcl.expressions import Call, Conditional, Expression, Literal, Name, Template, Tuple

_GAP = "\0"
"""Stands for an expression in the outline of a text."""
_OPEN, _CLOSE = "\x01", "\x02"
"""Stand for the angle brackets around an expression's name, until the shell's own have been dealt with."""
_PREAMBLE = re.compile(
    r"#|[{}()]|\w+=|(?:sudo )?(?:set|export|cd|chmod|chown|mkdir|sleep|source|\.|true|:|trap|umask|exit|test|\[\[?"
    r"|fi|do|done|else|esac)(?:\s|$)"
)
_WAIT = re.compile(r"(?:timeout \S+ )?(?:until|while)\s|(?:sudo )?(?:sleep|cloud-init status)\s")
_WRAPPER = re.compile(r"(?:sudo(?: -[EHi])*|if|then|do|exec|nohup|(?:/usr)?(?:/bin/)?(?:ba)?sh(?: -[ex]+)?)\s+(?!-)")
_LONGEST = 50


def identifier(text: str) -> str:
    """Return the text as the name of an Ansible variable."""
    name = re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")
    return name if name[:1].isalpha() else f"value_{name}".rstrip("_")


def unique(name: str, taken: Mapping[str, object], content: object) -> str:
    """Return `name`, with a number if it already stands for other content."""
    candidates = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))
    return next(candidate for candidate in candidates if taken.get(candidate, content) == content)


def variable_name(expression: Expression) -> str:
    """Name the variable that holds an expression: `local_port` for a reference, `join_private_ip` for a call."""
    found = list(references(expression))
    if found and found[0].expression is expression:
        words = [found[0].root, *(str(key) for key in found[0].keys if key is not None)]
        return identifier("_".join(words))
    subjects = [reference for reference in found if reference.root not in ("count", "path")] or found
    subject = subjects[0].names[-1] if subjects else "value"
    match expression:
        case Call(function=function, arguments=[path, *_]) if "file" in function and _file_name(path):
            return identifier(f"file_{_file_name(path).removesuffix('.tftpl').removesuffix('.tpl')}")
        case Call(function=function):
            return identifier(f"{function}_{subject}")
        case Conditional():
            return identifier(f"if_{subject}")
        case Template() | Tuple():
            return identifier(f"with_{subject}")
    return identifier(f"from_{subject}")


def task_name(kind: str, arguments: Mapping[str, Expression]) -> str:
    """Say what a `file`, `remote-exec` or `local-exec` step does."""
    if kind == "file":
        destination = _outline(arguments.get("destination"))
        if "source" in arguments:
            source = _file_name(arguments["source"]) or _shortened(_outline(arguments["source"]))
            name = f"Copy {source} to {_shortened(destination)}"
        else:
            name = f"Write {_shortened(destination)}"
    elif paths := arguments.get("script") or arguments.get("scripts"):
        files = [_file_name(path) for path in (paths.items if isinstance(paths, Tuple) else [paths])]
        name = f"Run {_shortened(', '.join(files)) if all(files) else 'the scripts'}"
    else:
        name = _describe_script(arguments.get("command") or arguments.get("inline"))
        name += " on the controller" if kind == "local-exec" else ""
    # Nothing may be left that Ansible would evaluate.
    name = name.replace(_OPEN, "<").replace(_CLOSE, ">")
    printable = "".join(letter if letter.isprintable() else " " for letter in name)
    return " ".join(re.sub(r"\{(?=[{%#])", "{ ", printable).split())


def _describe_script(script: Expression | None) -> str:
    items = script.items if isinstance(script, Tuple) else [script]
    text = "\n".join(map(_outline, items)).replace("\\\n", " ")
    commands = [command.strip() for command in re.split(r"\n|&&|;", text) if command.strip()]
    commands = [_WRAPPER.sub("", command, count=1) if _WRAPPER.match(command) else command for command in commands]
    work = [command for command in commands if not _PREAMBLE.match(command)]
    # A message says less than a command does, unless it is written to a file.
    work = [command for command in work if not command.startswith(("echo", "printf")) or ">" in command] or work
    first = next((command for command in work if not _WAIT.match(command)), None) or next(iter(work or commands), "")
    if _WAIT.match(first):
        return f"Wait {'' if first.startswith(('until', 'while')) else 'with '}{_shortened(first)}"
    if written := re.match(r"(?:echo|printf|cat)\s[^|]*?(>>?) *['\"]?([^\s'\"&<>]+)", first):
        return f"{'Write' if written[1] == '>' else 'Append to'} {_shortened(written[2])}"
    if re.fullmatch(rf"{_OPEN}[\w-]*{_CLOSE}", first) or not first:
        return f"Run the commands of {first.strip(_OPEN + _CLOSE) or 'the script'}"
    return f"Run {_shortened(re.split(r' [|<>] ', first)[0])}"


def _shortened(text: str) -> str:
    short = textwrap.shorten(text, _LONGEST, placeholder=" ...")
    return short if short != "..." else f"... {text.split()[0][-_LONGEST:]}"


def _file_name(path: Expression) -> str:
    """Return the last part of a path, if that is known."""
    name = PurePosixPath(_outline(path, gap=_GAP)).name
    return "" if name == _GAP else name.replace(_GAP, "*")


def _outline(expression: Expression | None, gap: str = "") -> str:
    """Return text with `gap` for each expression in it, or else the last name that the expression uses."""
    match expression:
        case None:
            return ""
        case Literal(value=value):
            return str(value)
        case Template(parts=parts):
            return "".join(_outline(part, gap) for part in parts)
        case Call(function="file" | "templatefile", arguments=[path, *_]) if not gap and _file_name(path):
            return _file_name(path)
        case Call(function="concat" | "join" | "flatten" | "compact" | "format" | "trimspace") | Tuple() if not gap:
            inner = expression.items if isinstance(expression, Tuple) else expression.arguments
            if texts := [_outline(part) for part in inner if not isinstance(part, Literal) or len(str(part.value)) > 4]:
                return "\n".join(texts) if isinstance(expression, Tuple) or "\n" in texts[0] else texts[0]
        case Name(name=name) if not gap:
            return _OPEN + name + _CLOSE
    found = [reference for reference in references(expression) if reference.root != "count"]
    names = [name for name in (found[0].names if found else ["index"]) if name not in ("rendered", "result", "output")]
    return gap or _OPEN + (names[-1] if names and (found or "count." in expression.span.text) else "value") + _CLOSE
