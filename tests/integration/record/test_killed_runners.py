"""On each backend's server, a runner dies after each step of a launch, and a new one goes on."""

from contextlib import ExitStack
from itertools import islice

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy import steps
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.ledger import Ledger
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.model import Step
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.lease import TERM_VARIABLE
from support import backends
from support.certificates import make_certificate
from support.fleet import CREATES_FIRST, VARIABLES, machine
from support.records import record_of, serve_gcs_conditions
from support.rehearsal import LAUNCH, RUNNING, Rehearsal
from support.sources import backend_block

WEB = machine("web", more=CREATES_FIRST)
SLOW = ["azurerm", "consul", "gcs", "kubernetes", "local", "s3"]
PHASES = [None, "waiting", "waiting", "unconfigured", "switching", "retiring", "passed", "passed", None]
"""What the record says after each step of `deploying`."""


@pytest.fixture(params=["pg", *(pytest.param(kind, marks=pytest.mark.slow) for kind in SLOW)])
def options(request, fleet, tmp_path_factory, monkeypatch):
    """Put the fleet's state on a backend, and give the options that find its record."""
    kind, more = request.param, {}
    fleet.lay_out(WEB)
    with ExitStack() as servers:
        if kind == "s3":
            arguments = backends.s3_arguments(request.getfixturevalue("moto"), "killed-runners", use_lockfile=True)
        elif kind != "local":
            folder = tmp_path_factory.mktemp(kind)
            served = servers.enter_context(getattr(backends, kind)(folder, make_certificate(folder)))
            arguments = served.arguments
            for name, value in served.env.items():
                monkeypatch.setenv(name, value)
        if kind == "gcs":  # The emulator lacks conditions, and the front that adds them serves only the record.
            front = servers.enter_context(serve_gcs_conditions(arguments["storage_custom_endpoint"]))
            config = arguments | {"storage_custom_endpoint": f"{front}/storage/v1/"}
            more = {"record": {"backend_type": "gcs", "backend_config": config}}
        if kind != "local":
            fleet.ansible.write("terraform/main.tf", backend_block(kind, arguments) + VARIABLES + WEB)
        fleet.configure(**more)
        yield {"project_path": "../terraform", **more}


def deploying(runner, created):
    """Take the steps of a deployment, and pause after each. The hosts of `tf_created` are added to `created`."""
    run = Rehearsal(runner, [1], image="v2", **LAUNCH)
    yield
    (batch,) = run.batches() or [[]]
    yield
    for step in (Step.OPEN, Step.CHANGE, Step.SWITCH, Step.RETIRE, Step.CLOSE):
        if batch and step is Step.OPEN:
            run.open(batch)
        elif batch and step is Step.CLOSE:
            steps.close_batch(run.world(), [], percentage=None, configured=())
        elif batch:
            run.take(step, batch)
        yield
    steps.apply_rest(run.world())
    yield
    created += run.groups.get("tf_created", [])
    steps.finish(run.world())
    yield
    run.end()


def test_a_new_runner_goes_on_after_each_step(fleet, options, monkeypatch):
    monkeypatch.setenv(TERM_VARIABLE, "0.3")
    record, created = record_of(fleet.build().root / "inventory", **options), []
    for count, phase in enumerate(PHASES, 1):
        list(islice(deploying(fleet.other_runner(f"runner-{count}"), created), count))
        del RUNNING[fleet.outside]  # So it never ends, and keeps its lease.
        contents = record.read()
        life = Ledger(contents.events).lives.get("terraform_data.web")
        assert (count, bool(contents.lease), life and life.phase) == (count, True, phase)

    list(deploying(fleet.other_runner("last"), created))
    contents = record.read()
    assert (fleet.journal(), created, fleet.is_settled(image="v2")) == (["create web v2"], ["web"], True)
    assert (contents.lease, [entry["result"] for entry in contents.history]) == (
        None,
        ["unfinished"] * 8 + ["succeeded"],
    )
