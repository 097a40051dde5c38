"""The least that copying a folder takes, if the machine has only a shell and what is there already is not sent again.

It asks once what is there, reads each file once, and has the shell write it in place. It quotes and checks nothing.
"""

import os

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        source, destination = (os.fsencode(self._task.args[name]) for name in ("source", "destination"))
        if self._shell(b"ls -A %s" % destination)["stdout"]:
            return {"failed": True, "msg": "The floor knows only an empty destination."}
        folders, lines = [], []
        for folder, _, names in os.walk(source):
            goal = destination + folder.removeprefix(source)
            folders.append(goal)
            for name in names:
                with open(b"%s/%s" % (folder, name), "rb", buffering=0) as file:  # noqa: PTH123 (a Path is slower)
                    lines.append(b"printf %%s '%s' >%s/%s" % (file.read(), goal, name))
        return {"failed": bool(self._shell(b"\n".join([b" ".join([b"mkdir -p", *folders]), *lines]))["rc"])}

    def _shell(self, program):
        return self._low_level_execute_command("sh", in_data=program, executable=False)
