import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.model import Resource
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.patterns import parse_pattern

RESOURCES = {
    label: Resource(module, managed, kind, name, key, {"label": label})
    for label, module, managed, kind, name, key in [
        ("web10", "", True, "vm", "web", 10),
        ("web2", "", True, "vm", "web", 2),
        ("solo", "", True, "vm", "solo", None),
        ("dotted", "", True, "net", "zone", "eu.1"),
        ("star", "", True, "net", "zone", "*"),
        ("read", "", False, "vm", "web", None),
        ("orders", 'module.db["orders"]', True, "vm", "web", 0),
        ("users", 'module.db["users"]', True, "vm", "web", 0),
        ("deep", 'module.db["users"].module.backup', True, "vm", "web", None),
    ]
}


@pytest.mark.parametrize(
    ("pattern", "labels"),
    [
        ("vm.web", "web2 web10"),
        ("vm.web[*]", "web2 web10"),
        ("vm.web[10]", "web10"),
        ('vm.web["10"]', ""),
        ("vm.w*", "web2 web10"),
        ("vm.solo[0]", "solo"),
        ("vm.solo[1]", ""),
        ('net.zone["eu.1"]', "dotted"),
        ('net.zone["*"]', "star"),
        ("data.vm.*", "read"),
        ("vm.*", "orders deep users solo web2 web10"),
        ("module.db.vm.web", "orders users"),
        ("module.*.module.*.*.web", "deep"),
        ('module.db["users"]', "deep users"),
    ],
)
def test_selects(pattern, labels):
    assert parse_pattern(pattern).select(RESOURCES.values()) == [RESOURCES[label] for label in labels.split()]


@pytest.mark.parametrize("pattern", ["", "vm", "data", "data.vm", "vm[0].web", "vm.web.id", "module.db.vm"])
def test_refuses_what_is_no_address(pattern):
    with pytest.raises(HandoffError, match="not a resource address"):
        parse_pattern(pattern)
