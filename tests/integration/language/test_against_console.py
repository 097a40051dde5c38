"""`terraform console` is the reference. HANDOFF_RECORD=1 writes its answers into `tests/language/cases`."""

import os

import pytest

from support.console import CASE_FILES, PROJECT, Console, read_cases, record_answers


@pytest.fixture(scope="module")
def console(tmp_path_factory):
    return Console(PROJECT, tmp_path_factory.mktemp("console") / "project")


@pytest.mark.parametrize("path", CASE_FILES, ids=lambda path: path.stem)
def test_the_recorded_answers_are_terraforms(path, console):
    expressions = [case.expression for case in read_cases(path)]
    batches = [[text] for text in expressions] if path.stem == "mistakes" else [expressions]
    answers = {text: answer for batch in batches for text, answer in console.answers(batch).items()}
    if os.environ.get("HANDOFF_RECORD"):
        record_answers(path, answers)
    assert answers == {case.expression: case.answer for case in read_cases(path)}
