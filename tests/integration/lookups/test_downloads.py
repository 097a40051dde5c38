# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How often lookups ask a backend, and that they still see what an apply has changed."""

import hashlib
import json
from itertools import groupby

import pytest

from support.states import ec2, state_of
from support.web import Reply, serve_web

HOSTS = 8
FORKS = 2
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


@pytest.mark.every_core
def test_a_state_is_downloaded_once_and_again_after_an_apply(ansible, tmp_path):
    bucket, scratch = Bucket(), tmp_path / "scratch"
    scratch.mkdir()
    with serve_web(bucket) as url:
        place = {"bucket": "b", "key": "k", "region": "us-east-1", "endpoints": {"s3": url}, "use_path_style": True}
        config = ansible.configure(backend_type="s3", backend_config=place)
        tasks = [
            {"name": "before", "debug": {"msg": FIVE}},
            {"name": "on disk", "debug": {"msg": f"{{{{ lookup('pipe', 'grep -rl canary- {scratch}; true') }}}}"}},
            {"debug": {"msg": f"{{{{ lookup('url', '{url}/apply') }}}}"}},
            {"name": "after", "debug": {"msg": FIVE}},
            {"name": "later", "debug": {"msg": FIVE}},
        ]
        for task in tasks[1:3]:
            task["run_once"] = True
        env = dict.fromkeys(("TMPDIR", "ANSIBLE_HOME"), str(scratch))
        play = {"hosts": "terraform", "gather_facts": False, "tasks": tasks}
        run = ansible.playbook([play], f"--forks={FORKS}", inventory=config, env=env)

    for task, label in {"before": "canary-old", "after": "canary-new", "later": "canary-new"}.items():
        assert [line["result"]["msg"] for line in run.results if line["task"] == task] == [[label] * 5] * HOSTS
    assert run.result("on disk")["msg"] == ""
    before, _, after = (list(methods) for _, methods in groupby(bucket.methods, "apply".__eq__))
    assert before.count("GET") == 1
    assert before.count("HEAD") <= HOSTS + 1
    # The workers that meet the change download it, and then the main process does so for all that follow.
    assert after.count("GET") <= 2 * (FORKS + 1)
