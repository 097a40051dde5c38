"""Runs the commands of docs/tutorial.md in a copy of examples/shop, for `make demo-rolling` and for a test."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

from support.environment import ROOT, close_environment
from support.front_door import CORES
from support.programs import free_port, require
from support.terraform import Terraform

WATCHED = ("A plain apply", "A new image", "A bad image", "Going back")
"""What each `lab watch` of the tutorial shows."""


class Shop:
    """A clone of the example, and a shell in it."""

    def __init__(self, folder, clone="shop", core="default"):
        require("haproxy", "install HAProxy")
        self.core = core
        self.root = shutil.copytree(ROOT / "examples/shop", folder / clone)
        terraform = Terraform(folder)
        self.env = {name: value for name, value in os.environ.items() if name != "ANSIBLE_CONFIG"} | terraform.env
        self.env |= {
            "PATH": os.pathsep.join([str(CORES[core]), os.environ["PATH"], str(terraform.binary.parent)]),
            "ANSIBLE_HOME": str(folder / f"{clone}-home"),
            "ANSIBLE_SSH_COMMON_ARGS": "-F /dev/null",
            "TF_CLI_ARGS": "-no-color",
        }

    def clone(self, name):
        """Another runner, which shares nothing with this one but the lab and the committed files."""
        other = Shop(self.root.parent, name, self.core)
        other.env |= {name: value for name, value in self.env.items() if name.startswith(("LAB_", "TF_VAR_"))}
        shutil.copy(self.root / "terraform/terraform.tfvars", other.root / "terraform")
        return other

    def set_image(self, image):
        (self.root / "terraform/terraform.tfvars").write_text(f'image = "{image}"\n')

    def pages(self):
        """The home pages that the balancer gives, one for each machine in it."""
        url = f"http://127.0.0.1:{self.env['LAB_PORT']}/index.html"
        return sorted({urlopen(url, timeout=20).read().decode().strip() for _ in range(12)})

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
    shop.env["LAB_PORT"] = str(free_port())
    try:
        yield shop
    finally:
        shop.shell("./lab down")


def failed_requests(output):
    """The failed and all requests of each `lab watch` in some output."""
    return [tuple(map(int, found)) for found in re.findall(r"(\d+) of (\d+) requests failed", output)]


def assert_shows(output, excerpt):
    """Check that a page's excerpt has only lines of the output, in their order. Ids and rules of stars may differ."""

    def lines(text):
        return filter(None, (re.sub(r" \*+$| \[id=.*\]$", "", line.rstrip()) for line in text.splitlines()))

    real = lines(output)
    for line in lines(excerpt):
        assert line == "..." or any(line in other for other in real), f"{line!r} is not in:\n{output}"


def follow(shop, say=lambda text: None):
    """Run each command, check each output that the page shows, and return the failed and all requests of `WATCHED`."""
    counts, output = [], ""
    for language, text in re.findall(r"```(sh|text)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL):
        if language == "text":
            assert_shows(output, text)
        else:
            say("".join(f"\n$ {line}" for line in text.splitlines()))
            say(output := shop.shell(text))
            counts += failed_requests(output)
    return dict(zip(WATCHED, counts, strict=True))


if __name__ == "__main__":
    close_environment()
    with tempfile.TemporaryDirectory() as scratch, shop_with_lab(Path(scratch)) as copy:
        requests = follow(copy, lambda text: print(text, flush=True))
    print(f"{'':28}{'failed':>8}{'requests':>10}")
    for title, (failed, sent) in requests.items():
        print(f"{title:28}{failed:8}{sent:10}")
    raise SystemExit(any(failed for failed, _ in list(requests.values())[1:]))
