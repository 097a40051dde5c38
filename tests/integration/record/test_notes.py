"""What a runner with an empty home knows of earlier runs: steps on the controller, instances and host keys."""

import itertools
import json
import multiprocessing
import os
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.contents import Lease
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.lease import TERM_VARIABLE
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.machines import Census
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.notes import Notes
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.once import SharedOnce
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.options import read_source_options
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.reader import unread_sources
from support.backends import s3_arguments, s3_client
from support.command import on_core
from support.inventory import list_inventory
from support.programs import free_port
from support.records import record_of
from support.sources import Log
from support.sshd import serve_sshd
from support.states import ec2, resource, state_of, write_state
from support.web import Reply, forward, serve_web

RECORD = "terraform.tfstate.handoff"
FORK = multiprocessing.get_context("fork")
DENIED = Reply(403, b"<Error><Code>AccessDenied</Code><Message>No.</Message></Error>")


def step(once="register", command="echo {{ inventory_hostname }} {{ version }} >> log", **more):
    return {"handoff.terraform.local_exec": {"command": command, "once": once, **more}}


@pytest.fixture
def job(ansible, tmp_path):
    """Runs tasks on every host, with a new home unless one is named."""
    numbers = itertools.count()
    ansible.configure()

    def run(tasks, *arguments, home=None, version=1, **options):
        number = next(numbers)
        play = {"hosts": "all", "gather_facts": False, "vars": {"version": version}, "tasks": tasks}
        env = {"ANSIBLE_HOME": str(tmp_path / f"home-{home or number}"), TERM_VARIABLE: "1"}
        env["ANSIBLE_SSH_COMMON_ARGS"] = "-F /dev/null -o HashKnownHosts=yes"
        playbook = ansible.write(f"play-{number}.yml", [play])
        return ansible.run("ansible-playbook", "-i", "terraform.yml", playbook, *arguments, env=env, **options)

    return run


def logged(folder):
    """Return and clear what the steps wrote."""
    lines = sorted((folder / "log").read_text().splitlines()) if (folder / "log").exists() else []
    (folder / "log").unlink(missing_ok=True)
    return lines


def apply(folder, serial, *resources):
    (folder / "terraform.tfstate").write_text(json.dumps(state_of(*resources) | {"serial": serial}))


def azure(stamp):
    return resource("azurerm_linux_virtual_machine", "vm", id="/vm", virtual_machine_id=stamp, name="vm")


def test_a_step_runs_once_for_each_machine_and_trigger_whichever_runner_has_it(job, tmp_path):
    tasks = [step(triggers="secret-{{ version }}")]
    apply(tmp_path, 1, ec2("web"), azure("first"))
    job(tasks, "--check")
    assert not (tmp_path / RECORD).exists()
    job(tasks, home="laptop")
    assert logged(tmp_path) == ["vm 1", "web 1"]
    job(tasks, "--limit", "web", version=2)
    assert logged(tmp_path) == ["web 2"]
    # The laptop's own markers say that both are done, but one has since had version 2, and the other is a new machine.
    apply(tmp_path, 2, ec2("web"), azure("second"))
    job(tasks, home="laptop")
    assert logged(tmp_path) == ["vm 1", "web 1"]
    apply(tmp_path, 3, ec2("web"), ec2("db"))
    job(tasks)
    assert logged(tmp_path) == ["db 1"]
    assert len(record_of(tmp_path).read().machines) == 2
    assert [word for word in ("i-web", "secret", "register") if word in (tmp_path / RECORD).read_text()] == []


def test_a_marker_of_the_controller_is_carried_over_and_only_success_is_recorded(job, tmp_path):
    write_state(tmp_path, ec2("web"))
    job([step()], home="old")
    (tmp_path / RECORD).unlink()
    failing = step("fails", "exit 1") | {"ignore_errors": True}
    job([step(), failing, step("guarded", creates="log")], home="old")
    assert logged(tmp_path) == ["web 1"]
    job([step(), step("fails", "echo fails >> log"), step("guarded", "echo guarded >> log")])
    assert logged(tmp_path) == ["fails", "guarded"]


def test_two_runners_at_once_run_a_long_step_once(job, tmp_path):
    write_state(tmp_path, ec2("web"))
    # Both have started before the step does, which outlasts its lock's term.
    meet = step(None, "touch here-{{ version }}; until [ -e here-1 ] && [ -e here-2 ]; do sleep 0.05; done")
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda n: job([meet, step(command="sleep 2.5; echo ran >> log")], version=n), (1, 2)))
    assert logged(tmp_path) == ["ran"]
    assert sum("'register' is already running for web" in run.output for run in runs) == 1


def notes_of(base, run_folder, machine="web", **options):
    (source,) = unread_sources(read_source_options(options, base), Log())
    return Notes(source, machine, lambda: Census("a", 1, (), ()), run_folder, Log())


def test_the_lock_of_a_killed_runner_runs_out(tmp_path):
    def die():
        with SharedOnce(notes_of(tmp_path, tmp_path / "a"), "step", 1).locked(Lease("a", "ann", term=0.3), print):
            os.kill(os.getpid(), signal.SIGKILL)

    (process := FORK.Process(target=die)).start()
    process.join()
    once, holders = SharedOnce(notes_of(tmp_path, tmp_path / "b"), "step", 1), []
    with once.locked(Lease("b"), holders.append):
        assert (once.is_done, [who[:3] for who in holders]) == (False, ["ann"])
        once.finish()
    assert SharedOnce(notes_of(tmp_path, tmp_path / "c"), "step", 1).is_done


def test_workers_that_wait_for_their_turn_share_one_write(tmp_path):
    workers = [notes_of(tmp_path, tmp_path, f"web{number}") for number in range(20)]
    workers[0].get("once/step")
    assert workers[0].try_writing()
    before = len(record_of(tmp_path).read().writes)
    with ThreadPoolExecutor(20) as pool, workers[0]._turn():
        for worker in workers:
            pool.submit(worker.put, "once/step", {"done": "x"})
        deadline = time.monotonic() + 60
        while len(list(tmp_path.rglob("*.swap"))) < 20 and time.monotonic() < deadline:
            time.sleep(0.01)
    contents = record_of(tmp_path).read()
    assert (len(contents.machines), len(contents.writes) - before) == (20, 1)


def test_a_login_that_only_reads_heeds_the_record_and_keeps_the_rest_at_home(ansible, job, tmp_path, moto):
    arguments = s3_arguments(moto, "reader")
    s3_client(moto).put_object(Bucket="reader", Key=arguments["key"], Body=json.dumps(state_of(ec2("web"))))
    ansible.configure(backend_type="s3", backend_config=arguments)
    job([step()])
    with serve_web(lambda request: DENIED if request.method == "PUT" else forward(request, moto)) as url:
        place = {"backend_type": "s3", "backend_config": arguments | {"endpoints": {"s3": url}}}
        ansible.configure(**place)
        run = job([step(), step("other"), step("other")], version=2)
        assert logged(tmp_path) == ["web 1", "web 2"]
        assert run.output.count("The login needs s3:GetObject and s3:PutObject") == 1
        with pytest.raises(HandoffError, match="s3:PutObject"):
            notes_of(tmp_path, tmp_path, record=place).put("once/step", {"done": "x"})


def test_a_damaged_record_stops_a_step_and_is_read_only_by_an_inventory_that_needs_it(job, tmp_path):
    write_state(tmp_path, ec2("web"))
    (tmp_path / RECORD).write_text("{")
    assert "is damaged" in job([step()], check=False).output
    assert (logged(tmp_path), (tmp_path / RECORD).read_text()) == ([], "{")
    assert list(list_inventory(tmp_path).hosts) == ["web"]
    with pytest.raises(HandoffError, match="is damaged"):
        list_inventory(tmp_path, host_keys="per_machine")


def test_finished_instances_are_in_the_record_and_their_files_are_carried_over(ansible, job, tmp_path):
    write_state(tmp_path, resource("null_resource", "a", id="1"))
    ansible.write("main.tf", 'resource "null_resource" "a" {}')
    ansible.configure(instances=["null_resource.a"])
    due = {"when": "tf_instance.due"}
    tasks = [
        {"handoff.terraform.provisioning": {"state": "started"}, "register": "tf_instance"},
        step(None) | due,
        {"handoff.terraform.provisioning": {"state": "finished"}} | due,
    ]
    job(tasks, "-e", "handoff_provisioned_path=provisioned")
    (tmp_path / RECORD).unlink()
    job(tasks, version=2)
    shutil.rmtree(tmp_path / "provisioned")
    write_state(tmp_path, resource("null_resource", "a", 0, id="1"), resource("null_resource", "a", 1, id="2"))
    job(tasks, version=3)
    job(tasks, version=4)
    assert logged(tmp_path) == ["null_resource.a 1", "null_resource.a.1 3"]
    assert not (tmp_path / "provisioned").exists()


def test_a_new_runner_refuses_another_key_than_the_first_login_met(ansible, job, tmp_path):
    port = free_port()
    ansible.configure(host_keys="per_machine")

    def log_in(host_key, mac, task):
        with serve_sshd(tmp_path / "app", port=port, host_key=tmp_path / host_key) as app:
            facts = {"id": "node/100", "name": "app", "default_ipv4_address": app.address}
            write_state(tmp_path, resource("proxmox_vm_qemu", "app", **facts, network=[{"macaddr": mac}]))
            ansible.write("group_vars/all.yml", app.login | {"ansible_host": app.address})
            return job([task], check=False)

    wait, plain = {"handoff.terraform.wait_for_machine": {"timeout": 2}}, {"raw": "true"}
    assert log_in("first", "a", wait).code == 0
    assert log_in("first", "a", plain).code == 0
    assert "Host key verification failed" in log_in("second", "a", plain).output
    assert log_in("second", "b", wait).code == 0, "A replacement under the same id has a key of its own."
    (host,) = list_inventory(tmp_path, host_keys="per_machine").built
    assert host.learned_keys == [" ".join((tmp_path / "second.pub").read_text().split()[:2])]
    forgotten = ansible.run("python", *on_core(ansible, "forget", host.name, "-i", "terraform.yml")[1:])
    assert forgotten.stdout == f"The record no longer has the host keys of {host.name}.\n"
    assert list_inventory(tmp_path, host_keys="per_machine").built[0].learned_keys == []
