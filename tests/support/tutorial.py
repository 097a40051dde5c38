"""Runs the commands of docs/tutorial.md in a copy of examples/shop, for `make demo-rolling` and for a test."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support.environment import ROOT, close_environment
from support.front_door import CORES
from support.programs import require
from support.terraform import Terraform

WATCHED = ("terraform apply", "The roll", "The roll, with a bad image", "Going back")
"""What each `lab watch` of the tutorial shows."""


class Shop:
    """A clone of the example, and a shell in it."""

    def __init__(self, folder, clone="shop", core="default"):
        require("haproxy", "install HAProxy")
        self.root = shutil.copytree(ROOT / "examples/shop", folder / clone)
        terraform = Terraform(folder)
        self.env = {name: value for name, value in os.environ.items() if name != "ANSIBLE_CONFIG"} | terraform.env
        self.env |= {
            "PATH": os.pathsep.join([str(CORES[core]), os.environ["PATH"], str(terraform.binary.parent)]),
            "ANSIBLE_HOME": str(folder / f"{clone}-home"),
            "ANSIBLE_SSH_COMMON_ARGS": "-F /dev/null",
            "TF_CLI_ARGS": "-no-color",
            # Two labs on one machine must not share addresses.
            "TF_VAR_network": str(30 + os.getpid() % 200),
        }

    def shell(self, script, **env):
        done = subprocess.run(
            ["/bin/sh", "-ec", script],
            cwd=self.root,
            env=self.env | env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        assert done.returncode == 0, done.stdout
        return done.stdout


@contextmanager
def shop_with_lab(folder, core="default"):
    shop = Shop(folder, core=core)
    try:
        yield shop
    finally:
        shop.shell("./lab down")


def follow(shop, say=lambda text: None):
    """Run each command, check each output that the page shows, and return the failed and all requests of `WATCHED`."""
    counts, output = [], ""
    for language, text in re.findall(r"```(sh|text)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL):
        if language == "text":
            assert text.strip() in output, output
        else:
            say("".join(f"\n$ {line}" for line in text.splitlines()))
            say(output := shop.shell(text))
            counts += [tuple(map(int, found)) for found in re.findall(r"(\d+) of (\d+) requests failed", output)]
    return dict(zip(WATCHED, counts, strict=True))


if __name__ == "__main__":
    close_environment()
    with tempfile.TemporaryDirectory() as scratch, shop_with_lab(Path(scratch)) as copy:
        requests = follow(copy, lambda text: print(text, flush=True))
    print(f"{'':28}{'failed':>8}{'requests':>10}")
    for title, (failed, sent) in requests.items():
        print(f"{title:28}{failed:8}{sent:10}")
    raise SystemExit(any(failed for failed, _ in list(requests.values())[1:]))
