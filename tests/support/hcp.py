"""As much of HCP Terraform's API as Terraform needs to keep state there, with two results on a page."""

import base64
import hashlib
import json
import re

from support.web import Reply

TOKEN = "hcp-token-dummy"
_API = "/api/v2/"


class Hcp:
    def __init__(self):
        self.workspaces = {}
        self.states = {}
        self.download_url = None

    def add(self, name, tags=(), state=None, **attributes):
        defaults = {"execution-mode": "local", "operations": False, "terraform-version": "latest", "locked": False}
        self.workspaces[name] = {"name": name, "tag-names": list(tags), **defaults, **attributes}
        if state:
            self.states[name] = state

    def __call__(self, request):
        if request.path == "/.well-known/terraform.json":
            return Reply(body=dict.fromkeys(("tfe.v2", "tfe.v2.1", "tfe.v2.2", "state.v2"), _API))
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return Reply(401)
        for pattern, method in self._ROUTES.items():
            if match := re.fullmatch(pattern, f"{request.method} {request.path.removeprefix(_API)}"):
                return method(self, request, *match.groups())
        return Reply(404, {"errors": [{"status": "404", "title": "not found"}]})

    def _ping(self, request):
        return Reply(204, headers=(("TFP-API-Version", "2.6"),))

    def _entitlements(self, request):
        return Reply(body={"data": {"id": "org", "type": "entitlement-sets", "attributes": {"operations": False}}})

    def _projects(self, request):
        return Reply(body={"data": [{"id": "prj-1", "type": "projects", "attributes": {"name": "infra"}}]})

    def _record(self, name):
        return {"id": f"ws-{name}", "type": "workspaces", "attributes": self.workspaces[name]}

    def _workspace(self, request, name):
        return Reply(body={"data": self._record(name)}) if name in self.workspaces else Reply(404)

    def _create(self, request):
        data = json.loads(request.body)["data"]
        tags = data.get("relationships", {}).get("tags", {}).get("data", ())
        self.add(data["attributes"]["name"], [tag["attributes"]["name"] for tag in tags])
        return self._workspace(request, data["attributes"]["name"])

    def _list(self, request):
        tags = set(filter(None, request.query.get("search[tags]", "").split(",")))
        names = [
            name
            for name, workspace in self.workspaces.items()
            if request.query.get("search[name]", "") in name
            and tags <= set(workspace["tag-names"])
            and request.query.get("filter[project][id]") in (None, workspace.get("project"))
        ]
        page, last = int(request.query.get("page[number]", 1)), (len(names) + 1) // 2
        pagination = {"current-page": page, "total-pages": last, "next-page": page + 1 if page < last else None}
        records = [self._record(name) for name in names[2 * page - 2 : 2 * page]]
        return Reply(body={"data": records, "meta": {"pagination": pagination}})

    def _lock(self, request, name, action):
        self.workspaces[name]["locked"] = action == "lock"
        return self._workspace(request, name)

    def _version(self, request, name):
        if name not in self.states:
            return Reply(404)
        url = self.download_url or f"https://{request.headers['Host']}{_API}download/{name}"
        attributes = {"hosted-state-download-url": url, "status": "finalized", "resources-processed": True}
        version = f"sv-{hashlib.sha256(self.states[name]).hexdigest()[:16]}"
        return Reply(body={"data": {"id": version, "type": "state-versions", "attributes": attributes}})

    def _store(self, request, name):
        if not (state := json.loads(request.body)["data"]["attributes"].get("state")):
            # Terraform then sends the state in the request, as it does to older servers.
            return Reply(422, {"errors": [{"title": "param is missing or the value is empty: state"}]})
        self.states[name] = base64.b64decode(state)
        return self._version(request, name)

    def _download(self, request, name):
        return Reply(body=self.states[name])

    _ROUTES = {  # noqa: RUF012
        "GET ping": _ping,
        "GET organizations/acme/entitlement-set": _entitlements,
        "GET organizations/acme/projects": _projects,
        "GET organizations/acme/workspaces": _list,
        "POST organizations/acme/workspaces": _create,
        "GET organizations/acme/workspaces/([^/]+)": _workspace,
        "(?:GET|PATCH) workspaces/ws-([^/]+)": _workspace,
        "POST workspaces/ws-([^/]+)/actions/(lock|unlock)": _lock,
        "GET workspaces/ws-([^/]+)/current-state-version": _version,
        "POST workspaces/ws-([^/]+)/state-versions": _store,
        "GET download/(.+)": _download,
    }
