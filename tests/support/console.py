"""Answers of `terraform console` and of our evaluator, both as one line in the console's own notation.

That notation shows types and marks too: `toset(["a"])`, `tostring(null)`, `(sensitive value)`. A failure is `error`.
"""

import ast
import json
import re
import shutil
from collections.abc import Mapping
from typing import NamedTuple
from unittest.mock import Mock

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._language.conversion import to_string
from ansible_collections.handoff.terraform.plugins.plugin_utils._language.values import List, Map, Null, Sensitive, Set
from ansible_collections.handoff.terraform.plugins.plugin_utils._lookups.expressions import Expressions, Request
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.cache import current_states
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.options import read_source_options
from support.environment import ROOT
from support.terraform import Terraform

PROJECT = ROOT / "tests/language/project"
CASE_FILES = sorted((ROOT / "tests/language/cases").glob("*.txt"))

_CASE = re.compile(r"^(?P<expression>[^#\n](?s:.*?))\s+#=>(?P<answer>.*?)(?: +#ours=> (?P<ours>.*))?$", re.MULTILINE)


class Case(NamedTuple):
    expression: str
    answer: str
    ours: str


def read_cases(path):
    found = _CASE.finditer(path.read_text())
    return [Case(case["expression"], case["answer"].strip(), case["ours"] or case["answer"].strip()) for case in found]


def record_answers(path, answers):
    def rewritten(case):
        start, end = (position - case.start() for position in case.span("answer"))
        return f"{case[0][:start]} {answers[case['expression']]}{case[0][end:]}"

    path.write_text(_CASE.sub(rewritten, path.read_text()))


def expressions_in(folder, run_folder, *, place="project_path", **request):
    ((source, state),) = current_states(read_source_options({place: str(folder)}, run_folder), Mock())
    return Expressions(source, state, Request(**request), run_folder)


def our_answer(expressions, text):
    try:
        return _show(expressions.value(text))
    except HandoffError:
        return "error"


def _show(value):
    match value:
        case Sensitive():
            return "(sensitive value)"
        case Null():
            is_shown = value.type.name in ("string", "number", "bool", "list", "set", "map")
            return f"to{value.type.name}(null)" if is_shown else "null"
        case str():
            return _quote(value)
        case tuple():
            text = f"[{', '.join(map(_show, value))}]"
        case Mapping():
            text = "{" + ", ".join(f"{_quote(key)} = {_show(value[key])}" for key in sorted(value)) + "}"
        case _:
            return to_string(value)
    wrappers = {List: "tolist", Set: "toset", Map: "tomap"}
    return next((f"{name}({text})" for kind, name in wrappers.items() if isinstance(value, kind)), text)


def _quote(text):
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in json.dumps(text, ensure_ascii=False))


class Console:
    """The real program, in a copy of a project."""

    def __init__(self, project, folder, program="terraform", **options):
        shutil.copytree(project, folder)
        self.terraform = Terraform(folder, program, **options)
        self.terraform.init()

    def answers(self, expressions):
        """Return the answer to each expression. One run does for all that have valid syntax and references."""
        lines = "".join(f'try([(\n{text}\n)], "error"),\n' for text in expressions)
        (self.terraform.folder / "asked.tf").write_text(f"locals {{\nasked = [\n{lines}]\n}}\n")
        run = self.terraform.run("console", "-no-color", stdin="local.asked", check=False)
        if run.returncode or "Error:" in run.stderr:
            if len(expressions) == 1:
                return {expressions[0]: "error"}
            middle = len(expressions) // 2
            return self.answers(expressions[:middle]) | self.answers(expressions[middle:])
        printed = iter(run.stdout[run.stdout.index("[\n") :].split("\n")[1:])
        answers = [_one_line(next(printed), printed) for _ in expressions]
        # Each is now a tuple of one value, or the string "error".
        return {text: answer[1:-1] for text, answer in zip(expressions, answers, strict=True)}


def _one_line(line, lines):
    """Return the value that starts on `line`, and take its other lines from `lines`."""
    indent = len(line) - len(line.lstrip())
    key, text = re.fullmatch(r' *(?:("(?:\\.|[^"\\])*") = )?(.*?)(?: /\*.*\*/)?,?', line).groups()
    if text.startswith("<<-"):
        content = []
        while not (end := re.fullmatch(rf" *{text[3:]}(?:,| = (.*))?", inner := next(lines))):
            content.append(inner[indent:])
        text = _quote("\n".join(content))
        if end[1]:  # The heredoc was a key.
            text += f" = {_one_line(' ' * indent + end[1], lines)}"
    elif text.startswith('"'):
        text = _quote(ast.literal_eval(text))
    elif text.endswith(("[", "{")):
        items = []
        while (inner := next(lines)).strip(" ,") not in ("]", "])", "}", "})"):
            if inner.strip(" ,"):
                items.append(_one_line(inner, lines))
        text += ", ".join(items) + inner.strip(" ,")
    return f"{_quote(ast.literal_eval(key))} = {text}" if key else text
