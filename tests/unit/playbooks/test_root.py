"""Which folder the shipped playbooks take for the root of the repository."""

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._playbooks.root import (
    check_variables_are_read,
    find_root,
)


def lay_out(top, *names):
    for name in names:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).touch() if name.endswith(".cfg") else (top / name).mkdir(exist_ok=True)


@pytest.mark.parametrize(
    ("more", "inventory", "current", "root"),
    [
        ([], "repo/inventory", "elsewhere", "repo"),
        ([], "repo/inventories/prod", "elsewhere", "repo"),
        (["repo/ansible.cfg"], "repo/envs/prod", "elsewhere", "repo"),
        ([], "repo/terraform", "repo", "repo"),
        ([], "repo/terraform", "elsewhere", "repo/terraform"),
        (["ansible.cfg", "repo/.git"], "repo/terraform", "elsewhere", "repo/terraform"),
        (["repo/ansible/ansible.cfg"], "repo/terraform", "repo/ansible", "repo/ansible"),
        (["repo/infra/ansible.cfg", "repo/group_vars"], "repo/infra", "repo", "repo"),
    ],
)
def test_the_root_is_where_a_site_playbook_would_stand(tmp_path, more, inventory, current, root):
    lay_out(tmp_path, ".git", *more, inventory, current)
    assert find_root([tmp_path / inventory], tmp_path / current) == tmp_path / root


def test_a_folder_that_everyone_can_write_to_is_no_root(tmp_path):
    lay_out(tmp_path, "shared/inventory")
    (tmp_path / "shared").chmod(0o1777)
    assert find_root([tmp_path / "shared/inventory"], tmp_path / "shared") == tmp_path / "shared/inventory"


def test_the_variables_of_another_environment_are_neither_read_nor_ignored(tmp_path):
    lay_out(tmp_path, ".git", "dev/group_vars", "prod")
    inventories = [tmp_path / "prod"]
    assert find_root(inventories, tmp_path / "dev") == tmp_path / "prod"
    with pytest.raises(HandoffError, match="dev/group_vars would be ignored"):
        check_variables_are_read(tmp_path / "prod", inventories, tmp_path / "dev")
