"""The server of an http backend, with a lock and a disk that a test can fill."""

import json

from support.web import Reply


class StateServer:
    def __init__(self):
        self.state = self.lock = None
        self.is_full = False

    def __call__(self, request):
        match request.method:
            case "GET":
                return Reply(body=self.state) if self.state else Reply(404)
            case "POST" if self.is_full:
                return Reply(413)
            case "POST":
                self.state = request.body
            case "LOCK" if self.lock:
                return Reply(423, self.lock)
            case "LOCK":
                self.lock = json.loads(request.body)
            case "UNLOCK":
                self.lock = None
        return Reply()
