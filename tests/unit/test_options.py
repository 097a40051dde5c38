import datetime
import re

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._common.options import check_options

HOP = {"host": {"required": True}, "port": {"type": "int", "default": 22}}
SPEC = {
    "region": {"aliases": ["aws_region"], "empty": "unset"},
    "workspace": {"type": "list", "elements": "name", "empty": "error"},
    "state": {"choices": ["present", "absent"], "default": "present"},
    "commands": {"type": "list"},
    "folder": {"type": "path"},
    "lock": {"type": "bool", "default": True},
    "minimum": {"type": "count"},
    "timeout": {"type": "duration", "default": "1m"},
    "variables": {"type": "dict"},
    "login": {"type": "dict", "options": HOP},
    "hops": {"type": "list", "elements": "dict", "options": HOP, "shorthand": "host"},
}


def test_null_means_the_default():
    expected = dict.fromkeys(SPEC) | {"state": "present", "lock": True, "timeout": 60}
    assert check_options(dict.fromkeys(SPEC), SPEC) == expected


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("region", "", None),
        ("region", True, "true"),
        ("workspace", "a,b", ["a,b"]),
        ("workspace", (7, datetime.date(2024, 1, 2)), ["7", "2024-01-02"]),
        ("state", "Absent", "absent"),
        ("commands", [None, {}], [None, {}]),
        ("folder", "~/a", "/home/me/a"),
        ("lock", "No", False),
        ("lock", 1, True),
        ("minimum", " 0.0", 0),
        ("timeout", 0, 0),
        ("variables", {"a": None}, {"a": None}),
        ("hops", ["a", {"host": "b", "port": "2"}], [{"host": "a", "port": 22}, {"host": "b", "port": 2}]),
    ],
)
def test_values_are_converted(name, given, expected, monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    assert check_options({name: given}, SPEC)[name] == expected


def test_an_alias_gives_plain_text():
    class Marked(str):
        def __str__(self):
            return self

    region = check_options({"aws_region": Marked("a")}, SPEC)["region"]
    assert (region, type(region)) == ("a", str)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"regoin": None}, "'regoin' is not an option. Did you mean 'region'"),
        ({"region": "a", "aws_region": "b"}, "region is given twice"),
        ({"region": ["hunter2"]}, "region takes text"),
        ({"workspace": 1.10}, "Put quotes around"),
        ({"workspace": []}, "workspace is empty"),
        ({"workspace": ["a", ""]}, "workspace is empty"),
        ({"workspace": [None]}, "workspace takes text"),
        ({"state": ""}, "state cannot be ''. Choose from: absent, present."),
        ({"lock": "maybe"}, "lock is 'maybe', but must be true or false."),
        ({"minimum": -1}, "minimum is '-1', but must be a whole number, 0 or more."),
        ({"timeout": "soon"}, "not a duration"),
        ({"variables": "password=hunter2"}, "variables must be a map."),
        ({"login": "a"}, "login must be a map, with keys from: host, port."),
        ({"login": {"port": 1}}, "login.host is required."),
        ({"hops": {"host": "a", "port": 1.5}}, "hops.port is '1.5', but must be a whole number."),
        ({"hops": [{"hots": "a"}]}, "'hots' is not an option of hops. Did you mean 'host'?"),
    ],
)
def test_a_wrong_value_is_refused(given, message):
    with pytest.raises(HandoffError, match=re.escape(message)) as caught:
        check_options(given, SPEC)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("given", [{"region": None}, {"region": "a", "folder": "b"}])
def test_exactly_one_of(given):
    with pytest.raises(HandoffError, match="Give exactly one of: region, folder"):
        check_options(given, SPEC, exactly_one_of=("region", "folder"))
