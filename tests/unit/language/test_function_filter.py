"""The `function` filter, with the calls that release 1.0's converter wrote into playbooks."""

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._language.errors import Invalid
from ansible_collections.handoff.terraform.plugins.plugin_utils._lookups.function_filter import call_function

NODE = ["object", {"ip": "string", "port": "number"}, {"port": 22}]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (("coalescelist", None, ["a"]), ["a"]),
        (("merge", None, {"a": 1}), {"a": 1}),
        (("convert", {"a": {"ip": 1}}, ["map", NODE]), {"a": {"ip": "1", "port": 22}}),
        (("convert", ["b", "a", "b"], "set"), ["a", "b"]),
        (("each_value", {"a": 1}, "a"), 1),
        (("each_value", ["a"], "a"), "a"),
        (("entries", {"b": 2, "a": 1}), [["a", 1], ["b", 2]]),
        (("expand", [1, 3, 2], "max"), 3),
        (("get", ["a", "b"], "1"), "b"),
        (("given", '["1", 2]', ["list", "number"]), [1, 2]),
        (("group", [["a", 1], ["a", 2]]), {"a": [1, 2]}),
        (("module_key", 'module.a[0].module.b["x"].aws_instance.web', 1), "x"),
        (("modulo", -7, 2), -1),
        (("splat", None), []),
        (("text", True), "true"),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
def test_a_call(call, expected):
    assert call_function(*call) == expected


@pytest.mark.parametrize("call", [("get", {}, "a"), ("text", []), ("upper", None), ("modulo", 1)])
def test_what_terraform_refuses_is_invalid(call):
    with pytest.raises(Invalid):
        call_function(*call)
