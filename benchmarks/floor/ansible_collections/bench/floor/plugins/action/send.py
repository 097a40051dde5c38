"""The least that a step can do without putting its text on a command line: a shell reads one line of input."""

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        result = self._low_level_execute_command('read line && echo "$line"', in_data=b"sent\n", executable=False)
        return {"failed": result["stdout"] != "sent\n"}
