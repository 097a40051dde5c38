"""Calls everything in compat.py from inside a real task, and returns what came of it."""

from pathlib import Path

from ansible.errors import AnsibleError
from ansible.inventory.data import InventoryData
from ansible.plugins.action import ActionBase
from ansible.plugins.inventory import BaseInventoryPlugin

from ansible_collections.handoff.terraform.plugins.plugin_utils._ansible import compat


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        seen = self.templates() | self.settings() | self.inventories() | self.actions(task_vars)
        assert compat.run_folder().is_dir()
        return {"seen": seen}

    def templates(self):
        render = self._templar.template
        return {
            "mark_unsafe": render(compat.mark_unsafe("{{ 'a' }}")) != "a",
            "mark_template": render(compat.mark_template("{{ 'a' }}")),
            "load_with_templates": render(compat.load_with_templates(self._loader, Path("options.yml").absolute())),
            "is_syntax_error": [self.is_syntax_error("{{ a b }}"), self.is_syntax_error("{{ absent }}")],
        }

    def is_syntax_error(self, template):
        try:
            return self._templar.template(compat.mark_template(template))
        except AnsibleError as error:
            return compat.is_syntax_error(error)

    def settings(self):
        return {
            "setting": compat.setting("DEFAULT_FORKS"),
            "ansible_home": str(compat.ansible_home()),
            "run_folder": [str(compat.run_folder().parent), compat.run_folder() == compat.run_folder()],
            "ssh_setting": compat.ssh_setting("remote_user"),
        }

    def inventories(self):
        plugin = BaseInventoryPlugin()
        plugin.parse(InventoryData(), self._loader, "")
        return {
            "extra_vars": compat.extra_vars(plugin)["given"],
            "is_reserved_name": [compat.is_reserved_name("serial"), compat.is_reserved_name("colour")],
            "safe_group_name": compat.safe_group_name("a-b.c"),
        }

    def actions(self, variables):
        remote = compat.TaskConnection(self)
        remote.forbid_retries()
        remote.reset()
        retries = self._connection.get_option("reconnection_retries")
        facts = [remote.transport, remote.address, remote.windows, remote.become_method, remote.has_pipelining, retries]
        compat.move_to_controller(self)
        local = compat.TaskConnection(self)
        status, stdout, stderr = local.execute("cat; echo e >&2; exit 3", b"\xff")
        return {
            "task_environment": compat.task_environment(self),
            "find_file": str(compat.find_file(self, "found")),
            "move_to_controller": [local.transport, local.address, local.become_method],
            "TaskConnection": [*facts, status, stdout == "\udcff", stderr, local.execute_with_upload("cat", b"a")[1]],
            "run_module": compat.run_module(self, "ansible.legacy.ping", {}, variables)["ping"],
        }
