"""What a deployment leaves out or does early to save time. None of it may change a result."""

import re
import signal

import pytest

from support.fleet import CREATES_FIRST, launching, machine, site
from support.sshd import write_program

WEB = machine("web", "count = var.n", more=CREATES_FIRST)
# Notes each task that gets a worker. With EVERY_WORKER it poses as a version in which all of them do.
COUNTER = """
import os
from ansible.plugins.callback import CallbackBase
from ansible_collections.handoff.terraform.plugins.plugin_utils._ansible.compat import task_queue

if os.environ.get("EVERY_WORKER"):
    task_queue._NEWEST_TRIED = (0, 0)

class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, "notification", "counter"

    def v2_playbook_on_start(self, playbook):
        self.main = os.getpid()
        os.register_at_fork(before=self.note)

    def v2_runner_on_start(self, host, task):
        self.task = task.get_name()

    def note(self):
        if os.getpid() == self.main and self.task:
            with open("workers", "a") as file:
                print(self.task, file=file)
        self.task = None
"""
# Notes each command. It can hold up the plan of a retirement, and fail one apply.
WRAPPER = """case "$*" in plan*_handoff_old*) word=plan-old ;; state*) word="state $2" ;; *) word=$1 ;; esac
$NOTE "$word" || exit
if [ "$1" = apply ] && rm "$NOTE.expired" 2>/dev/null; then echo "The token has expired." >&2; exit 1; fi
exec "{}" "$@"
"""
AWAIT_PLAN = {"raw": 'for i in $(seq 600); do grep -q plan-old "${NOTE%/*}/journal" && exit; sleep 0.1; done; false'}


def outcome(run):
    """Return what a user or a later task can tell of the tasks of a run."""
    keys = ("changed", "replaced", "created", "readdressed", "is_machine", "has_facts", "skip_reason")
    tasks = [
        (line["host"], line["task"], line["status"], [line["result"].get(key) for key in keys]) for line in run.results
    ]
    return sorted(tasks, key=lambda task: task[0]), run.stdout.partition("PLAY RECAP")[2]


@pytest.mark.every_core
def test_a_batch_needs_few_workers_and_ends_as_it_would_with_all(fleet):
    told = {"name": "told", "assert": {"that": "handoff_batch.replaced == ['web-0', 'web-1']"}}
    roles = ["handoff.terraform.replace", {"role": "handoff.terraform.switch", "when": False}]
    fleet.lay_out(WEB, site({"roles": roles, "tasks": [told]})).build(n=2)
    fleet.ansible.write("callback_plugins/counter.py", COUNTER)

    def roll(image):
        run = fleet.run(image=image, n=2)
        workers = (fleet.root / "workers").read_text().splitlines()
        (fleet.root / "workers").unlink()
        return outcome(run), [name for name in workers if re.search("terraform.replace :|Replace the machines", name)]

    short, few = roll("v2")
    fleet.ansible.env["EVERY_WORKER"] = "1"
    usual, many = roll("v3")
    assert short == usual
    assert (few, len(many)) == (["handoff.terraform.replace : Replace the batch"], 12)


def test_a_wrong_setting_of_a_role_still_fails_before_the_machine_is_replaced(fleet):
    fleet.lay_out(WEB, site({"roles": ["handoff.terraform.replace"]})).build(n=1)
    assert "handoff_cloud_init" in fleet.refusal(image="v2", n=1, handoff_cloud_init="perhaps")


def test_a_setting_that_only_a_worker_can_render_is_not_taken_for_empty(fleet):
    globbed = {"handoff_destroy_tasks": "{{ query('fileglob', 'drai*.yml') }}"}
    fleet.lay_out(WEB, site(launching(vars=globbed))).build(n=1).run(image="v2", n=1)
    assert "drain web-0 v1" in fleet.journal()


def watched(fleet, *tasks):
    """Return a fleet that launches one machine, and whose journal has Terraform's commands."""
    wrapper = write_program(fleet.outside / "wrapper", WRAPPER.format(fleet.terraform.binary))
    play = launching(roles=["handoff.terraform.launch"], tasks=list(tasks))
    return fleet.lay_out(WEB, site(play), binary_path=str(wrapper)).build(n=1)


def commands_after_launch(fleet):
    journal = fleet.journal()
    return journal[journal.index("create web-0 v2") + 1 :]


def test_a_launch_shows_one_plan_and_plans_the_retirement_during_the_tasks(fleet):
    watched(fleet, AWAIT_PLAN, {"raw": "$NOTE checked"}).run(image="v2", n=1)
    assert fleet.journal() == [
        *("plan", "show"),
        *("state pull", "state mv", "plan", "apply", "create web-0 v2"),
        *("plan-old", "checked", "apply"),
        *("plan", "settle web-0 v2"),
    ]
    assert fleet.is_settled(image="v2", n=1)


def test_an_early_plan_that_cannot_be_applied_is_made_again(fleet):
    run = watched(fleet, {"raw": 'touch "$NOTE.expired"'}).run(image="v2", n=1)
    assert "The token has expired." in run.output
    assert commands_after_launch(fleet)[:4] == ["plan-old", "apply", "plan-old", "apply"]
    assert fleet.is_settled(image="v2", n=1)


def test_an_early_plan_is_dropped_when_a_task_writes_the_state(fleet):
    terraform = f"cd {fleet.terraform.folder} && {fleet.terraform.binary}"
    write = {"raw": f"{terraform} taint 'terraform_data.web[0]' && {terraform} untaint 'terraform_data.web[0]'"}
    watched(fleet, AWAIT_PLAN, write).run(image="v2", n=1)
    assert commands_after_launch(fleet)[:3] == ["plan-old", "plan-old", "apply"]
    assert fleet.is_settled(image="v2", n=1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill"])
def test_a_run_that_ends_during_the_early_plan_frees_its_lease_and_keeps_the_old_machine(fleet, number):
    output = watched(fleet).interrupt("plan-old", number, image="v2", n=1)
    assert ("Traceback" in output, sorted(fleet.objects())) == (False, ["web[0]", "web_handoff_old[0]"])
    fleet.run(image="v2", n=1, handoff_lease_timeout="20s")
    assert fleet.is_settled(image="v2", n=1)
