# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The calls of `ansible-playbook` in a `local-exec` command.

Only a plain list of commands is read. With anything else a shell might do more than we see, so it stays one step.
"""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._configuration.modules import Module
from ..._configuration.references import leading_names, traversal
from ..._hcl.expressions import Call, Expression, Literal, Template, Tuple
from ..._provisioning.playbook_calls import REFUSED_OPTION, SHELL_WORD
from .inputs import inputs
from .provisioners import Provisioner

PROGRAM = "ansible-playbook"

_FIRST_MARK = 0xF0000
_MARK = "[\U000f0000-\U000ffffd]"
"""In the outline of a command, a character for private use stands for each expression."""
_TOKEN = re.compile(
    rf"(?:[ \t]|\\\n)+|#.*|(?P<end>&&(?:\s|#.*)*|[;\n])|(?P<sign>\|\|?|\d?>&\d|\d?>>?|<(?!<))|(?P<word>{SHELL_WORD})"
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_OF_THE_SHELL = re.compile(
    r"if|then|else|elif|fi|for|while|until|do|done|case|esac|[{}!.]|source|eval|exec|exit|return|trap|umask|ulimit"
    r"|unset|alias|read|pushd|popd|declare|local|cd|export|set|function"
)
_SET = re.compile(r"set(?: [-+][eux]+| [-+][eux]*o (?:pipefail|errexit|nounset|xtrace))+")
_SHELL = re.compile(r"(?:/usr/bin/env )?(?:(?:/usr)?(?:/local)?/bin/)?(?:ba)?sh -c")


class Unreadable(Exception):
    """Says why a command stays one step, as the end of a sentence."""


class Script(NamedTuple):
    """Commands before, between or after the calls."""

    command: Expression


class PlaybookCommand(NamedTuple):
    arguments: Expression
    folders: list[Expression]
    """Where each `cd` before it goes."""
    environment: dict[str, Expression]
    name: str


@dataclass
class _Statement:
    words: list[str] = field(default_factory=list)
    """With the signs of pipes and redirections."""
    has_signs: bool = False
    end: str = "\n"


def calls_a_playbook(provisioner: Provisioner) -> bool:
    command, resource = provisioner.arguments.get("command"), provisioner.resource
    if provisioner.kind != "local-exec" or not command:
        return False
    parts = (part for _, value in inputs(resource.module, command, resource.block) for part in value.walk())
    return any(isinstance(part, Literal) and PROGRAM in str(part.value) for part in parts)


def written_out(module: Module, command: Expression) -> Expression:
    """Return a command that is a local value, or a `join` of a list, as the text that it stands for."""
    match leading_names(command), command:
        case ["local", name], _ if len(traversal(command)[1]) == 1 and (value := module.local(name)):
            return value if isinstance(value, Literal | Template) else command
        case _, Call(function="join", arguments=[Literal() as glue, Tuple(items=items)]):
            return Template(command.span, [part for item in items for part in (glue, item)][1:])
    return command


def check_interpreter(interpreter: Expression | None) -> None:
    words = [getattr(item, "value", "?") for item in interpreter.items] if isinstance(interpreter, Tuple) else ["?"]
    if interpreter and not _SHELL.fullmatch(" ".join(map(str, words))):
        raise Unreadable("its interpreter is not plain sh or bash")


class CommandReader:
    """Cuts a command into its calls and the scripts around them."""

    def __init__(self, command: Expression) -> None:
        self._span = command.span
        self._expressions: list[Expression] = []
        self._statements = _statements(self._outline(command))
        self._folders: list[Expression] = []
        self._exported: dict[str, Expression] = {}

    def parts(self) -> list[Script | PlaybookCommand]:
        parts: list[Script | PlaybookCommand] = []
        settings = ""  # Each script is a new shell, and so repeats every cd, export and set before it.
        script, has_work = "", False
        for number, statement in enumerate(self._statements):
            text = " ".join(statement.words)
            if call := self._call(statement):
                # Without `&&` before the call, a failure of the last command did not count.
                ending = script.removesuffix(" && ") if script.endswith(" && ") else f"{script}true"
                parts += [Script(self._text(ending)), call] if has_work else [call]
                script, has_work = settings, False
                continue
            if self._take_setting(statement):
                self._check_unconditional(number)
                settings += f"{text}\n"
            else:
                _check_plain(statement)
                has_work = True
            script += text + statement.end
        if not parts:
            raise Unreadable(f"{PROGRAM} is not the first word of a command")
        return [*parts, Script(self._text(script.rstrip()))] if has_work else parts

    def _call(self, statement: _Statement) -> PlaybookCommand | None:
        words, own = statement.words[statement.words[0] == "env" :], {}
        while words and (assignment := _ASSIGNMENT.fullmatch(words[0])):
            own[assignment[1]], words = assignment[2], words[1:]
        if not words or not re.fullmatch(rf"(?:/usr(?:/local)?/bin/)?{PROGRAM}", words[0]):
            return None
        text = " ".join(words[1:])
        if statement.has_signs:
            raise Unreadable("its output or its exit status goes elsewhere")
        if refused := next(filter(REFUSED_OPTION.fullmatch, (word.partition("=")[0] for word in words)), None):
            raise Unreadable(f"{refused} can only apply to a whole run")
        if not own.keys().isdisjoint(re.findall(r"\$\{?(\w+)", text)):
            raise Unreadable("it sets a variable in the line that uses it")
        if not re.search(rf"\.ya?ml|{_MARK}", text):
            raise Unreadable("it names no playbook file")
        environment = self._exported | {name: self._value(value) for name, value in own.items()}
        return PlaybookCommand(self._text(text), [*self._folders], environment, _playbook_names(words[1:]))

    def _take_setting(self, statement: _Statement) -> bool:
        match [] if statement.has_signs else statement.words:
            case ["cd", folder] if folder != "-":
                self._folders.append(self._value(folder))
            case ["export", *words] if words and all(map(_ASSIGNMENT.fullmatch, words)):
                self._exported |= {name: self._value(value) for name, value in (word.split("=", 1) for word in words)}
            case words:
                return bool(_SET.fullmatch(" ".join(words)))
        return True

    def _check_unconditional(self, number: int) -> None:
        """In `test -d a && cd a; call`, the call runs whether the folder was changed or not."""
        before, after = self._statements[:number], self._statements[number:]
        if before and before[-1].end == " && " and before[-1].words[0] not in ("cd", "export", "set", "sleep"):
            last = next(one for one in after if one.end != " && " or PROGRAM in one.words)
            if PROGRAM not in last.words:
                raise Unreadable("a cd or an export before it depends on another command")

    def _outline(self, expression: Expression) -> str:
        if isinstance(expression, Template):
            return "".join(map(self._outline, expression.parts))
        if isinstance(expression, Literal) and isinstance(text := expression.value, str) and not re.search(_MARK, text):
            return text
        self._expressions.append(expression)
        return chr(_FIRST_MARK + len(self._expressions) - 1)

    def _text(self, outline: str) -> Expression:
        parts = [
            self._expressions[ord(piece) - _FIRST_MARK] if number % 2 else Literal(self._span, piece)
            for number, piece in enumerate(re.split(f"({_MARK})", outline))
            if piece
        ]
        return Template(self._span, parts)

    def _value(self, word: str) -> Expression:
        """Return what a shell makes of one word."""
        if re.search(r"[$*?~]", re.sub(r"'[^']*'", "", word)):
            raise Unreadable("a shell works out its folder or its environment")
        return self._text("".join(shlex.split(word)))


def _statements(outline: str) -> list[_Statement]:
    statements, position = [_Statement()], 0
    while position < len(outline):
        if not (token := _TOKEN.match(outline, position)):
            raise Unreadable("the command is more than a plain list of commands")
        position, current = token.end(), statements[-1]
        if token["end"] and current.words:
            current.end = " && " if token["end"].startswith("&&") else "\n"
            statements.append(_Statement())
        elif word := token["word"] or token["sign"]:
            current.words.append(word)
            current.has_signs |= bool(token["sign"])
    statements = [statement for statement in statements if statement.words]
    if statements and statements[-1].end != "\n":
        raise Unreadable("the command ends in &&")
    return statements


def _check_plain(statement: _Statement) -> None:
    """Refuse a command that may change what the shell does with those after it."""
    words = statement.words
    programs = [word for before, word in zip(["|", *words], words, strict=False) if before in ("|", "||")]
    if PROGRAM in words:
        raise Unreadable(f"{PROGRAM} is not the first word of a command")
    if words[-1] in ("|", "||") or re.search(r"\$[?!]", " ".join(words)):
        raise Unreadable("the command is more than a plain list of commands")
    for program in programs:
        is_unknown = re.search(_MARK, program) and "/" not in program
        if is_unknown or _OF_THE_SHELL.fullmatch(program) or _ASSIGNMENT.fullmatch(program):
            raise Unreadable("the command is more than a plain list of commands")


def _playbook_names(words: list[str]) -> str:
    """Return the file names for a task's name. An inventory or a file of variables may end in .yml too."""
    loose = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if not (word.startswith("-") or re.fullmatch(r"-[ie]|--(?:inventory|extra|vault).*(?<!\.yml)", before))
    ]
    names = (re.search(r"(?:^|[/'\"])([\w.-]+\.ya?ml)['\"]?$", word) for word in loose)
    return ", ".join(name[1] for name in names if name) or "the playbook"
