import pytest

from support.states import ESTATE, write_state


@pytest.fixture
def listed(ansible):
    """List the inventory of these resources and `outputs`; the other arguments are its options."""

    def run(*resources, state_outputs=None, flags=(), check=True, **options):
        write_state(ansible.folder, *resources, **(state_outputs or {}))
        return ansible.inventory(ansible.configure(**options), *flags, check=check)

    return run


@pytest.fixture
def estate(ansible):
    def run(*flags, check=True, **options):
        options.setdefault("machine_types", {"aws_autoscaling_group": {"skip_if": "id"}})
        config = ansible.configure(state_file=str(ESTATE), **options)
        return ansible.inventory(config, *flags, check=check)

    return run
