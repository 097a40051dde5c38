"""Writes each task result as a line of JSON, for tests to read."""

import json
import os
from pathlib import Path

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "notification"
    CALLBACK_NAME = "record"

    def _record(self, status, result):
        # The public spellings came with ansible-core 2.19.
        task, host, values = (
            getattr(result, name if hasattr(result, "host") else f"_{name}") for name in ("task", "host", "result")
        )
        line = {"task": task.name, "host": host.name, "status": status, "result": dict(values)}
        with Path(os.environ["RECORD_RESULTS"]).open("a") as file:
            print(json.dumps(line, default=str), file=file)

    def v2_runner_on_ok(self, result):
        self._record("ok", result)

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self._record("failed", result)

    def v2_runner_on_skipped(self, result):
        self._record("skipped", result)

    def v2_runner_on_unreachable(self, result):
        self._record("unreachable", result)
