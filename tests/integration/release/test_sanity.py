"""Ansible's sanity tests, on the installed archive.

For a test that needs a tool, `ansible-test sanity` first downloads pip from Ansible's own servers. So these tests start
the checkers that ansible-test ships, with its settings, in an environment that `make test` has filled with the tools.
"""

import json
import os
import shutil
import subprocess
import sys

import pytest
import yaml

from support.environment import ROOT, TOOLS
from support.front_door import Ansible
from support.programs import CONDA, missing, require

PYTHON = TOOLS / "sanity/bin/python"
NEED_NO_TOOL = [
    *("action-plugin-docs", "compile", "empty-init", "ignores", "line-endings", "no-assert", "no-get-exception"),
    *("no-illegal-filenames", "no-smart-quotes", "replace-urlopen", "shebang", "shellcheck", "symlinks"),
    *("use-argspec-type-path", "use-compat-six"),
]
MODULE_FOLDERS = ("modules", "module_utils")
VERSION = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]


@pytest.fixture(scope="module")
def collection(installed, tmp_path_factory):
    """A copy, because the checkers write into it."""
    path = shutil.copytree(installed, tmp_path_factory.mktemp("sanity") / "copy")
    collection = path / "ansible_collections/handoff/terraform"
    (collection / "tests").mkdir()
    shutil.copy(ROOT / "tests/config.yml", collection / "tests")
    return collection


@pytest.fixture(scope="module")
def checkers():
    """The folder of ansible-test's checkers and their settings."""
    if not PYTHON.exists():
        missing("the environment for sanity tests", CONDA)
    return next(TOOLS.glob("sanity/lib/*/site-packages/ansible_test/_util"))


@pytest.fixture
def check(collection, checkers, tmp_path):
    """Runs Python in the collection's folder, and returns its output, which names every finding if it fails."""

    def run(*arguments, stdin=(), **env):
        env |= {"ANSIBLE_COLLECTIONS_PATH": collection.parents[2], "ANSIBLE_HOME": tmp_path}
        env |= {f"ANSIBLE_TEST_{name.upper()}_PATH": f"{collection}/plugins/{name}/" for name in MODULE_FOLDERS}
        process = subprocess.run(
            [PYTHON, *arguments],
            cwd=collection,
            env=os.environ | env,
            input="\n".join(stdin),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert process.returncode == 0, process.stdout
        return process.stdout.strip()

    return run


@pytest.fixture
def files(collection):
    """Returns the paths that match a glob, and fails if none does."""

    def find(pattern):
        paths = sorted(str(path.relative_to(collection)) for path in collection.glob(pattern))
        assert paths, pattern
        return paths

    return find


def test_those_that_need_no_tool(collection, tmp_path):
    require("shellcheck", "install shellcheck")
    python = "{}.{}".format(*sys.version_info)
    chosen = [f"--test={name}" for name in NEED_NO_TOOL]
    ansible = Ansible("default", tmp_path)
    # ansible-test keeps an environment in the home, which links to the Python of whichever checkout ran it first.
    ansible.env["HOME"] = str(tmp_path)
    run = ansible.run("ansible-test", "sanity", "--local", "--python", python, *chosen, cwd=collection)
    assert [name for name in NEED_NO_TOOL if f'Running sanity test "{name}"' not in run.output] == []


@pytest.mark.parametrize("kind", ["modules", "inventory", "lookup"])
def test_validate_modules(kind, check, checkers, files):
    options = ["--collection", "ansible_collections/handoff/terraform", "--collection-version", VERSION]
    options += ["--arg-spec", "--plugin-type", kind.removesuffix("s")]
    program = checkers / "controller/sanity/validate-modules/validate.py"
    assert check(program, *options, *files(f"plugins/{kind}/*.py")) == ""


@pytest.mark.parametrize("kind", ["module", "plugin"])
def test_import(kind, check, checkers, files, tmp_path):
    """Every file can be imported without boto3, python-hcl2 or any other library of ours."""
    modules = files("plugins/modules/*.py")
    paths = modules if kind == "module" else [path for path in files("plugins/**/*.py") if path not in modules]
    assert (
        check(
            checkers / "target/sanity/import/importer.py",
            stdin=paths,
            SANITY_IMPORTER_TYPE=kind,
            SANITY_TEMP_PATH=tmp_path,
            SANITY_COLLECTION_FULL_NAME="handoff.terraform",
            SANITY_EXTERNAL_PYTHON=PYTHON,
            SANITY_YAML_TO_JSON=checkers / "controller/tools/yaml_to_json.py",
        )
        == ""
    )


@pytest.mark.slow
def test_pylint(check, checkers, collection, files, tmp_path):
    folder = checkers / "controller/sanity/pylint"
    options = {
        "rcfile": folder / "config/collection.cfg",
        "load-plugins": ",".join(path.stem for path in folder.glob("plugins/*.py")),
        "collection-name": "handoff.terraform",
        "collection-path": collection,
        "collection-version": VERSION,
        "py-version": "3.11",
        # Our one departure from Ansible's settings, which want `dummy` where Python has `_` for an unused value.
        "good-names": "_",
        "score": "n",
        "persistent": "n",
    }
    arguments = [f"--{name}={value}" for name, value in options.items()]
    search_path = os.pathsep.join(map(str, [folder / "plugins", collection.parents[2], os.environ["PYTHONPATH"]]))
    assert check("-m", "pylint", *arguments, *files("plugins/**/*.py"), PYTHONPATH=search_path) == ""


def test_pep8(check, checkers, files):
    lines = (checkers / "controller/sanity/pep8/current-ignore.txt").read_text().splitlines()
    ignored = ",".join(line for line in lines if line and not line.startswith("#"))
    options = ["--max-line-length=160", f"--config={os.devnull}", f"--ignore={ignored}"]
    assert check("-m", "pycodestyle", *options, *files("plugins/**/*.py")) == ""


def test_yamllint(check, checkers, files):
    paths = files("**/*.yml") + files("plugins/*/*.py")
    report = check(checkers / "controller/sanity/yamllint/yamllinter.py", stdin=paths)
    assert json.loads(report)["messages"] == []


def test_runtime_metadata(check, checkers):
    assert check(checkers / "controller/sanity/code-smell/runtime-metadata.py", "meta/runtime.yml") == ""
