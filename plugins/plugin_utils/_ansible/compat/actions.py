# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What an action plugin needs to know of its task."""

from __future__ import annotations

import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .templates import MARKS_TEMPLATES

if TYPE_CHECKING:
    from ansible.plugins.action import ActionBase


def task_environment(action: ActionBase) -> dict[str, str]:
    """Return the `environment` keyword of the task, its blocks and its play, merged and rendered."""
    environment: dict[str, Any] = {}
    action._compute_environment_string(environment)
    return {str(name): str(value) for name, value in environment.items()}


def find_file(action: ActionBase, name: str) -> Path:
    """Find a file or folder on the controller where `copy` would. Raise `AnsibleError` if there is none."""
    return Path(action._find_needle("files", name))


def module_defaults(action: ActionBase, name: str, variables: dict[str, Any]) -> dict[str, Any]:
    """Return the rendered `module_defaults` that the action's task would get if it named this module."""
    from ansible.executor import module_common
    from ansible.plugins.loader import module_loader

    task: Any = action._task
    functions = vars(module_common)
    resolved = module_loader.find_plugin_with_context(name).resolved_fqcn
    if MARKS_TEMPLATES:
        return dict(functions["_apply_action_arg_defaults"](resolved, task, {}, action._templar))
    groups = task._parent._play._action_groups
    defaults = functions["get_action_args_with_defaults"](resolved, {}, task.module_defaults, action._templar, groups)
    return {key: value for key, value in defaults.items() if value != variables["omit"]}


def own_arguments(action: ActionBase, name: str, variables: dict[str, Any]) -> dict[str, Any]:
    """Return the task's arguments, less those that Ansible has added from the `module_defaults` of this module."""
    from ansible.parsing.mod_args import ModuleArgsParser

    task, defaults = action._task, module_defaults(action, name, variables)
    if not defaults:
        return dict(task.args)
    _name, written, _delegate = ModuleArgsParser(task.get_ds(), task.collections).parse()
    added = {key for key in defaults if key not in written and task.args.get(key) == defaults[key]}
    return {key: value for key, value in task.args.items() if key not in added}


def run_module(action: ActionBase, name: str, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
    """Run a module, as Ansible does for a task that has no action plugin."""
    in_background = bool(action._task.async_val) and not action._connection.has_native_async
    try:
        return dict(action._execute_module(name, arguments, task_vars=variables, wrap_async=in_background))
    finally:
        if not in_background:
            action._remove_tmp_path(action._connection._shell.tmpdir)


def move_to_controller(action: ActionBase) -> None:
    """Give the action a local connection in place of the machine's.

    A play's or a host's `become` is meant for the machine, so it follows only when the task itself asks for it.
    """
    from ansible.playbook.play_context import PlayContext
    from ansible.plugins.loader import connection_loader

    if action._connection.transport == "local":
        return
    become = action._connection.become if "become" in (action._task.get_ds() or {}) else None
    action._play_context = PlayContext()
    action._connection = connection_loader.get("ansible.builtin.local", action._play_context, None)
    action._connection.set_options()
    action._connection._shell.set_options()
    if become:
        action._connection.set_become_plugin(become)


def is_rendering_unused_login() -> bool:
    """Tell whether the caller was called to render a login variable for a task that has a local connection.

    Ansible renders the key file, the password and the like before every task, and a local connection uses none.
    """
    from ansible.playbook.play_context import PlayContext

    frames = (frame for frame, _ in traceback.walk_stack(None) if frame.f_code.co_name == "post_validate")
    contexts = (found for frame in frames if isinstance(found := frame.f_locals.get("self"), PlayContext))
    return any(str(getattr(found, "connection", "")).rpartition(".")[2] == "local" for found in contexts)
