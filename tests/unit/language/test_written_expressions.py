"""Our answers, against those that Terraform gave. `tests/integration/language` asks it again."""

import pytest

from support.console import CASE_FILES, PROJECT, expressions_in, our_answer, read_cases
from support.environment import ROOT


@pytest.mark.parametrize("path", CASE_FILES, ids=lambda path: path.stem)
def test_the_answers_are_terraforms(path, tmp_path):
    expressions, cases = expressions_in(PROJECT, tmp_path), read_cases(path)
    answers = {case.expression: our_answer(expressions, case.expression) for case in cases}
    assert answers == {case.expression: case.ours for case in cases}


def test_the_manual_lists_each_difference():
    manual = (ROOT / "docs/expressions.md").read_text().replace("\\|", "|")
    cases = [case for path in CASE_FILES for case in read_cases(path) if case.ours != case.answer]
    assert len(cases) > 20
    assert [case.expression for case in cases if f"`{case.expression}`" not in manual] == []


def test_there_are_at_least_500():
    assert len({case.expression for path in CASE_FILES for case in read_cases(path)}) >= 500
