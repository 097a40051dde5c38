"""The limit on nesting in a state."""

import json

from support.sources import labels, refusal, state, write


def nested(levels):
    return json.loads("[" * levels + "]" * levels)


def test_an_output_may_have_exactly_64_levels(tmp_path):
    write(tmp_path, {"terraform.tfstate": state(nested(64))})
    assert labels(tmp_path) == [nested(64)]
    write(tmp_path, {"terraform.tfstate": state(nested(65))})
    assert "64 levels" in refusal(tmp_path)
