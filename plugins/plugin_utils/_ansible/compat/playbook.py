# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The playbook that is running: its plays, their tasks, and the hosts that have failed."""

from __future__ import annotations

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ansible.template
from ansible import constants
from ansible.errors import AnsibleError

from .templates import load_with_templates

if TYPE_CHECKING:
    from ansible.parsing.dataloader import DataLoader


class RunningPlaybook:
    """The playbook that `ansible-playbook` is running. In a task's worker it is a copy, so changes stay there."""

    def __init__(self) -> None:
        # Ansible hands these to no plugin. A worker is forked, and so has the frames of the main process too.
        loop, batch = _locals_of("playbook_executor"), _locals_of("task_queue_manager")
        self._executor: Any = loop.get("self")
        self._iterator: Any = batch.get("iterator")
        self._queue = batch["self"] if batch else loop["self"]._tqm
        self.inventory: Any = self._queue.get_inventory()
        self.loader: DataLoader = self._queue.get_loader()
        self._variables: Any = self._queue.get_variable_manager()
        self.plays: list[Any] = loop["plays"] if loop else [batch["play"]]
        """Ansible is looping over this very list, so it will run a play that is inserted after the current one."""
        self.position = next(number for number, play in enumerate(self.plays) if play is (loop or batch)["play"])

    def failed_hosts(self) -> set[str]:
        """Return the hosts that have failed or were unreachable, in this play or an earlier one."""
        failed = self._iterator.get_failed_hosts() if self._iterator else self._queue._failed_hosts
        return {*failed, *self._queue._unreachable_hosts}

    def unreachable_hosts(self) -> set[str]:
        return set(self._queue._unreachable_hosts)

    def excuse(self, host: str) -> None:
        """Treat an unreachable host as `ignore_unreachable` would have."""
        del self._queue._unreachable_hosts[host]
        self._executor._unreachable_hosts.pop(host, None)
        self._queue._stats.decrement("dark", host)
        self._queue._stats.increment("ignored", host)

    def count_failure(self, host: str) -> None:
        """Have the recap show a failure that was in no task."""
        self._queue._stats.increment("failures", host)

    def inventory_sources(self) -> list[str]:
        return list(self.inventory._sources)

    def current_batch(self) -> set[str]:
        return set(self.inventory._restriction or ())

    def registered(self, host: str, name: str) -> Any:
        """Return what `register` or `set_fact` has stored, without working out all of the host's variables."""
        return self._variables._nonpersistent_fact_cache.get(host, {}).get(name)

    def matching_hosts(self, pattern: Sequence[str], order: str | None = None) -> list[str]:
        """Return the hosts of a pattern, whatever `--limit` says, and with no warning of a group that is not there."""
        with self._missing_groups_ignored():
            hosts = self.inventory.get_hosts(list(pattern), ignore_limits=True, ignore_restrictions=True, order=order)
        return [host.name for host in hosts]

    def task_variables(self, play: Any, host: str, task: Any) -> dict[str, Any]:
        """Return the variables that a later task would have if it ran now."""
        found = self._variables.get_vars(play, self.inventory.get_host(host), task, _hosts=[host], _hosts_all=[host])
        return dict(found)

    def included_tasks(self, play: Any, task: Any) -> list[Any]:
        """Return the tasks that an include will bring, if its name is no template. Use this only in a worker."""
        from ansible.playbook.helpers import load_list_of_blocks
        from ansible.playbook.task_include import TaskInclude

        name = str(included_role(task) or task.args.get("_raw_params") or task.args.get("file"))
        is_include = isinstance(task, TaskInclude)
        if not is_include or "{{" in name:
            return []
        try:
            with self._missing_groups_ignored():
                if included_role(task):
                    blocks, _ = task.get_block_list(play.copy(), self._variables, self.loader)
                else:
                    folders = [*task.get_search_path(), self.loader.get_basedir()]
                    data = load_with_templates(
                        self.loader, Path(self.loader.path_dwim_relative_stack(folders, "tasks", name))
                    )
                    blocks = load_list_of_blocks(
                        data,
                        play,
                        task.build_parent_block(),
                        task._role,
                        variable_manager=self._variables,
                        loader=self.loader,
                    )
        except AnsibleError:  # The include itself will say what is wrong, if it is ever run.
            return []
        return [inner for block in blocks for inner in block.get_tasks()]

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

    def append_tasks(self, play: Any, path: Path) -> None:
        """Put the tasks of a file after all others of a play that has not started."""
        from ansible.playbook.helpers import load_list_of_blocks

        data = load_with_templates(self.loader, path)
        blocks = load_list_of_blocks(data, play, variable_manager=self._variables, loader=self.loader)
        play.post_tasks = [*play.post_tasks, *blocks]

    def forget_facts(self, host: str) -> None:
        self._variables.clear_facts(host)

    def forget_roles(self, host: str) -> None:
        """Let the roles that have run on a host in this play run again, as a dependency of a later role would not."""
        for roles in (self._iterator._play if self._iterator else self.plays[self.position]).role_cache.values():
            for role in roles:
                role._completed.pop(host, None)

    def add_inventory(self, path: Path) -> None:
        """Read one more inventory, now and at each refresh, as if it had been given with -i."""
        self.inventory._sources = [*self.inventory._sources, str(path)]
        self.inventory.refresh_inventory()

    @contextmanager
    def _missing_groups_ignored(self) -> Iterator[None]:
        usual = vars(constants)["HOST_PATTERN_MISMATCH"]
        constants.set_constant("HOST_PATTERN_MISMATCH", "ignore")
        try:
            yield
        finally:
            constants.set_constant("HOST_PATTERN_MISMATCH", usual)
        self.inventory.clear_caches()

    def _play_variables(self, play: Any) -> Any:
        # Without these lists Ansible would look up the play's hosts, and warn of groups that do not exist yet.
        return self._variables.get_vars(play=play, _hosts=["localhost"], _hosts_all=["localhost"])


def current_play() -> object | None:
    """Return the play that runs or is about to. While a playbook is being loaded there is none."""
    if not (loop := _locals_of("playbook_executor")):
        return _locals_of("task_queue_manager").get("play")
    return next((play for play in loop.get("plays", ()) if play is loop.get("play")), None)


def _locals_of(module: str) -> dict[str, Any]:
    wanted = (f"ansible.executor.{module}", "run")
    frames = (frame for frame, _ in traceback.walk_stack(None))
    return next(
        (dict(frame.f_locals) for frame in frames if (frame.f_globals.get("__name__"), frame.f_code.co_name) == wanted),
        {},
    )


def included_role(task: Any) -> str | None:
    """Return the name of the role, if the task is an `include_role`."""
    return getattr(task, "_role_name", None)


def task_id(task: Any) -> str:
    """Return what all copies of one task have in common."""
    return str(task._uuid)
