from datetime import date

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.text import to_text


@pytest.mark.parametrize(
    ("value", "as_written", "plain"),
    [
        ("1.0", "1.0", "1.0"),
        (True, "true", "true"),
        (False, "false", "false"),
        (0, "0", "0"),
        (10.0, "10.0", "10"),
        (10.05, "10.05", "10.05"),
        (1e23, "1e+23", "1" + "0" * 23),
        (1e-7, "1e-07", "0.0000001"),
        (date(2020, 1, 2), "2020-01-02", "2020-01-02"),
        (None, "", ""),
        (["a"], "", ""),
        ({"a": 1}, "", ""),
    ],
)
def test_a_value_as_text(value, as_written, plain):
    assert (to_text(value), to_text(value, plain_numbers=True)) == (as_written, plain)
