"""Records of states, and stand-ins for the servers that hold them."""

import json
import multiprocessing
import re
import threading
import time

from ansible_collections.handoff.terraform.plugins.plugin_utils._record.contents import Lease
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.lease import LeaseHeld, acquire
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.places import open_record
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.options import read_source_options
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.reader import unread_sources
from support.sources import Log
from support.web import Reply, forward, serve_web


def record_of(base, folder=None, **options):
    (source,) = unread_sources(read_source_options(options, base), Log())
    return open_record(source, folder)


def until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def race(base, runners=20, **options):
    """Have processes ask for a free lease at the same moment, and return the ids of those that got it."""
    context = multiprocessing.get_context("fork")
    start, record = context.Barrier(runners), record_of(base, **options)

    def run(holder):
        # No request until all are forked: a child could inherit a lock that a thread of the test's servers holds.
        start.wait(120)
        own = record_of(base, **options)
        own.read()
        start.wait(120)
        try:
            acquire(own, Lease(holder), wait=0, log=Log())
        except LeaseHeld:
            raise SystemExit(3) from None

    processes = {str(number): context.Process(target=run, args=[str(number)]) for number in range(runners)}
    for process in processes.values():
        process.start()
    while any(process.is_alive() for process in processes.values()):
        time.sleep(0.3)
        if lease := record.read().lease:
            record.change(lambda _: None, holder=lease.holder)
    assert {process.exitcode for process in processes.values()} <= {0, 3}
    return [holder for holder, process in processes.items() if process.exitcode == 0]


def serve_in_turn(url):
    """A front for moto, which checks a write's condition and then writes, with no lock between the two."""
    turn = threading.Lock()

    def answer(request):
        with turn:
            return forward(request, url)

    return serve_web(answer)


def serve_gcs_conditions(url):
    """A front for gcp-storage-emulator, which lacks `ifGenerationMatch`."""
    turn, generations = threading.Lock(), {}

    def answer(request):
        if request.method != "POST":
            return forward(request, url)
        name = json.loads(re.search(rb"\{.*\}", request.body)[0])["name"]
        with turn:
            if request.query["ifGenerationMatch"] != generations.get(name, "0"):
                return Reply(412, {"error": {"code": 412, "message": "conditionNotMet"}})
            reply = forward(request, url)
            generations[name] = json.loads(reply.body)["generation"]
            return reply

    return serve_web(answer)
