# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Every use of Ansible's private interfaces, and every difference between its versions.

`tests/integration/target/test_compat.py` tries each of them on every supported version. What Ansible's guide for
plugin authors shows may be used anywhere, underscore or not: an action's `_task`, `_templar`, `_loader` and `_display`,
an inventory plugin's `_read_config_data`, and the methods of `Constructable`.

Every run loads this package, so it imports the rest of Ansible only when that is needed.
"""

from .actions import (
    find_file,
    is_rendering_unused_login,
    module_defaults,
    move_to_controller,
    own_arguments,
    run_module,
    task_environment,
)
from .connection import TaskConnection
from .headings import head_at_start
from .inner_run import Executor, command_settings, parse_playbook_arguments
from .inventory_text import is_vaulted, parse_inventory_text
from .play_loop import Verdict, gather_facts_only, gathers_facts, watch_plays
from .playbook import RunningPlaybook, current_play, included_role, task_id
from .roles import command_line_playbooks, load_role, roles_path, set_playbook_folder
from .settings import ansible_home, command_line, prints_text, run_folder, runs_tasks, setting, ssh_setting
from .ssh_login import SshLogin, ssh_login, ssh_variables, variables_outside_a_play
from .task_queue import QueuedTask, validated_role, watch_queue
from .templates import (
    MARKS_TEMPLATES,
    is_syntax_error,
    keep_as_text,
    load_with_templates,
    mark_template,
    mark_unsafe,
    rename_lookup_option,
)
from .variables import (
    command_line_variables,
    extra_vars,
    group_variables,
    host_with_variables,
    is_reserved_name,
    safe_group_name,
    start_command,
    variable_folders,
    variables_in_files,
    wrap_get_vars,
    writes_keyword,
)

__all__ = [
    "MARKS_TEMPLATES",
    "Executor",
    "QueuedTask",
    "RunningPlaybook",
    "SshLogin",
    "TaskConnection",
    "Verdict",
    "ansible_home",
    "command_line",
    "command_line_playbooks",
    "command_line_variables",
    "command_settings",
    "current_play",
    "extra_vars",
    "find_file",
    "gather_facts_only",
    "gathers_facts",
    "group_variables",
    "head_at_start",
    "host_with_variables",
    "included_role",
    "is_rendering_unused_login",
    "is_reserved_name",
    "is_syntax_error",
    "is_vaulted",
    "keep_as_text",
    "load_role",
    "load_with_templates",
    "mark_template",
    "mark_unsafe",
    "module_defaults",
    "move_to_controller",
    "own_arguments",
    "parse_inventory_text",
    "parse_playbook_arguments",
    "prints_text",
    "rename_lookup_option",
    "roles_path",
    "run_folder",
    "run_module",
    "runs_tasks",
    "safe_group_name",
    "set_playbook_folder",
    "setting",
    "ssh_login",
    "ssh_setting",
    "ssh_variables",
    "start_command",
    "task_environment",
    "task_id",
    "validated_role",
    "variable_folders",
    "variables_in_files",
    "variables_outside_a_play",
    "watch_plays",
    "watch_queue",
    "wrap_get_vars",
    "writes_keyword",
]
