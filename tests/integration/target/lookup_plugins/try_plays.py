"""Calls the parts of compat that act in Ansible's main process, for test_compat.py. It is used in a play's `hosts`."""

import os
from contextlib import ExitStack
from pathlib import Path

from ansible import constants
from ansible.plugins.lookup import LookupBase

from ansible_collections.handoff.terraform.plugins.plugin_utils._ansible import compat

SEEN, DONE, UNDO = {}, set(), ExitStack()
VERDICTS = {"watched": compat.Verdict.FAIL_LATER, "last": compat.Verdict.STOP}


class LookupModule(LookupBase):
    def run(self, terms, variables=None):
        (step,) = terms
        if step == "seen":
            return [SEEN]
        if compat.current_play() and step not in DONE:
            DONE.add(step)
            getattr(self, step)()
        return ["all" if step == "watch" else "localhost"]

    def watch(self):
        playbook = compat.RunningPlaybook()

        def on_batch(play, run):
            run()
            if play.name == "watched":
                SEEN.setdefault("watch_plays", []).append(sorted(playbook.current_batch()))
            for host in playbook.unreachable_hosts():
                playbook.excuse(host)
                playbook.count_failure(host)
            return VERDICTS.get(play.name, compat.Verdict.GO_ON)

        (gathering,) = (play for play in playbook.plays if play.name == "gathering")
        compat.gather_facts_only(gathering, "inventory_hostname == 'nobody'")
        SEEN["current_play"] = compat.current_play().name
        compat.watch_plays(playbook, lambda play: [["b"], ["a"]] if play.name == "watched" else None, on_batch)
        compat.head_at_start(lambda task: task.name == "headed")

    def enter(self):
        executor = compat.Executor()
        executor.run_next(executor.load_plays(Path("leave.yml").absolute(), "again", str(Path.cwd())))
        environment = {"OWN": "1", "ANSIBLE_CONFIG": str(Path("inner/ansible.cfg").absolute())}
        file = UNDO.enter_context(compat.command_settings("inner", environment, "timeout".__eq__))
        SEEN["command_settings"] = [file.parent.name, Path.cwd().name, os.environ["OWN"], constants.DEFAULT_TIMEOUT]
        SEEN["parse_playbook_arguments"] = compat.parse_playbook_arguments(["-f", "7", "inner.yml"])["forks"]
        executor.enter(["-i", "x,y,", "-e", "given=inner", "inner.yml"], UNDO)

    def leave(self):
        SEEN["Executor"] = [compat.current_play().name, compat.Executor().failed_hosts()]
        UNDO.close()
        SEEN["command_settings"] += ["OWN" in os.environ, constants.DEFAULT_TIMEOUT == 77]
