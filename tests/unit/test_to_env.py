import pytest
from ansible.errors import AnsibleFilterError

from ansible_collections.handoff.terraform.plugins.filter.to_env import to_env


@pytest.mark.parametrize(
    ("data", "options", "expected"),
    [
        ({"App": {"AllowedCars": [{"Model": "x"}]}}, {}, {"App__AllowedCars__0__Model": "x"}),
        ({"a": True, "b": None, "c": 0, "d": 1.5}, {}, {"a": "true", "b": "", "c": "0", "d": "1.5"}),
        ({"a": [], "b": {}}, {}, {}),
        ({"ports": {80: "http"}}, {"prefix": "SHOP_", "separator": ":"}, {"SHOP_ports:80": "http"}),
        (["a", ["b"]], {"prefix": "Hosts__"}, {"Hosts__0": "a", "Hosts__1__0": "b"}),
    ],
)
def test_flattens(data, options, expected):
    assert to_env(data, **options) == expected


@pytest.mark.parametrize(("data", "message"), [({"a": {"b": 1}, "a__b": 2}, "two values a__b"), ("{}", "from_json")])
def test_refuses(data, message):
    with pytest.raises(AnsibleFilterError, match=message):
        to_env(data)
