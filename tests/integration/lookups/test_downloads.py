# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How often lookups ask a backend, and that they still see what an apply has changed."""

import hashlib
import json
from contextlib import contextmanager

import pytest

from support.states import ec2, state_of
from support.web import Reply, serve_web

HOSTS = 8
FIVE = ["{{ lookup('handoff.terraform.output', 'db') }}"] * 4
FIVE += ["{{ lookup('handoff.terraform.resource', tf_address, attribute='ami') }}"]


class Bucket:
    """One object in S3. Asking for `/apply` changes it."""

    def __init__(self):
        self.label, self.methods = "canary-old", []

    def __call__(self, request):
        if request.path == "/apply":
            self.label = "canary-new"
            self.methods.append("apply")
            return Reply()
        self.methods.append(request.method)
        machines = [ec2("web", number + 1, ami=self.label) for number in range(HOSTS)]
        body = json.dumps(state_of(*machines, db=self.label)).encode()
        return Reply(body=body, headers=(("ETag", f'"{hashlib.sha256(body).hexdigest()}"'),))


@contextmanager
def serve_bucket(ansible):
    """Yield the bucket, and a task that changes it. `terraform.yml` reads it."""
    with serve_web(bucket := Bucket()) as url:
        place = {"bucket": "b", "key": "k", "region": "us-east-1", "endpoints": {"s3": url}, "use_path_style": True}
        ansible.configure(backend_type="s3", backend_config=place)
        yield bucket, {"debug": {"msg": f"{{{{ lookup('url', '{url}/apply') }}}}"}}


def seen(run, task):
    return [line["result"]["msg"] for line in run.results if line["task"] == task]


@pytest.mark.every_core
def test_a_state_is_downloaded_once_and_once_more_after_an_apply(ansible, tmp_path_factory):
    # A short path, because the newest Ansible makes a socket in it.
    scratch = tmp_path_factory.mktemp("tmp")
    search = f"{{{{ lookup('pipe', 'grep -rl canary- {scratch}; true') }}}}"
    with serve_bucket(ansible) as (bucket, apply):
        tasks = [
            {"name": "before", "debug": {"msg": FIVE}},
            apply | {"run_once": True},
            {"name": "after", "debug": {"msg": FIVE}},
            {"name": "on disk", "debug": {"msg": search}, "run_once": True},
        ]
        play = {"hosts": "terraform", "gather_facts": False, "tasks": tasks}
        env = dict.fromkeys(("TMPDIR", "ANSIBLE_HOME"), str(scratch))
        run = ansible.playbook([play], inventory="terraform.yml", env=env)
    assert seen(run, "before") == [["canary-old"] * 5] * HOSTS
    assert seen(run, "after") == [["canary-new"] * 5] * HOSTS
    assert seen(run, "on disk") == [""]
    assert [method for method in bucket.methods if method != "HEAD"] == ["GET", "apply", "GET"]


def test_hosts_that_are_not_in_step_ask_for_themselves_and_still_share_the_new_state(ansible):
    with serve_bucket(ansible) as (bucket, apply):
        tasks = [
            apply | {"when": "inventory_hostname == ansible_play_hosts[0]"},
            {"name": "after", "debug": {"msg": FIVE}},
        ]
        play = {"hosts": "terraform", "gather_facts": False, "strategy": "free", "tasks": tasks}
        run = ansible.playbook([play], "--forks=1", inventory="terraform.yml")
    assert seen(run, "after") == [["canary-new"] * 5] * HOSTS
    # The inventory, the worker that meets the change, perhaps one that was about to start, and the main process.
    assert bucket.methods.count("GET") <= 4
    assert bucket.methods.count("HEAD") <= HOSTS + 2
