"""Counts the requests that examples/shop loses in each kind of deployment, for a benchmark and for tests."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager

from support.tutorial import failed_requests

PLAIN = "A plain apply, and then the playbook"
DEPLOY = "ansible-playbook site.yml"
LAUNCHED, SWITCHED = "Turn to the new machine", "Note that the new machine serves"
"""Tasks at which a run is killed. At the second, the old machine and the new one are both in the balancer."""


class Trials:
    """A shop that serves the image v1. Each trial checks what serves after it, and adds its requests to `counts`."""

    def __init__(self, shop, machines):
        self.shop, self.machines, self.counts = shop, machines, {}
        self._runners = 0
        shop.env |= {"TF_VAR_machines": str(machines), "_HANDOFF_LEASE_TERM": "10"}

    def run_all(self):
        self.shop.shell(f"./lab up && {DEPLOY}")
        self.plain_apply("v2")
        self.new_image("v3")
        self.bad_image(serving="v3")
        self.go_back("v3")
        self.kill_and_go_on("v4")
        self.kill_and_go_back("v5", "v4")
        return self.counts

    def plain_apply(self, image):
        with self._watched(PLAIN, image):
            self.shop.set_image(image)
            self.shop.shell("terraform -chdir=terraform apply -auto-approve")
            self.shop.shell(f"{DEPLOY} --tags config")

    def new_image(self, image):
        with self._watched("A new image", image):
            return self._runner(image).shell(DEPLOY)

    def bad_image(self, serving):
        with self._watched("A bad image", serving, kept_aside=1):
            return self._runner("bad").shell(f"! {DEPLOY}")

    def go_back(self, image):
        with self._watched("Going back from the bad image", image):
            return self._runner(image).shell(DEPLOY)

    def kill_and_go_on(self, image):
        with self._watched("Killed halfway, and finished on another runner", image):
            self._kill(image, SWITCHED)
            self._runner(image).shell(DEPLOY)

    def kill_and_go_back(self, image, old_image):
        with self._watched("Killed halfway, and taken back on another runner", old_image):
            self._kill(image, LAUNCHED)
            self._runner(old_image).shell(DEPLOY)

    def _runner(self, image):
        self._runners += 1
        self.shop.set_image(image)
        return self.shop.clone(f"runner-{self._runners}")

    def _kill(self, image, task):
        """Deploy, and kill the run when the middle machine has come to a task."""
        runner, left = self._runner(image), self.machines // 2 + 1
        with subprocess.Popen(
            DEPLOY.split(),
            cwd=runner.root,
            env=runner.env | {"PYTHONUNBUFFERED": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            for line in process.stdout:
                if not (left := left - (task in line)):
                    os.killpg(process.pid, signal.SIGKILL)
                    break
        assert process.returncode == -signal.SIGKILL
        assert len(self._machines()) == self.machines + 1

    def _machines(self):
        resources = json.loads((self.shop.root / "../shop-lab/terraform.tfstate").read_text())["resources"]
        return [one for resource in resources if resource["name"].startswith("web") for one in resource["instances"]]

    @contextmanager
    def _watched(self, title, image, kept_aside=0):
        # `cat` runs until its input is closed.
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(["./lab", "watch", "cat"], cwd=self.shop.root, env=self.shop.env, **pipes) as watch:
            watch.stdin.write("\n")
            watch.stdin.flush()
            watch.stdout.readline()
            yield
            (self.counts[title],) = failed_requests(watch.communicate()[0])
        assert self.shop.pages() == [f"The shop, on web-{n} from the image {image}" for n in range(self.machines)]
        assert len(self._machines()) == self.machines + kept_aside
