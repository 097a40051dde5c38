"""The release's files, built as a user would build them: from a fresh git repository of what is checked in."""

import shutil
import subprocess

import pytest

from support.dist import build
from support.environment import ROOT
from support.front_door import Ansible
from support.programs import require


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    folder, git = tmp_path_factory.mktemp("clone"), require("git")
    listed = subprocess.check_output([git, "ls-files", "-z", "--cached", "--others", "--exclude-standard"], cwd=ROOT)
    for name in filter(None, listed.decode().split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "All"]):
        subprocess.run([git, *command], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="session")
def dist(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    build(clone, folder)
    return folder


@pytest.fixture(scope="session")
def archive(dist):
    return next(dist.glob("handoff-terraform-*.tar.gz"))


@pytest.fixture(scope="session")
def wheel(dist):
    """The wheel is built from the source distribution, so a file missing from either shows."""
    return next(dist.glob("*.whl"))


@pytest.fixture(scope="session")
def installed(archive, tmp_path_factory):
    """A collections path that holds the archive's content."""
    folder = tmp_path_factory.mktemp("installed")
    Ansible("default", folder).run("ansible-galaxy", "collection", "install", "--force", archive, "-p", folder)
    return folder
