"""The `function` filter."""

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._language.errors import Invalid
from ansible_collections.handoff.terraform.plugins.plugin_utils._lookups.function_filter import call_function


def test_a_null_stands_for_any_type():
    assert (call_function("coalescelist", None, ["a"]), call_function("merge", None, {"a": 1})) == (["a"], {"a": 1})


def test_what_terraform_refuses_is_invalid():
    with pytest.raises(Invalid):
        call_function("upper", None)


@pytest.mark.parametrize(("name", "advice"), [("uper", "upper"), ("each_value", "convert the project again")])
def test_a_name_that_terraform_lacks_is_refused(name, advice):
    with pytest.raises(HandoffError, match=advice):
        call_function(name, "a")
