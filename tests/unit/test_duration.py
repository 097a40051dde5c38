import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.duration import parse_duration
from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError


@pytest.mark.parametrize(
    ("value", "seconds"), [(90, 90), ("0", 0), (1.5, 1.5), ("5m", 300), ("1h30m", 5400), ("250ms", 0.25), (".5h", 1800)]
)
def test_reads_seconds_and_go_durations(value, seconds):
    assert parse_duration(value, "timeout") == seconds


@pytest.mark.parametrize("value", ["", "5 m", "5d", "-1s", "m", "nan", True, None])
def test_names_the_option_of_anything_else(value):
    with pytest.raises(HandoffError, match=r"timeout is .* not a duration"):
        parse_duration(value, "timeout")


@given(st.integers(0, 99), st.integers(0, 99), st.integers(0, 99), st.integers(0, 999))
def test_parts_add_up(hours, minutes, seconds, milliseconds):
    parsed = parse_duration(f"{hours}h{minutes}m{seconds}s{milliseconds}ms", "timeout")
    assert parsed == pytest.approx(hours * 3600 + minutes * 60 + seconds + milliseconds / 1000)
