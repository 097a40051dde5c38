"""Calls what is in compat, and returns what came of it: from inside a real task, or as a command of its own."""

import json
from pathlib import Path

from ansible.errors import AnsibleError
from ansible.inventory.data import InventoryData
from ansible.inventory.manager import InventoryManager
from ansible.playbook.play_context import PlayContext
from ansible.plugins.action import ActionBase
from ansible.plugins.inventory import BaseInventoryPlugin

from ansible_collections.handoff.terraform.plugins.plugin_utils._ansible import compat


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        if self._task.args.get("unreachable"):
            return {"unreachable": True}
        seen = self.templates() | self.settings() | self.playbooks() | self.running_playbook() | self.inventories()
        seen |= self.variables() | self.actions(task_vars)
        assert compat.run_folder().is_dir()
        return {"seen": seen}

    def templates(self):
        render = self._templar.template
        with_text = self._templar.copy_with_new_env(available_variables={"a": compat.keep_as_text("[1]")})
        return {
            "mark_unsafe": render(compat.mark_unsafe("{{ 'a' }}")) != "a",
            "keep_as_text": with_text.template(compat.mark_template("{{ a }}")),
            "mark_template": render(compat.mark_template("{{ 'a' }}")),
            "load_with_templates": render(compat.load_with_templates(self._loader, Path("options.yml").absolute())),
            "rename_lookup_option": render(compat.mark_template("{{ lookup('try_options', variables='v').renamed }}")),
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
            "command_line": [compat.command_line("forks"), compat.command_line("absent")],
            "prints_text": compat.prints_text(),
            "runs_tasks": compat.runs_tasks(),
            "ansible_home": str(compat.ansible_home()),
            "run_folder": [str(compat.run_folder().parent), compat.run_folder() == compat.run_folder()],
            "ssh_setting": compat.ssh_setting("remote_user"),
        }

    def playbooks(self):
        compat.set_playbook_folder(self._loader, Path("root").absolute())
        filtered = self._templar.template(compat.mark_template("{{ 'a' | twice }}"))
        compat.set_playbook_folder(self._loader, Path.cwd())
        play = self._task.get_play()
        return {
            "command_line_playbooks": [path.name for path in compat.command_line_playbooks()],
            "set_playbook_folder": filtered,
            "roles_path": str(compat.roles_path()[0]),
            "load_role": [folder.name for folder in compat.load_role(self, "web")],
            "writes_keyword": [compat.writes_keyword(name, play, self._task) for name in ("become", "name", "port")],
        }

    def running_playbook(self):
        playbook, host = compat.RunningPlaybook(), "127.0.0.1"
        play, later = playbook.plays[playbook.position :]
        playbook.append_tasks(later, Path("last.yml").absolute())
        role, include, last = (task for task in playbook.tasks(later) if task.action != "meta")
        included = [task for one in (role, include) for task in playbook.included_tasks(later, one)]
        playbook.forget_facts(host)
        playbook.forget_roles(host)
        seen = {
            "failed_hosts": list(playbook.failed_hosts()),
            "render": int(playbook.render(later, "serial")),
            "append_tasks": last.name,
            "untagged_tasks": [task.name for task in playbook.untagged_tasks(later)],
            "included_tasks": [task.name for task in included if task.action != "meta"],
            "task_variables": playbook.task_variables(later, host, role)["own"],
            "registered": playbook.registered(host, "earlier")["msg"],
            "matching_hosts": playbook.matching_hosts(["all", "absent"]),
        }
        playbook.add_inventory(Path("more.ini").absolute())
        seen["add_inventory"] = [Path(playbook.inventory_sources()[-1]).name, "more" in playbook.inventory.hosts]
        own_id = compat.task_id(self._task)
        return {
            "RunningPlaybook": seen,
            "included_role": [compat.included_role(last), compat.included_role(role)],
            "gathers_facts": compat.gathers_facts(playbook),
            "task_id": [task.name for task in playbook.tasks(play) if compat.task_id(task) == own_id],
        }

    def variables(self):
        manager = self._task.get_variable_manager()
        host = manager._inventory.get_host("127.0.0.1")
        compat.wrap_get_vars(lambda get_vars, *subjects: get_vars(*subjects) | {"wrapped": subjects[1].name})
        other = manager.get_vars(host=compat.host_with_variables(host, {"own": 1}))
        return {
            "wrap_get_vars": other["wrapped"],
            "host_with_variables": [other["own"], "own" in host.vars],
            "command_line_variables": compat.command_line_variables(self._loader),
        }

    def is_rendering_unused_login(self, connection):
        """Ask while Ansible renders a key file, as a lookup in that variable would."""
        answers = []

        class Asking:
            def __getattr__(_, name):
                answers.append(compat.is_rendering_unused_login())
                return getattr(self._templar, name)

        context = PlayContext()
        context.connection, context.private_key_file = connection, "key"
        context.post_validate(Asking())
        return answers[-1]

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
        assert remote.ssh_command()[-4:] == ["-p", "9", "--", "127.0.0.1"]
        compat.move_to_controller(self)
        local = compat.TaskConnection(self)
        status, stdout, stderr = local.execute("cat; echo e >&2; exit 3", b"\xff")
        return {
            "task_environment": compat.task_environment(self),
            "module_defaults": compat.module_defaults(self, "ansible.legacy.ping", variables),
            "own_arguments": [compat.own_arguments(self, "ansible.legacy.ping", variables), sorted(self._task.args)],
            "is_rendering_unused_login": [self.is_rendering_unused_login(name) for name in ("local", "ssh")],
            "parse_inventory_text": list(compat.parse_inventory_text("[web]\na\n", "ini").hosts),
            "find_file": str(compat.find_file(self, "found")),
            "move_to_controller": [local.transport, local.address, local.become_method],
            "TaskConnection": [*facts, status, stdout == "\udcff", stderr, local.execute_with_upload("cat", b"a")[1]],
            "run_module": compat.run_module(self, "ansible.legacy.ping", {}, variables)["ping"],
        }


def new_command():
    vault = {"vault_ids": [], "vault_password_files": ["password"], "ask_vault_pass": False}
    loader = compat.start_command({"inventory": [str(Path("inventory").absolute())], "basedir": ".", **vault})
    group = InventoryData().groups["all"]
    variables, templar = compat.variables_outside_a_play(InventoryManager(loader, ["a,"]), loader, "a")
    login = compat.ssh_login({"inventory_hostname": "a", "ansible_port": 9, "ansible_password": "hush"})
    return {
        "variables_outside_a_play": [
            variables["inventory_hostname"],
            templar.template(compat.mark_template("{{ hostvars.a.group_names[0] }}")),
        ],
        "is_vaulted": [compat.is_vaulted(value) for value in loader.load("[!vault '$ANSIBLE_VAULT;1.1;AES256', a]")],
        "ssh_variables": "ansible_ssh_common_args" in compat.ssh_variables(),
        "ssh_login": [login.program, "Port=9" in login.options, login.address],
        "SshLogin": [login.password, login.prompt],
        "start_command": [secret.bytes.decode() for _name, secret in loader._vault.secrets],
        "variable_folders": list(map(str, compat.variable_folders())),
        "variables_in_files": compat.variables_in_files(loader, Path("inventory"), group),
        "group_variables": compat.group_variables(loader, group),
    }


if __name__ == "__main__":
    print(json.dumps(new_command()))
