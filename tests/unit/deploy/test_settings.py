from unittest.mock import Mock

import pytest
from ansible.executor.playbook_executor import PlaybookExecutor
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.batches import batch_sizes
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.settings import read_settings


@given(st.lists(st.integers(-1, 9) | st.integers(0, 100).map("{}%".format), max_size=3), st.integers(1, 120))
def test_the_batches_are_ansibles(serial, count):
    executor = Mock(**{"_inventory.get_hosts.return_value": list(range(count))})
    batches = PlaybookExecutor._get_serialized_batches(executor, Mock(serial=serial))
    assert batch_sizes(serial, count) == list(map(len, batches))


def test_a_sources_variables_add_to_the_shared_ones_and_all_else_replaces_them():
    own = {"app": {"variables": {"b": 2}, "targets": ["vm.b"]}, "app/prod": {"variables": {"a": 3}}}
    settings = read_settings({"handoff_variables": {"a": 1}, "handoff_targets": "vm.a", "handoff_per_source": own}.get)
    found = [settings.of_source(*key) for key in (("base", "prod"), ("app", "test"), ("app", "prod"))]
    assert [(one["variables"], one["targets"]) for one in found] == [
        ({"a": 1}, ["vm.a"]),
        ({"a": 1, "b": 2}, ["vm.b"]),
        ({"a": 3, "b": 2}, ["vm.b"]),
    ]


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"handoff_plan_file": ""}, "handoff_plan_file"),
        ({"handoff_plan_file": "a", "handoff_save_plan": "b"}, "Give one of them"),
        ({"handoff_serial": "half"}, "serial cannot be 'half'"),
        ({"handoff_per_source": {"app": {"varaibles": {}}}}, "Did you mean 'variables'"),
        ({"handoff_workspace": "prod"}, "Set workspace in the inventory file"),
        ({"handoff_state": "planned"}, "handoff_state is not read"),
    ],
)
def test_a_setting_is_never_ignored(variables, message):
    with pytest.raises(HandoffError, match=message):
        read_settings(variables.get)
