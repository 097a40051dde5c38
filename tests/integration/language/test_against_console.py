"""`terraform console` is the reference. HANDOFF_RECORD=1 writes its answers into `tests/language/cases`."""

import json
import os

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._language.library import FUNCTIONS
from support.console import CASE_FILES, PROJECT, Console, expressions_in, our_answer, read_cases, record_answers
from support.generated_expressions import generate
from support.terraform import Terraform


@pytest.fixture(scope="module")
def console(tmp_path_factory):
    return Console(PROJECT, tmp_path_factory.mktemp("console") / "project")


@pytest.mark.parametrize("path", CASE_FILES, ids=lambda path: path.stem)
def test_the_recorded_answers_are_terraforms(path, console):
    expressions = [case.expression for case in read_cases(path)]
    batches = [[text] for text in expressions] if path.stem in ("mistakes", "differences") else [expressions]
    answers = {text: answer for batch in batches for text, answer in console.answers(batch).items()}
    if os.environ.get("HANDOFF_RECORD"):
        record_answers(path, answers)
    assert answers == {case.expression: case.answer for case in read_cases(path)}


@pytest.mark.parametrize("program", ["terraform", "tofu"])
def test_every_built_in_function_exists(program, tmp_path):
    listed = json.loads(Terraform(tmp_path, program).run("metadata", "functions", "-json").stdout)
    names = {name.removeprefix("core::") for name in listed["function_signatures"]}
    # These are part of the evaluator, since they take expressions and not values.
    assert names - FUNCTIONS.keys() <= {"can", "convert", "try"}


@pytest.mark.parametrize("seed", range(int(os.environ.get("HANDOFF_FUZZ", 1))))
def test_generated_expressions_have_terraforms_answers(seed, console, tmp_path):
    expressions = expressions_in(PROJECT, tmp_path)
    answers = console.answers(generate(seed, 1000))
    assert 100 < list(answers.values()).count("error") < 600
    assert {text: our_answer(expressions, text) for text in answers} == answers
