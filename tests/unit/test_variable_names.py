"""Which variables are taken for a mistake, and which for the user's own."""

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.variable_names import (
    CONTROLLER_SETTINGS,
    HOST_SETTINGS,
    check_variable_names,
)


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("handoff_check_destory", "check_destroy"),
        ("handoff_checkdestroy", "check_destroy"),
        ("handoff_destroy_check", "check_destroy"),
        ("handoff_prevent_destroy", "check_destroy"),
        ("handoff_vars", "variables"),
        ("handoff_tfvars", "variables"),
        ("handoff_varaibles", "variables"),
        ("handoff_var_files", "variables_files"),
        ("handoff_vars_file", "variables_files"),
        ("handoff_role", "roles"),
        ("handoff_roels", "roles"),
        ("handoff_taks", "tasks"),
        ("handoff_target", "targets"),
        ("handoff_destroy_task", "destroy_tasks"),
        ("handoff_ecs_service", "ecs_services"),
        ("handoff_progress_dir", "progress_path"),
        ("handof_roles", "roles"),
        ("hand_off_roles", "roles"),
        ("handoff-roles", "roles"),
        ("HANDOFF_SERIAL", "serial"),
    ],
)
def test_a_near_miss_is_refused_wherever_it_is_set(name, meant):
    for controller, hosts in (([name], {}), ([], {"web": [name]})):
        with pytest.raises(HandoffError, match=rf"{name} \(did you mean handoff_{meant}\?\)"):
            check_variable_names(controller, hosts)


def test_our_names_and_unrelated_ones_pass():
    own = ["stage", "rules", "block", "outputs", "version", "notes", "web_roles", "destroyed", "plans", "user", ""]
    names = [*CONTROLLER_SETTINGS, *HOST_SETTINGS, "handoff_var_files", "handoff_plan", "handoff", "_handoff_role"]
    names += [f"handoff_{name}" for name in own]
    assert check_variable_names(names, {"web": names}) is None


def test_a_setting_of_the_controller_must_reach_localhost():
    check_variable_names([], {"web": HOST_SETTINGS})
    with pytest.raises(HandoffError, match="The host db has handoff_check_destroy, but Terraform runs on localhost"):
        check_variable_names(["handoff_serial"], {"web": ["handoff_serial"], "db": ["handoff_check_destroy"]})
