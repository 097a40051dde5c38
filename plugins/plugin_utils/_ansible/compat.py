# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Every use of Ansible's private interfaces, and every difference between its versions.

`tests/integration/target/test_compat.py` tries each of them on every supported version. What Ansible's guide for
plugin authors shows may be used anywhere, underscore or not: an action's `_task`, `_templar`, `_loader` and `_display`,
an inventory plugin's `_read_config_data`, and the methods of `Constructable`.

Every run loads this file, so it imports the rest of Ansible only when that is needed.
"""

from __future__ import annotations

import os
import shlex
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import ansible.template
from ansible import constants, context
from ansible.errors import AnsibleConnectionFailure

if TYPE_CHECKING:
    from ansible.inventory.group import Group
    from ansible.inventory.host import Host
    from ansible.parsing.dataloader import DataLoader
    from ansible.plugins.action import ActionBase
    from ansible.plugins.inventory import BaseInventoryPlugin

# Templates

MARKS_TEMPLATES = hasattr(ansible.template, "trust_as_template")
"""From ansible-core 2.19 no string is a template unless it is marked as one. Before, all were unless marked unsafe."""


def mark_unsafe(text: str) -> str:
    """Return the text such that versions before 2.19 do not render it."""
    from ansible.utils.unsafe_proxy import wrap_var

    marked: str = wrap_var(text)
    return marked


def keep_as_text(text: str) -> str:
    """Return a lookup's text such that versions before 2.19 do not turn what looks like a list or a map into one."""
    if MARKS_TEMPLATES:
        return text
    from ansible.utils.native_jinja import NativeJinjaText  # type: ignore[import-not-found]

    kept: str = NativeJinjaText(text)
    return kept


def mark_template(text: str) -> str:
    """Return the text such that every version renders it."""
    return ansible.template.trust_as_template(text) if MARKS_TEMPLATES else text


def load_with_templates(loader: DataLoader, path: Path) -> Any:
    """Load a YAML file whose strings may be rendered."""
    trust: dict[str, Any] = {"trusted_as_template": True} if MARKS_TEMPLATES else {}
    return loader.load_from_file(str(path), **trust)


def is_syntax_error(error: Exception) -> bool:
    """Tell whether the error is about a template that cannot be parsed. Before 2.19 only its wording shows that."""
    return any(sign in str(error) for sign in ("template error while templating", "Syntax error in template"))


def rename_lookup_option(name: str, other: str) -> None:
    """Rename an option in the call of the lookup that Ansible is now loading. Call this from the lookup's `__init__`.

    Ansible passes the options to `run` beside a keyword of its own, `variables`, so an option of that name would clash.
    """
    holders = {"_invoke_lookup": "lookup_kwargs"} if MARKS_TEMPLATES else {"_lookup": "kwargs"}
    for frame, _ in traceback.walk_stack(None):
        if frame.f_code.co_name in holders:
            options = frame.f_locals.get(holders[frame.f_code.co_name], {})
            if name in options:
                options[other] = options.pop(name)
            return


# Settings


def setting(name: str) -> Any:
    """Return one of the settings that `ansible-config list` shows."""
    return constants.config.get_config_value(name)


def command_line(name: str) -> Any:
    """Return an argument of the running command, such as `remote_user`, or None if the command has no such thing."""
    return context.CLIARGS.get(name)


def runs_tasks() -> bool:
    """Tell whether the running command goes on to run tasks, which `ansible-inventory` does not."""
    return command_line("forks") is not None


def ansible_home() -> Path:
    """Return the folder in which Ansible keeps a user's files, by default `~/.ansible`."""
    return Path(setting("ANSIBLE_HOME"))


def run_folder() -> Path:
    """Return the private folder that all workers of this run share, and that Ansible removes when it exits."""
    # Asking for the setting again would make a new folder.
    return Path(vars(constants)["DEFAULT_LOCAL_TMP"])


def ssh_setting(option: str) -> Any:
    """Return what the command line, the environment and ansible.cfg say about an option of the ssh connection."""
    from ansible.plugins.loader import connection_loader

    connection_loader.get("ssh", class_only=True)  # A plugin's options are known only once it is loaded.
    return constants.config.get_config_value(option, plugin_type="connection", plugin_name="ssh")


# Playbooks and roles


def command_line_playbooks() -> list[Path]:
    """Return the playbooks as `ansible-playbook` was given them: paths, or names in a collection."""
    return list(map(Path, command_line("args") or ()))


def set_playbook_folder(loader: DataLoader, folder: Path) -> None:
    """Do for a folder what `ansible-playbook` does for that of a playbook. It holds until the next play starts."""
    from ansible.plugins.loader import add_all_plugin_dirs
    from ansible.utils.collection_loader._collection_config import AnsibleCollectionConfig

    loader.set_basedir(str(folder))
    add_all_plugin_dirs(str(folder))
    collections = folder / "collections"
    if collections.is_dir() and str(collections) not in AnsibleCollectionConfig.playbook_paths:
        AnsibleCollectionConfig.playbook_paths = [str(folder)]


def roles_path() -> list[Path]:
    """Return the folders in which Ansible looks for roles. `setting` would leave the default's template unrendered."""
    return list(map(Path, vars(constants)["DEFAULT_ROLES_PATH"]))


def load_role(action: ActionBase, name: str) -> list[Path]:
    """Load a role as `include_role` would, and return the folders of its dependencies and then its own.

    Raise `AnsibleError` if a role is missing, or one of its main files cannot be parsed.
    """
    from ansible.playbook.role import Role
    from ansible.playbook.role.include import RoleInclude

    task = action._task
    play = task.get_play()
    include = RoleInclude.load(
        name,
        play,
        variable_manager=task.get_variable_manager(),
        loader=action._loader,
        collection_list=task.collections,
    )
    role = Role.load(include, play, from_include=True)
    return [Path(one._role_path) for one in (*role.get_all_dependencies(), role)]


class RunningPlaybook:
    """The playbook that `ansible-playbook` is running. In a task's worker it is a copy, so changes stay there."""

    def __init__(self) -> None:
        # Ansible hands these to no plugin. A worker is forked, and so has the frames of the main process too.
        frames = {
            (frame.f_globals.get("__name__"), frame.f_code.co_name): frame for frame, _ in traceback.walk_stack(None)
        }
        batch = frames["ansible.executor.task_queue_manager", "run"].f_locals
        self._queue, self._iterator = batch["self"], batch["iterator"]
        self.inventory: Any = self._queue.get_inventory()
        self.loader: DataLoader = self._queue.get_loader()
        self._variables: Any = self._queue.get_variable_manager()
        executor = frames.get(("ansible.executor.playbook_executor", "run"))
        self.plays: list[Any] = executor.f_locals["plays"] if executor else [batch["play"]]
        """Ansible is looping over this very list, so it will run a play that is inserted after the current one."""
        self.position = next(number for number, play in enumerate(self.plays) if play is batch["play"])

    def failed_hosts(self) -> set[str]:
        """Return the hosts that have failed or were unreachable, in this play or an earlier one."""
        return {*self._iterator.get_failed_hosts(), *self._queue._unreachable_hosts}

    def tasks(self, play: Any) -> list[Any]:
        """Return the tasks of a play that the tags select, with those of its roles and imports."""
        variables = self._play_variables(play)
        return [task for block in play.compile() for task in block.filter_tagged_tasks(variables).get_tasks()]

    def untagged_tasks(self, play: Any) -> list[Any]:
        """Return the tasks of a play that would run but for `--tags`."""
        variables = self._play_variables(play)
        return [
            task
            for block in play.compile()
            for task in block.get_tasks()
            if not task.implicit
            and task.evaluate_tags({"all"}, play.skip_tags, variables)
            and not task.evaluate_tags(play.only_tags, play.skip_tags, variables)
        ]

    def render(self, play: Any, keyword: str) -> Any:
        """Return a keyword of a play that has not started, as it would be if the play started now."""
        templar = ansible.template.Templar(self.loader, variables=self._play_variables(play))
        return templar.template(getattr(play, keyword))

    def load_plays(self, path: Path) -> list[Any]:
        """Return the plays of a file, ready to be inserted. They have the folder of the current play."""
        from ansible.playbook.play import Play

        plays = [Play.load(data, self._variables, self.loader) for data in load_with_templates(self.loader, path)]
        for play in plays:
            play._included_path = self.loader.get_basedir()
        return plays

    def prepend_tasks(self, play: Any, path: Path) -> None:
        """Put the tasks of a file before all others of a play that has not started."""
        from ansible.playbook.helpers import load_list_of_blocks

        data = load_with_templates(self.loader, path)
        blocks = load_list_of_blocks(data, play, variable_manager=self._variables, loader=self.loader)
        play.pre_tasks = [*blocks, *play.pre_tasks]

    def forget_facts(self, host: str) -> None:
        self._variables.clear_facts(host)

    def forget_roles(self, host: str) -> None:
        """Let the roles that have run on a host in this play run again, as a dependency of a later role would not."""
        for roles in self._iterator._play.role_cache.values():
            for role in roles:
                role._completed.pop(host, None)

    def add_inventory(self, path: Path) -> None:
        """Read one more inventory, now and at each refresh, as if it had been given with -i."""
        self.inventory._sources = [*self.inventory._sources, str(path)]
        self.inventory.refresh_inventory()

    def _play_variables(self, play: Any) -> Any:
        # Without these lists Ansible would look up the play's hosts, and warn of groups that do not exist yet.
        return self._variables.get_vars(play=play, _hosts=["localhost"], _hosts_all=["localhost"])


def included_role(task: Any) -> str | None:
    """Return the name of the role, if the task is an `include_role`."""
    return getattr(task, "_role_name", None)


def is_same_task(one: Any, other: Any) -> bool:
    """Tell whether two objects are copies of one task."""
    return bool(one._uuid == other._uuid)


# Inventories


def extra_vars(plugin: BaseInventoryPlugin) -> dict[str, Any]:
    """Return the variables given with `-e`. They are known once the plugin's `parse` has begun."""
    return plugin._vars or {}


def is_reserved_name(name: str) -> bool:
    """Tell whether Ansible warns of a variable with this name."""
    from ansible.vars import reserved

    return bool(reserved.is_reserved_name(name))


def safe_group_name(name: str) -> str:
    """Return the name with an underscore for each character that Ansible does not want in a group's name."""
    from ansible.inventory.group import to_safe_group_name

    return str(to_safe_group_name(name, force=True, silent=True))


def group_variables(loader: DataLoader, group: Group) -> dict[str, Any]:
    """Return what the inventory so far and `group_vars` set for a group, as `ansible-inventory --export` prints it."""
    from ansible.vars.plugins import get_vars_from_inventory_sources

    places = [*(command_line("inventory") or ()), command_line("basedir")]
    return {**group.get_vars(), **get_vars_from_inventory_sources(loader, places, [group], "all")}


def variable_folders() -> list[Path]:
    """Return the folders whose `group_vars` and `host_vars` count: those of the inventories, then the playbook's."""
    sources = [Path(source) for source in command_line("inventory") if Path(source).exists()]
    folders = [source if source.is_dir() else source.parent for source in sources]
    playbooks = Path(command_line("basedir")).absolute()
    return [*dict.fromkeys(folder for folder in folders if folder != playbooks), playbooks]


def variables_in_files(loader: DataLoader, folder: Path, owner: Host | Group) -> dict[str, Any]:
    """Return what `group_vars` or `host_vars` in a folder sets for one group or host."""
    from ansible.vars.plugins import get_vars_from_path

    return dict(get_vars_from_path(loader, str(folder), [owner], "all"))


def command_line_variables(loader: DataLoader) -> dict[str, Any]:
    """Return the variables given with `-e`."""
    from ansible.utils.vars import load_extra_vars

    return dict(load_extra_vars(loader))


def start_command(arguments: dict[str, Any]) -> DataLoader:
    """Make these the arguments of the running command, and return a loader that opens the vaults that they name."""
    from ansible.cli import CLI
    from ansible.parsing.dataloader import DataLoader
    from ansible.utils.context_objects import CLIArgs

    context.CLIARGS = CLIArgs(arguments)
    loader = DataLoader()
    set_playbook_folder(loader, Path(arguments["basedir"]).absolute())
    identities = [*setting("DEFAULT_VAULT_IDENTITY_LIST"), *arguments["vault_ids"]]
    files, asks = arguments["vault_password_files"], arguments["ask_vault_pass"]
    loader.set_vault_secrets(CLI.setup_vault_secrets(loader, identities, files, asks, auto_prompt=False))
    return loader


def wrap_get_vars(wrapper: Callable[..., dict[str, Any]]) -> None:
    """Send every calculation of variables through `wrapper(get_vars, play, host, task)`, for the rest of the run."""
    from ansible.vars.manager import VariableManager

    original: Any = VariableManager.get_vars

    def get_vars(manager: Any, play: Any = None, host: Any = None, task: Any = None, *more: Any, **named: Any) -> Any:
        return wrapper(lambda *subjects: original(manager, *subjects, *more, **named), play, host, task)

    VariableManager.get_vars = get_vars  # type: ignore[method-assign,assignment]


def host_with_variables(host: Host, variables: dict[str, Any]) -> Host:
    """Return a copy of a host that has these variables in place of its own."""
    # Before 2.19 `copy` would serialize the host and all of its groups.
    other = object.__new__(type(host))
    vars(other).update(vars(host), vars=variables)
    return other


def writes_keyword(keyword: str, play: Any, task: Any) -> bool:
    """Tell whether the playbook has this keyword on the task, on something that holds the task, or on the play."""
    holders = [play, getattr(task, "_role", None)]
    while task is not None:
        holders.append(task)
        task = task._parent
    written = (getattr(holder, "_ds", None) for holder in holders)
    return any(isinstance(keywords, dict) and keyword in keywords for keywords in written)


# Actions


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


_SSH_ARGS = "-C -o ControlMaster=auto -o ControlPersist=60s"
"""The default of the ssh connection's option `ssh_args`."""


class TaskConnection:
    """The connection of a task, for running commands on a machine that may have no Python."""

    def __init__(self, action: ActionBase) -> None:
        self._action = action
        self._plugin: Any = action._connection
        self.transport: str = self._plugin.transport
        self.windows = bool(getattr(self._plugin._shell, "_IS_WINDOWS", False))
        self.address: str | None = None if self.transport == "local" else action._play_context.remote_addr
        self.become_method: str | None = self._plugin.become.name if self._plugin.become else None
        self.has_pipelining = bool(self._plugin.has_pipelining)
        self.can_stream = hasattr(self._plugin, "_send_initial_data")
        self._second_socket = os.urandom(5).hex()

    def execute(self, command: str, data: bytes | None = None, *, become: bool = True) -> tuple[int, str, str]:
        """Run a command with `data` as its input, and return its status, stdout and stderr."""
        with self._reaching():
            result = self._action._low_level_execute_command(
                command, sudoable=become, in_data=data, encoding_errors="surrogateescape"
            )
        return result["rc"], result["stdout"], result["stderr"]

    def stream(
        self, command: str, read: Callable[[], Iterable[bytes]], *, compress: bool = True
    ) -> tuple[int, str, str]:
        """Do as `execute` does, but take each block of the input only when ssh is ready for it."""
        original = self._plugin._send_initial_data

        def send_blocks(stdin: IO[bytes], _stand_in: bytes, process: object) -> None:
            try:
                with suppress(BrokenPipeError):  # ssh has ended, and its status says why.
                    stdin.writelines(read())
            finally:
                original(stdin, b"", process)

        self._plugin._send_initial_data = send_blocks
        try:
            with nullcontext() if compress else self._uncompressed():
                return self.execute(command, b"stand-in")
        finally:
            self._plugin._send_initial_data = original

    def execute_with_upload(self, command: str, data: bytes) -> tuple[int, str, str]:
        """Do as `execute` does, but upload the input to a temporary file first."""
        with self._reaching():
            folder = self._action._make_tmp_path()
            try:
                path = self._action._transfer_data(self._plugin._shell.join_path(folder, "request"), data)
                self._action._fixup_perms2((folder, path), execute=False)
                return self.execute(f"{{ {command}; }} <{self._plugin._shell.quote(path)}")
            finally:
                self._action._remove_tmp_path(folder, force=True)

    def forbid_retries(self) -> None:
        """Keep ssh from running a command again after the connection was cut."""
        if self.transport == "ssh":
            self._plugin.set_option("reconnection_retries", 0)

    def ssh_command(self) -> list[str]:
        """Return the command by which the ssh connection logs in, as far as it decides which host key is expected."""
        option = self._plugin.get_option
        extras = [option(name) or "" for name in ("ssh_args", "ssh_common_args", "ssh_extra_args")]
        unchecked = [] if option("host_key_checking") else ["-o", "StrictHostKeyChecking=no"]
        port = ["-p", str(option("port"))] if option("port") else []
        arguments = [*shlex.split(extras[0]), *unchecked, *port, *shlex.split(" ".join(extras[1:]))]
        return [option("ssh_executable"), *arguments, "--", option("host")]

    def reset(self) -> None:
        """Close the connection, so that the next command makes a new one."""
        self._plugin.reset()

    @contextmanager
    def _uncompressed(self) -> Iterator[None]:
        """Use a second connection, without the compression that Ansible asks of ssh unless the user says otherwise."""
        plugin = self._plugin
        if self.transport != "ssh" or plugin.get_option("ssh_args") != _SSH_ARGS or plugin.get_option("control_path"):
            yield
            return
        # It is this task's own and soon ends, since `meta: reset_connection` would not find it.
        plugin.set_option("ssh_args", "-o ControlMaster=auto -o ControlPersist=5s")
        plugin.set_option("control_path", f"%(directory)s/{self._second_socket}")
        try:
            yield
        finally:
            plugin.set_option("ssh_args", _SSH_ARGS)
            plugin.set_option("control_path", None)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        from .._steps.connection import Unreachable

        try:
            yield
        except AnsibleConnectionFailure as error:
            raise Unreachable(str(error)) from None
