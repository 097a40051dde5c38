import re

import pytest
import yaml

from ansible_collections.handoff.terraform.plugins.doc_fragments._source import ModuleDocFragment
from ansible_collections.handoff.terraform.plugins.inventory.inventory import DOCUMENTATION
from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.options import SPEC, check_option_names
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.options import SPEC as SOURCE_SPEC

ANSIBLES_TYPES = {"count": "int", "duration": "str", "name": "str"}


def comparable(options, inner):
    return {
        name: (
            ANSIBLES_TYPES.get(kind := rule.get("type", "str"), kind),
            ANSIBLES_TYPES.get(elements := rule.get("elements"), elements),
            list(rule.get("choices", ())),
            rule.get("default"),
            rule.get("required", False),
            comparable(rule.get(inner, {}), inner),
        )
        for name, rule in options.items()
    }


def test_the_documentation_says_what_is_checked():
    documented = yaml.safe_load(DOCUMENTATION)["options"]
    assert documented.keys() - SPEC.keys() == {"plugin", "sources", "filters"}
    assert comparable({name: documented[name] for name in SPEC}, "suboptions") == comparable(SPEC, "options")


def test_the_documentation_of_a_source_says_what_is_checked():
    documented = yaml.safe_load(ModuleDocFragment.DOCUMENTATION)["options"]
    assert comparable(documented, "suboptions") == comparable(SOURCE_SPEC, "options")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"include_tags": ["web"]}, "include_tags must be a map"),
        ({"hostnames": [{"prefix": "a"}]}, "hostnames.name is required"),
        ({"hostnames": ["[0]"]}, "Write tag:KEY, or an attribute"),
        ({"outputs": ["webips"]}, "Did you mean 'web_ips'"),
        ({"machine_types": {"a": {"ip": "b"}}}, "'ip' is not an option of machine_types.a"),
        ({"machine_types": {"a": {"name": "b["}}}, "is not an attribute path"),
        ({"machine_types": {"a": {"joins": [{"type": "b", "gives": {}}]}}}, "machine_types.a.joins.on is required"),
        ({"bastion": "bastoin"}, "Did you mean 'bastion'"),
    ],
)
def test_a_wrong_option_is_an_error(estate, options, message):
    with pytest.raises(HandoffError, match=re.escape(message)):
        estate(**options)


def test_an_option_of_another_plugin_gets_advice():
    with pytest.raises(HandoffError, match="child modules are always read"):
        check_option_names(["search_child_modules"], SPEC)
