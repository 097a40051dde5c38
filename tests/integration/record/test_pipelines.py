"""Deployments from throw-away runners: each job has a new clone and a new home."""

import os
import subprocess
from contextlib import contextmanager

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._record.contents import Lease
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.lease import TERM_VARIABLE
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.record import Record
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.stores.local import FileStore
from support.backends import s3_arguments
from support.command import in_clone
from support.fleet import WEB, as_settings, noting, rolled, site
from support.records import until
from support.web import serve_relay

ALICE = {"GITHUB_ACTOR": "alice", "GITHUB_SHA": "0123456789abcdef", "CI_JOB_URL": "https://ci.test/7"}


@pytest.fixture
def shop(fleet):
    """While the file `hold` exists, a drain waits at its end."""
    fleet.lay_out(WEB, site({"serial": 1}))
    hold = f"cd {fleet.outside}; touch held; while [ -e hold ]; do sleep 0.05; done"
    fleet.ansible.write("roles/drain/tasks/main.yml", [noting("drain"), {"name": "hold", "raw": hold}])
    return fleet


def shared_record(fleet):
    return Record(FileStore(fleet.outside / "terraform.tfstate.handoff"))


@contextmanager
def job(fleet, name, env, **variables):
    """Start a deployment on a new runner, and give the process and what reads its output so far."""
    runner, log = fleet.other_runner(name), fleet.outside / f"{name}.log"
    words = [runner.ansible.bin / "ansible-playbook", "-i", "inventory", "site.yml", "-e", as_settings(variables)]
    env = os.environ | runner.ansible.env | env
    with log.open("w") as output:
        process = subprocess.Popen(
            words, cwd=runner.root, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    try:
        yield process, lambda: " ".join(log.read_text().split())
    finally:
        (fleet.outside / "hold").unlink(missing_ok=True)
        process.wait(300)


@contextmanager
def job_in_its_drain(fleet, env, **variables):
    """The job goes on, and is waited for, when the block ends."""
    (fleet.outside / "hold").touch()
    with job(fleet, "first", env, **variables) as (process, output):
        until(lambda: (fleet.outside / "held").exists() or process.poll() is not None)
        assert fleet.journal() == ["drain web-0 v1"], output()
        yield process, output


def test_retries_with_a_bad_image_drain_no_further_machine(shop):
    shop.build()
    bad = [f"check web-{number} v2" for number in range(3)]
    assert shop.other_runner("first").run(image="v2", fail_at=bad).code != 0
    assert shop.journal() == [*rolled("web-0")[:-1], "FAILED check web-0 v2"]
    for name in ("second", "third"):
        assert shop.other_runner(name).run(image="v2", fail_at=bad).code != 0
        assert shop.journal() == ["drain web-0 v2", "web web-0 v2", "FAILED check web-0 v2"]


def test_of_two_pipelines_the_second_stops_or_waits(shop):
    with job_in_its_drain(shop.build(n=1), ALICE | {TERM_VARIABLE: "12"}, image="v2", n=1) as (first, output):
        refusal = shop.other_runner("second").refusal(image="v2", n=1)
        assert "Another deployment is running: alice@" in refusal
        assert "commit 0123456789ab, job https://ci.test/7" in refusal

        status, forget = in_clone(shop, "status", "--json"), in_clone(shop, "forget", "web-0")
        assert (status.code, status.json["sources"][0]["lease"]["job"]) == (3, "https://ci.test/7")
        assert (forget.code, "Another deployment is running: alice@" in forget.stderr) == (1, True)
        assert shop.phases() == {"web[0]": "draining"}

        with job(shop, "third", {}, image="v2", n=1, handoff_lease_timeout="5m") as (third, waiting):
            until(lambda: "Another deployment has the lease" in waiting() or third.poll() is not None)
            beat = shared_record(shop).read().lease.beat
            until(lambda: shared_record(shop).read().lease.beat > beat + 1)
    assert (first.returncode, third.returncode) == (0, 0), output() + waiting()
    assert shop.journal() == [*rolled("web-0")[1:], "settle web-0 v2"]


@pytest.mark.slow
def test_a_first_deployment_that_failed_is_not_green_until_its_machine_is_configured(shop):
    for name, made in (("first", ["create web-0 v1"]), ("second", [])):
        assert shop.other_runner(name).run(n=1, fail_at=["settle web-0 v1"]).code != 0
        assert shop.journal() == [*made, "FAILED settle web-0 v1"]
    shop.other_runner("third").run(n=1)
    assert (shop.journal(), in_clone(shop, "status").code) == (["settle web-0 v1"], 0)


@pytest.mark.slow
def test_a_run_that_has_lost_its_lease_changes_nothing_and_a_dead_holder_is_waited_for(shop):
    with job_in_its_drain(shop.build(n=1), {}, image="v2", n=1) as (first, output):
        taken = shared_record(shop).change(lambda contents: setattr(contents, "lease", Lease("b", "bob@gone", term=2)))
    assert (first.returncode != 0, "has lost its lease" in output(), shop.journal()) == (True, True, []), output()
    assert shared_record(shop).read() == taken

    assert "has the lease in" in shop.other_runner().run(image="v2", n=1).output
    assert shop.journal() == [*rolled("web-0"), "settle web-0 v2"]


@pytest.mark.slow
def test_a_run_whose_store_goes_away_changes_nothing_more(shop, moto):
    with serve_relay(int(moto.rpartition(":")[2])) as (port, broken):
        arguments = s3_arguments(moto, "goes-away", max_retries=1) | {"endpoints": {"s3": f"http://127.0.0.1:{port}"}}
        shop.configure(record={"backend_type": "s3", "backend_config": arguments})
        with job_in_its_drain(shop.build(n=1), {TERM_VARIABLE: "6"}, image="v2", n=1) as (first, output):
            broken.set()
        assert (first.returncode != 0, shop.journal()) == (True, []), output()
        assert "Cannot read the record s3://goes-away/" in output()

        broken.clear()
        assert "draining (1): web-0" in in_clone(shop, "status").stdout
        shop.other_runner().run(image="v2", n=1)
    assert shop.journal() == [*rolled("web-0"), "settle web-0 v2"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "words"), [('{"version": 1, "lea', "is damaged"), ('{"version": 2}', "newer release")]
)
def test_a_damaged_or_newer_record_stops_everything_and_is_kept(shop, text, words):
    path = shop.build(n=1).outside / "terraform.tfstate.handoff"
    path.write_text(text)
    assert words in shop.refusal(image="v2", n=1)
    for command in (["status"], ["forget", "web-0"]):
        run = in_clone(shop, *command)
        assert (run.code, words in run.stderr, run.stdout) == (1, True, "")
    assert path.read_text() == text


@pytest.mark.slow
def test_plan_and_check_mode_only_read_even_beside_a_deployment(shop):
    shop.build(n=1).run(image="v2", n=1, fail_at=["check web-0 v2"])
    shared_record(shop).change(lambda contents: setattr(contents, "lease", Lease("b", "bob@elsewhere")))
    shop.journal()
    stored = {path: path.read_bytes() for path in shop.outside.glob("terraform.tfstate*")}
    for run in (shop.run("--check", image="v2", n=1), shop.run(playbook="plan", image="v2", n=1)):
        assert any("web-0" in line for line in run.result("Make the plan")["summary"])
    assert ({path: path.read_bytes() for path in stored}, shop.journal()) == (stored, [])
