"""Deployments where the record has no place, or where the login may not write it."""

import threading

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy import steps
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.contents import Lease
from support.backends import s3_arguments
from support.command import in_clone
from support.fleet import VARIABLES, WEB, part
from support.records import record_of
from support.rehearsal import Rehearsal
from support.sources import backend_block
from support.web import Reply, forward, serve_web

SIZED = part("setting", "var.size")
DENIAL = Reply(403, b"<Error><Code>AccessDenied</Code><Message>No.</Message></Error>")


@pytest.fixture
def denied(fleet, moto, tmp_path):
    """The HTTP methods that are denied. The fleet's record is in S3, and at first none is."""
    methods = set()
    with serve_web(lambda request: DENIAL if request.method in methods else forward(request, moto)) as url:
        bucket = "denied-" + "".join(filter(str.isalnum, tmp_path.name))
        place = {"backend_type": "s3", "backend_config": s3_arguments(moto, bucket)}
        fleet.record = record_of(fleet.root / "inventory", project_path="../terraform", record=place)
        place["backend_config"] |= {"endpoints": {"s3": url}}
        fleet.configure(record=place)
        yield methods


@pytest.fixture
def fleet(fleet):
    return fleet.lay_out(WEB + SIZED)


@pytest.mark.slow
def test_on_http_only_a_deployment_that_touches_no_host_goes_on(fleet):
    held = []

    def answer(request):
        held.extend([request.body] if request.method == "POST" else [])
        return Reply(body=held[-1]) if held else Reply(404)

    with serve_web(answer) as url:
        fleet.ansible.write("terraform/main.tf", backend_block("http", {"address": url}) + VARIABLES + WEB + SIZED)
        fleet.run(n=0)
        stored = list(held)
        assert "`record: FOLDER`" in fleet.refusal(n=1, size="large")
        status = in_clone(fleet, "status")
        assert (status.code, "No record can be kept" in status.output) == (0, True)
    assert (held, b'"setting"' in held[-1]) == (stored, True)


@pytest.mark.slow
def test_a_denied_write_stops_a_deployment_with_the_permission_to_add(fleet, denied):
    before = fleet.build(n=1).objects()
    denied.add("PUT")
    assert "The login needs s3:GetObject and s3:PutObject on" in fleet.refusal(image="v2", size="large", n=1)
    assert fleet.objects() == before


def test_without_the_write_no_host_needs_touching_and_no_other_deployment_may_run(fleet, denied):
    denied.add("PUT")
    fleet.record.change(lambda contents: setattr(contents, "lease", Lease("b", "bob@elsewhere", term=3)))
    has_died = threading.Event()

    def renew():
        while not has_died.wait(0.1):
            fleet.record.change(lambda _: None, holder="b")

    (holder := threading.Thread(target=renew)).start()
    try:
        with pytest.raises(HandoffError, match="Another deployment is running: bob@elsewhere"):
            Rehearsal(fleet, n=0)
    finally:
        has_died.set()
        holder.join()
    Rehearsal(fleet, n=0).complete()
    assert list(fleet.objects()) == ["setting"]


@pytest.mark.parametrize("methods", [{"PUT"}, {"PUT", "GET"}], ids=["write", "read"])
def test_a_login_without_the_permission_does_not_pass_over_an_unfinished_machine(fleet, denied, methods):
    first = Rehearsal(fleet, n=1)
    steps.apply_rest(first.world())
    first.end()
    denied.update(methods)
    with pytest.raises(HandoffError, match="The login needs"):
        Rehearsal(fleet, n=1)
    assert in_clone(fleet, "status").code == (1 if "GET" in methods else 3)
