# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The playbook that is running: its plays, their tasks, and the hosts that have failed."""

from __future__ import annotations

import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ansible.template

from .templates import load_with_templates

if TYPE_CHECKING:
    from ansible.parsing.dataloader import DataLoader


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
