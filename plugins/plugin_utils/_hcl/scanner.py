# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Strings, heredocs and templates, which python-hcl2 reads wrongly or not at all.

They are read here and masked, as are comments, repeated negations, the optional `core::` before a function, and the
liberties of Terraform 0.11. python-hcl2 parses what is left.
"""

from __future__ import annotations

import re
import unicodedata

from .expressions import Expression, Literal
from .spans import SourceText, Span
from .templates import Directive, Piece, assemble
from .tree import Masked, read_expression

MAX_DEPTH = 100
MAX_OPERATORS = 1000
TOO_DEEP = f"it is nested too deeply. The limit is {MAX_DEPTH} levels."

_CODE = re.compile(
    r"""(?P<comment>(?:\#|//)[^\n]*|/\*.*?\*/)|(?P<namespace>(?<![\w:-])core::)|(?P<negations>!(?:[ ]*!)++)
    |(?P<string>"|<<(?P<flush>-?)(?P<delimiter>\w[\w.-]*)[ \t]*\n)
    |(?P<dotted>^[ \t]+[a-zA-Z_][\w-]*(?:\.[\w-]+)+(?=[ \t]*=[^=>]))
    |(?P<open>[(\[]|\{(?=(?:\s|(?:\#|//)[^\n]*\n|/\*[^*]*\*/)*+for\s+[\w-]+\s*(?:,|in\b)))
    |(?P<body>\{)|(?P<close>~?\}|[)\]])
    |(?P<assignment>=\s*\n)|(?P<separator>[,\n])|(?P<foreign>[^\x20-\x7e\t]|['`;\\]|/\*)""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
# To Terraform 0.11 these are text: a %{ that starts no directive, and a line break in a function's string.
_NO_DIRECTIVE = r"(?!\$\{|%\{~?\s*(?:if|else|endif|for|endfor)\b)"
_QUOTED_TEXT = re.compile(rf'(?:\$\$\{{|%%\{{|\\.|{_NO_DIRECTIVE}[^"\\\n])++')
_ARGUMENT_TEXT = re.compile(rf'(?:\$\$\{{|%%\{{|\\.|{_NO_DIRECTIVE}[^"\\])++')
_LINE_TEXT = re.compile(rf"(?:\$\$\{{|%%\{{|{_NO_DIRECTIVE}.)++\n?|\n")
_OPENING = re.compile(
    r"\$\{(~?)|%\{(~?)\s*(?P<keyword>if|else|endif|endfor|for(?=\s))\b(?:(?<=for)(?P<names>[\w\s,-]+?)\sin\b)?"
)
_ESCAPE = re.compile(r"\$\$\{|%%\{|\\u[0-9a-fA-F]{4}|\\U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|\\.")
_ESCAPES = {"$${": "${", "%%{": "%{", r"\n": "\n", r"\r": "\r", r"\t": "\t", r"\"": '"', "\\\\": "\\"}
_LONG_EXPRESSION = re.compile(rf"(?<![^,\n])[^,\n]{{{MAX_OPERATORS},}}")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def mask(
    source: SourceText, start: int = 0, end: int | None = None, *, interpolation: bool = False, body: bool = True
) -> Masked:
    """Return the code from `start` to `end`, or to the brace that ends an interpolation.

    In a `body` a line break ends an argument. In a lone expression it is white space.
    """
    text, position = source.text, start
    end = len(text) if end is None else end
    doubled: set[int] = set()
    output: list[str] = []
    strings: dict[int, Expression] = {}
    opened: list[re.Match[str]] = []
    blocks = 0  # How many of the opened brackets start a block. The others are inside a value.
    while token := _CODE.search(text, position, end):
        output.append(text[position : token.start()])
        position, replacement = token.end(), token[0]
        in_body = opened[-1]["body"] if opened else body
        match token.lastgroup:
            case "comment" | "namespace":
                replacement = " " * len(token[0])
            case "negations":
                replacement = "!".ljust(len(token[0]))
                if token[0].count("!") % 2 == 0:
                    doubled.add(token.start())
            case "string" | "dotted":
                plain = _ARGUMENT_TEXT if interpolation and opened else _QUOTED_TEXT
                strings[token.start() + 1], position = _string(source, token, plain)
                replacement = " ".ljust(position - token.start(), "_")
            case "open" | "body":
                before = text[max(token.start() - 2, 0) : token.start()]
                if token["body"] and in_body and blocks == len(opened) and "=" not in before:
                    blocks += 1
                elif token["body"] and in_body and re.fullmatch(r'[\w"] ', before):
                    output[-1] = output[-1][:-1] + "="  # Terraform 0.11 takes a block inside a map.
                opened.append(token)
                if len(opened) > MAX_DEPTH:
                    raise source.error(token.start(), TOO_DEEP)
            case "close" if interpolation and not opened and token[0].endswith("}"):
                return _within_limits(Masked(source, start, "".join(output), strings, doubled))
            case "close":
                if not opened or _CLOSERS[opened.pop()[0]] != token[0]:
                    raise source.error(
                        token.start(), f"this {token[0]} closes nothing. Look for a missing bracket above."
                    )
                blocks = min(blocks, len(opened))
            case "assignment":
                replacement = "=".ljust(len(token[0]))
            case "separator":
                replacement = "\n" if in_body else token[0].replace("\n", " ")
            case _:
                replacement = _letter(source, token)
        output.append(replacement)
    if opened or interpolation:
        raise source.error(opened[-1].start() if opened else start, "a bracket that opens here is never closed.")
    return _within_limits(Masked(source, start, "".join(output) + text[position:end], strings, doubled))


def _within_limits(code: Masked) -> Masked:
    """Refuse a chain of operators that python-hcl2 would take seconds over, and that nothing could then follow."""
    for run in _LONG_EXPRESSION.finditer(code.text):
        if sum(map(run[0].count, "+-*/%!?.<>=&|[")) > MAX_OPERATORS:
            cause = f"an expression has more than {MAX_OPERATORS:,} operators, which is the limit. Split it up."
            raise code.source.error(code.start + run.start(), cause)
    return code


def find_heredoc_end(source: SourceText, opening: re.Match[str], delimiter: str) -> re.Match[str]:
    """Return the line that closes a heredoc."""
    closing = re.compile(rf"^[^\S\n]*+{re.escape(delimiter)}[^\S\n]*$", re.MULTILINE)
    if found := closing.search(source.text, opening.end()):
        return found
    # Terraform 0.11 took the delimiter at the end of any line.
    if found := re.compile(rf"{re.escape(delimiter)}$", re.MULTILINE).search(source.text, opening.end()):
        return found
    raise source.error(opening.start(), f"the heredoc has no closing line {delimiter}.")


def _letter(source: SourceText, token: re.Match[str]) -> str:
    """Mask a letter, which a name may have. Refuse any other strange character: it comes from pasting."""
    if token[0].isalpha():
        return "_"
    if token[0] == "/*":
        raise source.error(token.start(), "a comment that starts here is never closed.")
    name = unicodedata.name(token[0], "control character").lower()
    if token[0].isspace():
        cause = f"it has a non-breaking or other special space ({name}). Replace it with a plain space."
    elif token[0] == "\\":
        cause = 'it has a backslash outside a string. Since Terraform 0.7, quotes inside ${ } are written ", not \\".'
    elif "quotation" in name:
        cause = f'it has a typographic quote ({name}). Replace it with a plain ".'
    else:
        cause = f"it has the character U+{ord(token[0]):04X} ({name}) outside a string. Strings take double quotes."
    raise source.error(token.start(), cause)


def _string(source: SourceText, token: re.Match[str], plain: re.Pattern[str]) -> tuple[Expression, int]:
    """Return the string that starts with `token`, and where it ends."""
    if token["dotted"]:
        return Literal(Span(source, *token.span()), token[0].strip()), token.end()
    if token["delimiter"]:
        found = find_heredoc_end(source, token, token["delimiter"])
        pieces, _ = _pieces(source, token.end(), found.start(), _LINE_TEXT)
        return assemble(Span(source, token.start(), found.end()), pieces, flush=bool(token["flush"])), found.end()
    pieces, end = _pieces(source, token.end(), len(source.text), plain)
    if not source.text.startswith('"', end):
        raise source.error(token.start(), 'a string is not closed on its line. Look for a missing or typographic ".')
    return assemble(Span(source, token.start(), end + 1), pieces), end + 1


def scan_template(source: SourceText) -> Expression:
    """Read a whole text as a template: a file for `templatefile`, or a string of JSON."""
    pieces, end = _pieces(source, 0, len(source.text), _LINE_TEXT)
    return assemble(Span(source, 0, end), pieces)


def _pieces(source: SourceText, position: int, end: int, plain: re.Pattern[str]) -> tuple[list[Piece], int]:
    pieces: list[Piece] = []
    while position < end:
        if text := plain.match(source.text, position, end):
            pieces.append(_unescape(source, text))
            position = text.end()
        elif opening := _OPENING.match(source.text, position):
            pieces.append(directive := _directive(source, opening))
            position = directive.span.end
        elif source.text.startswith("%{", position):
            raise source.error(position, "%{ starts no if or for. Write %%{ for the characters themselves.")
        else:
            break
    return pieces, position


def _directive(source: SourceText, opening: re.Match[str]) -> Directive:
    code = mask(source, opening.end(), interpolation=True, body=False)
    end = code.start + len(code.text)
    strip_after = source.text[end] == "~"
    keyword = opening["keyword"] or ""
    return Directive(
        Span(source, opening.start(), end + 1 + strip_after),
        keyword,
        names=re.findall(r"[\w-]+", opening["names"] or ""),
        expression=read_expression(code) if keyword in ("", "if", "for") else None,
        strip_before=bool(opening[1] or opening[2]),
        strip_after=strip_after,
    )


def _unescape(source: SourceText, text: re.Match[str]) -> str:
    def character(escape: re.Match[str]) -> str:
        if escape[0] in _ESCAPES:
            return _ESCAPES[escape[0]]
        if len(escape[0]) == 2:
            raise source.error(text.start(), "a string has an unknown escape. Write a backslash as two.")
        return chr(int(escape[0][2:], 16))

    if text.re is not _LINE_TEXT:
        return _ESCAPE.sub(character, text[0])
    line = text[0][:-1] + "\r\n" if text.end() - 1 in source.crlf else text[0]
    return re.sub(r"([$%])\1\{", r"\1{", line)
