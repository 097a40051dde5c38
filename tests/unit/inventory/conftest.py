import pytest

from support.inventory import list_inventory
from support.states import ESTATE, write_state


@pytest.fixture
def listed(tmp_path):
    """Build the inventory of these resources and `state_outputs`. The other arguments are its options."""

    def run(*resources, state_outputs=None, **options):
        write_state(tmp_path, *resources, **(state_outputs or {}))
        return list_inventory(tmp_path, **options)

    return run


@pytest.fixture
def estate(tmp_path):
    def run(**options):
        options.setdefault("machine_types", {"aws_autoscaling_group": {"skip_if": "id"}})
        return list_inventory(tmp_path, state_file=str(ESTATE), **options)

    return run
