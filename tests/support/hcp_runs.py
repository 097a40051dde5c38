"""A stand-in for HCP Terraform's remote runs. The plans, applies and logs are those of a real program on this side."""

import io
import json
import tarfile
from dataclasses import dataclass
from pathlib import Path

from support.hcp import Hcp
from support.terraform import Terraform
from support.web import Reply

_PERMISSIONS = dict.fromkeys(("can-queue-run", "can-queue-apply", "can-update"), True)
_LOCAL_STATE = 'terraform {\n  backend "local" {}\n}\n'


@dataclass
class RemoteRun:
    workspace: str
    project: Terraform
    options: dict
    status: str = "pending"
    has_changes: bool = False
    plan_log: str = ""
    apply_log: str = ""


def _record(kind, identifier, attributes=None, **related):
    links = {name: {"data": {"type": other["type"], "id": other["id"]}} for name, other in related.items()}
    return {"type": kind, "id": identifier, "attributes": attributes or {}, "relationships": links}


class HcpWithRuns(Hcp):
    """Each run gets a folder below `folder`. It is over by the time the request that starts it is answered."""

    def __init__(self, folder, program="terraform"):
        super().__init__()
        self.runs = []
        self._folder = Path(folder)
        self._program = program
        self._uploads = 0

    def add_remote(self, name, *, json_logs=False, **attributes):
        remote = {"execution-mode": "remote", "operations": True, "structured-run-output-enabled": json_logs}
        self.add(name, permissions=_PERMISSIONS, **remote, **attributes)

    def __call__(self, request):
        # The addresses for uploads and logs are their own credential.
        match request.path.split("/")[1:]:
            case ["upload", number]:
                with tarfile.open(fileobj=io.BytesIO(request.body)) as archive:
                    archive.extractall(self._folder / number, filter="data")
                return Reply()
            case ["log", number, phase]:
                log = f"\x02{getattr(self.runs[int(number)], f'{phase}_log')}\x03".encode()
                return Reply(body=log[int(request.query["offset"]) :][: int(request.query["limit"])])
        return super().__call__(request)

    def _ping(self, request):
        return Reply(204, headers=(("TFP-API-Version", "2.6"), ("TFP-AppName", "HCP Terraform")))

    def _entitlements(self, request):
        return Reply(body={"data": _record("entitlement-sets", "org", {"operations": True})})

    def _nothing(self, request):
        return Reply(body={"data": [], "meta": {"pagination": {"current-page": 1, "total-pages": 1}}})

    def _new_configuration(self, request):
        self._uploads += 1
        return self._configuration(request, str(self._uploads))

    def _configuration(self, request, number):
        attributes = {"status": "uploaded", "upload-url": f"https://{request.headers['Host']}/upload/{number}"}
        return Reply(body={"data": _record("configuration-versions", f"cv-{number}", attributes)})

    def _plan(self, request):
        data = json.loads(request.body)["data"]
        related = {name: link["data"]["id"].partition("-")[2] for name, link in data["relationships"].items()}
        project = Terraform(self._folder / related["configuration-version"], self._program)
        run = RemoteRun(related["workspace"], project, data["attributes"])
        variables = "".join(f"{one['key']} = {one['value']}\n" for one in run.options.get("variables", ()))
        (project.folder / "run.auto.tfvars").write_text(variables)
        (project.folder / "run_override.tf").write_text(_LOCAL_STATE)
        project.init()
        if run.workspace in self.states:
            (project.folder / "terraform.tfstate").write_bytes(self.states[run.workspace])
        mode = ["-destroy"] if run.options.get("is-destroy") else []
        code, run.plan_log = self._execute(run, "plan", "-detailed-exitcode", "-out=plan", *mode)
        run.has_changes = code == 2
        is_saved = run.has_changes and run.options.get("save-plan")
        run.status = "errored" if code == 1 else "planned_and_saved" if is_saved else "planned_and_finished"
        self.runs.append(run)
        return self._run(request, len(self.runs) - 1)

    def _apply(self, request, number):
        run = self.runs[int(number)]
        code, log = self._execute(run, "apply", "plan")
        # The client drops the first lines, in which the real server names its versions.
        run.apply_log = f"Terraform\non linux\nInitializing...\n{log}"
        run.status = "errored" if code else "applied"
        self.states[run.workspace] = (run.project.folder / "terraform.tfstate").read_bytes()
        return Reply(202)

    def _execute(self, run, command, *arguments):
        as_json = ["-json"] if self.workspaces[run.workspace]["structured-run-output-enabled"] else []
        finished = run.project.run(command, *as_json, *arguments, check=False)
        return finished.returncode, finished.stdout + finished.stderr

    def _run(self, request, number):
        run = self.runs[int(number)]
        related = {phase: self._phase_record(request, phase, number) for phase in ("plan", "apply")}
        related["workspace"] = self._record(run.workspace)
        actions = {"is-confirmable": run.status == "planned_and_saved"}
        attributes = {"status": run.status, "has-changes": run.has_changes, "actions": actions}
        record = _record("runs", f"run-{number}", attributes | {"permissions": {"can-apply": True}}, **related)
        return Reply(body={"data": record, "included": list(related.values())})

    def _phase(self, request, phase, number):
        return Reply(body={"data": self._phase_record(request, phase, number)})

    def _phase_record(self, request, phase, number):
        run = self.runs[int(number)]
        failed = run.status == "errored" and (phase == "apply" or not run.apply_log)
        attributes = {
            "status": "errored" if failed else "finished",
            "has-changes": run.has_changes,
            "log-read-url": f"https://{request.headers['Host']}/log/{number}/{phase}",
        }
        return _record("plans" if phase == "plan" else "applies", f"{phase}-{number}", attributes)

    def _plan_json(self, request, number, redacted):
        project = self.runs[int(number)].project
        if (shown := project.run("show", "-json", "plan", check=False)).returncode:
            return Reply(body={})
        if not redacted:
            return Reply(body=shown.stdout.encode())
        schemas = json.loads(project.run("providers", "schema", "-json").stdout)
        plan = json.loads(shown.stdout)
        versions = {"plan_format_version": plan["format_version"], "provider_format_version": schemas["format_version"]}
        return Reply(body=plan | schemas | versions)

    def _outputs(self, request, name):
        if name not in self.states:
            return Reply(404)
        records = [
            _record(
                "state-version-outputs",
                f"wsout-{key}",
                {"name": key, "value": output["value"], "detailed-type": output["type"], "sensitive": False},
            )
            for key, output in json.loads(self.states[name])["outputs"].items()
        ]
        return Reply(body={"data": records})

    _ROUTES = Hcp._ROUTES | {
        "GET ping": _ping,
        "GET organizations/acme/entitlement-set": _entitlements,
        "GET (?:workspaces/[^/]+/(?:vars|all-vars|runs)|runs/[^/]+/run-events)": _nothing,
        "POST workspaces/[^/]+/configuration-versions": _new_configuration,
        r"GET configuration-versions/cv-(\d+)": _configuration,
        "POST runs": _plan,
        r"GET runs/run-(\d+)": _run,
        r"POST runs/run-(\d+)/actions/apply": _apply,
        r"GET (?:plans|applies)/(plan|apply)-(\d+)": _phase,
        r"GET plans/plan-(\d+)/json-output(-redacted)?": _plan_json,
        "GET workspaces/ws-([^/]+)/current-state-version-outputs": _outputs,
    }
