# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Functions with regular expressions, which Terraform writes in Go's syntax."""

from __future__ import annotations

import functools
import re
import time
from collections.abc import Iterator
from typing import Any

from ..errors import Invalid, Unavailable
from ..limits import REGEX_SECONDS, check_characters, check_items
from ..types import STRING, ObjectType, TupleType, Type
from ..values import List, Null, Value
from .function import Function
from .strings import regex_library

_MAX_REPEAT = 1000
_ESCAPE = r"\\Q.*?(?:\\E|\Z)|\\[pPx]\{[^}]*\}|\\[pP].|\\x[0-9a-fA-F]{2}|\\0[0-7]{0,2}|\\[1-7][0-7]{1,2}|\\."
_TOKEN = re.compile(
    rf"""{_ESCAPE} | \[\^?\]?(?:\[:\^?\w+:\]|\\.|[^]])*\] | \(\?P?<\w+> | \(\?[imsU]*(?:-[imsU]+)?[:)]
    | (?P<repeat>[*+?]|\{{(?P<least>\d+)(?:,(?P<most>\d*))?\}})(?P<lazy>\??) | .""",
    re.VERBOSE | re.DOTALL,
)
_CLASS_TOKEN = re.compile(rf"{_ESCAPE}|\[:\^?\w+:\]|.", re.DOTALL)
# In Go these classes hold ASCII alone.
_ASCII_CLASSES = {"d": "0-9", "w": "0-9A-Za-z_", "s": r"\t\n\f\r "}
_ANCHORS = {r"\A": r"\A", r"\z": r"\Z", r"\b": r"(?a:\b)", r"\B": r"(?a:\B)"}
_GROUP = re.compile(r"\$(?:(\$)|(\w+)|\{(\w+)\})")
_NOT_VALID = "The regular expression is not valid. Terraform has no lookaround and no backreferences."


def _escape(token: str) -> str:
    letter = token[1:2]
    if letter.lower() in _ASCII_CLASSES:
        return f"[{'^' if letter.isupper() else ''}{_ASCII_CLASSES[letter.lower()]}]"
    if letter == "Q":
        return re.escape(token[2:].removesuffix(r"\E"))
    if token.startswith(r"\x{"):
        return re.escape(chr(int(token[3:-1], 16)))
    if letter == "0" or (letter.isdigit() and len(token) > 2):
        return re.escape(chr(int(token[1:], 8)))
    if not letter or (letter.isalnum() and letter not in "afnrtvxpP"):
        raise Invalid(_NOT_VALID)
    return token


def _class_member(token: str) -> str:
    if token.startswith("[:"):
        return f"[[{token}]&&[\\x00-\\x7f]]" if "^" not in token else f"[[{token}][^\\x00-\\x7f]]"
    if token.startswith("\\"):
        return _escape(token)
    return f"\\{token}" if token in "[]&|~" else token


def _translate(pattern: str) -> Iterator[str]:
    """Yield a pattern in the syntax of the `regex` package, and refuse what Go does not have."""
    flags = [set[str]()]  # Those of each open group.
    can_repeat = False
    for match in _TOKEN.finditer(pattern):
        token = match[0]
        if match["repeat"]:
            if not can_repeat or max(int(match["least"] or 0), int(match["most"] or 0)) > _MAX_REPEAT:
                raise Invalid(_NOT_VALID)
            token = match["repeat"] + ("?" if bool(match["lazy"]) != ("U" in flags[-1]) else "")
        elif token.startswith("(?") and "<" not in token:
            added, _, removed = token[2:-1].partition("-")
            changed = (flags[-1] if token.endswith(":") else flags.pop()).union(added).difference(removed)
            flags.append(changed)
            on, off = ("".join(sorted(letters)) for letters in (changed - {"U"}, set("ims") - changed))
            token = f"(?{on}{'-' if off else ''}{off}{token[-1]}"
        elif token.startswith("("):
            flags.append(flags[-1])
        elif token == ")" and len(flags) > 1:
            flags.pop()
        elif token.startswith("\\"):
            token = _ANCHORS.get(token) or _escape(token)
        elif token.startswith("[") and len(token) > 2:
            token = "[" + "".join(map(_class_member, _CLASS_TOKEN.findall(token[1:-1]))) + "]"
        elif token == "$" and "m" not in flags[-1]:
            token = r"\Z"
        elif token in "{}":
            token = f"\\{token}"
        can_repeat = not match["repeat"] and not match[0].startswith(("(", "|"))
        yield token


@functools.lru_cache(maxsize=128)
def _compile(pattern: str) -> Any:
    regex = regex_library()
    try:
        return regex.compile("(?-f)" + "".join(_translate(pattern)), regex.VERSION1)
    except regex.error:
        raise Invalid(_NOT_VALID) from None


def _matches(pattern: Any, text: str) -> Iterator[Any]:
    """Yield the matches that Go finds. It has no empty match right after another match."""
    deadline = time.monotonic() + REGEX_SECONDS
    position, last_end, count = 0, -1, 0
    try:
        while position <= len(text):
            if not (match := pattern.search(text, position, timeout=max(deadline - time.monotonic(), 0))):
                return
            if match.end() != last_end:
                check_items(count := count + 1)
                yield match
            last_end = match.end()
            position = match.end() + (0 if match[0] else 1)
    except TimeoutError:
        raise Unavailable(
            f"A regular expression takes more than {REGEX_SECONDS} seconds, which is the limit."
        ) from None


def _result_type(pattern: Any) -> Type:
    if not pattern.groupindex:
        return TupleType((STRING,) * pattern.groups) if pattern.groups else STRING
    if len(pattern.groupindex) < pattern.groups:
        raise Invalid("A pattern cannot have both named and unnamed groups.")
    return ObjectType(dict.fromkeys(pattern.groupindex, STRING))


def _result(match: Any) -> Value:
    return match.groupdict(Null(STRING)) or match.groups(Null(STRING)) or match[0]


def _find_all(pattern: str, text: str) -> List:
    compiled = _compile(pattern)
    return List(map(_result, _matches(compiled, text)), _result_type(compiled))


def _find(pattern: str, text: str) -> Value:
    compiled = _compile(pattern)
    _result_type(compiled)
    if match := next(_matches(compiled, text), None):
        return _result(match)
    raise Invalid("The pattern does not match.")


def _expand(replacement: str, match: Any) -> str:
    groups = {**match.groupdict(), **{str(number): group for number, group in enumerate([match[0], *match.groups()])}}
    return _GROUP.sub(lambda name: name[1] or groups.get(name[2] or name[3]) or "", replacement)


def _replace(text: str, old: str, new: str) -> str:
    if len(old) < 2 or not (old.startswith("/") and old.endswith("/")):
        check_characters(len(text) + text.count(old) * (len(new) - len(old)))
        return text.replace(old, new)
    pieces, end, size = [], 0, 0
    for match in _matches(_compile(old[1:-1]), text):
        pieces += [text[end : match.start()], _expand(new, match)]
        end, size = match.end(), size + len(pieces[-1])
        check_characters(size)
    return "".join(pieces) + text[end:]


FUNCTIONS = {
    "regex": Function(_find, [STRING, STRING]),
    "regexall": Function(_find_all, [STRING, STRING]),
    "replace": Function(_replace, [STRING, STRING, STRING]),
}
