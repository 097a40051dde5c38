"""The groups and roles of `handoff_roles`."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._playbooks import groups
from ansible_collections.handoff.terraform.plugins.plugin_utils._playbooks.roles import read_roles, role_turns

HOSTS = {
    "all": ["web", "db", "old"],
    "terraform": ["web", "db"],
    "tag_Role_web": ["web"],
    "tag_Role_db": ["db"],
    "zone_1a": ["web"],
    "mixed": ["web", "old"],
    "legacy": ["old"],
}
KNOWN = groups.KnownGroups(HOSTS, HOSTS["terraform"], "groups:\n  canary: tf_index == 0\n# retired: true\n")


def warnings_of(check, *named, known=KNOWN):
    warnings = []
    check(named, known, SimpleNamespace(warning=warnings.append))
    return warnings


@pytest.mark.parametrize("group", ["tag_Role_wbe", "tag_role_web", "tag_web", "terrafrom", "webservers", "retired"])
def test_a_mistyped_group_is_refused(group):
    with pytest.raises(HandoffError, match=f"names {group}, but there is no such group"):
        warnings_of(groups.check_group_names, group)


@pytest.mark.parametrize("group", ["tag_Role_cache", "zone_2a", "canary"])
def test_a_group_that_this_environment_lacks_gets_a_warning(group):
    assert warnings_of(groups.check_group_names, group) == [
        f"handoff_roles names {group}, but no host is in that group."
    ]


def test_groups_that_the_apply_may_make_pass_before_it():
    known = replace(KNOWN, planned=["tag_Role_cache"], machines_will_change=True)
    assert warnings_of(groups.check_group_names, "tag_Role_cache", "webservers", "tf_created", known=known) == []


def test_static_hosts_are_never_skipped_in_silence():
    (warning,) = warnings_of(groups.check_static_hosts, "all", "terraform", "mixed")
    assert warning.endswith("the roles of mixed do not reach old.")
    with pytest.raises(HandoffError, match="- hosts: legacy"):
        warnings_of(groups.check_static_hosts, "legacy")


def test_a_role_sees_the_defaults_of_those_that_all_its_machines_have_had():
    roles = read_roles({"terraform": "base", "tag_Role_db": ["db"], "tag_Role_web": [["nginx"], "base"], "all": "last"})
    turns = role_turns(roles, HOSTS, HOSTS["terraform"])
    assert [(turn.role, turn.earlier_groups, turn.visible_roles) for turn in turns] == [
        ("base", [], []),
        ("db", [], ["base"]),
        ("nginx", [], ["base"]),
        ("base", ["terraform"], ["base", "nginx"]),
        ("last", [], ["base"]),
    ]


def test_a_role_with_variables_is_refused():
    with pytest.raises(HandoffError, match="takes names, not maps"):
        read_roles({"all": [{"role": "base", "port": 80}]})
