"""Builds the files to publish from the last commit, for `make dist`."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from support.environment import ROOT


def build(checkout, output):
    """Write the archive, the source distribution and the wheel to the folder `output`."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder)
        subprocess.run(["git", "clone", "--quiet", checkout, source], check=True)
        readme = source / "README.md"
        readme.write_text(with_full_links(readme.read_text(), yaml.safe_load((source / "galaxy.yml").read_text())))
        for command in (
            ["ansible-galaxy", "collection", "build", "--force", "--output-path", output],
            ["uv", "build", "--no-build-isolation", "--offline", "--out-dir", output],
        ):
            subprocess.run(command, cwd=source, stdin=subprocess.DEVNULL, check=True)


def with_full_links(readme, galaxy):
    """A registry shows the README without the other files, so its links must lead to the repository, at this tag."""
    files = f"{galaxy['repository'].removesuffix('/').removesuffix('.git')}/blob/{galaxy['version']}"
    return re.sub(r"\]\((?!https?:|#)", f"]({files}/", readme)


if __name__ == "__main__":
    build(ROOT, ROOT / "dist")
    if urlsplit(yaml.safe_load((ROOT / "galaxy.yml").read_text())["repository"]).hostname == "example.com":
        print(
            "Do not publish these: `repository` in galaxy.yml is a placeholder, and so are the links.", file=sys.stderr
        )
