"""The reference and the manual, held to the code."""

import importlib
import os
import re
import textwrap

import jinja2
import jsonschema
import pytest
import yaml

from ansible_collections.handoff.terraform.plugins.plugin_utils._hcl.parser import parse
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.options import SOURCE_OPTIONS
from support.environment import ROOT
from support.front_door import Ansible
from support.schema import build_schema
from support.sshd import write_program
from support.states import ESTATE

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FOLDERS = {
    "module": "plugins/action",
    "lookup": "plugins/lookup",
    "filter": "plugins/filter",
    "inventory": "plugins/inventory",
    "role": "roles",
}


def names_of(kind):
    return sorted(path.stem for path in (ROOT / FOLDERS[kind]).iterdir() if not path.name.startswith("__"))


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    ansible, found = Ansible("default", tmp_path_factory.mktemp("doc")), {}
    for kind in FOLDERS.keys() - {"role"}:
        found |= ansible.run(
            "ansible-doc", "--json", "-t", kind, *(f"handoff.terraform.{n}" for n in names_of(kind))
        ).json
    return {name.rpartition(".")[2]: entry for name, entry in found.items()}


@pytest.mark.every_core
@pytest.mark.parametrize("kind", FOLDERS)
def test_ansible_doc_renders_everything(ansible, kind):
    names = [f"handoff.terraform.{name}" for name in names_of(kind)]
    run = ansible.run("ansible-doc", "-t", kind, *names)
    assert ([name for name in names if name not in run.stdout.lower()], "handoff" in run.stderr) == ([], False)


@pytest.mark.parametrize("name", names_of("module"))
def test_an_actions_arguments_are_those_of_its_documentation(reference, name):
    def facts(options):
        fields = ("type", "elements", "required", "default", "choices")
        return {option: {field: spec.get(field) or None for field in fields} for option, spec in options.items()}

    action = importlib.import_module(f"ansible_collections.handoff.terraform.plugins.action.{name}").ActionModule
    assert facts(action.ARGUMENTS) == facts(reference[name]["doc"]["options"])


def blocks(language):
    pattern = rf"(?ms)^( *)```{language}\n(.*?)^\1```"
    return [textwrap.dedent(text) for page in PAGES for _, text in re.findall(pattern, page.read_text())]


@pytest.fixture(scope="module")
def examples(reference):
    texts = [entry["examples"] for entry in reference.values()] + blocks("yaml")
    return [document for text in texts for document in yaml.safe_load_all(text) if document]


def test_examples_of_plays_and_tasks_pass_a_syntax_check(examples, reference, ansible):
    entries = [entry for example in examples if isinstance(example, list) for entry in example]
    plays = [entry for entry in entries if entry.keys() & {"hosts", "ansible.builtin.import_playbook"}]
    tasks = [entry for entry in entries if entry not in plays]
    for users_role in ("base", "drain", "health_check", "web"):
        ansible.write(f"roles/{users_role}/tasks/main.yml", [])
    ansible.playbook([*plays, {"hosts": "all", "tasks": tasks}], "--syntax-check")
    ours = [(key.rpartition(".")[2], task[key]) for task in tasks for key in task if key.startswith("handoff.")]
    assert len(ours) > 10
    assert [(name, key) for name, given in ours for key in given if key not in reference[name]["doc"]["options"]] == []


def test_templates_in_examples_are_jinja(examples):
    texts = re.findall(r"\{\{ .*? \}\}", "\n".join(map(str, leaves(examples))))
    assert len([jinja2.Environment().parse(text) for text in texts]) > 20


def leaves(value):
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return [value] if members is None else [leaf for member in members for leaf in leaves(member)]


def test_examples_of_inventories_list_the_estate(examples, reference, ansible):
    """Each example runs on the sample estate, because no test may reach the state that it names."""
    files = [example for example in examples if isinstance(example, dict) and "plugin" in example]
    assert len(files) > 5
    schema = build_schema()
    for program in ("aws", "gcloud", "session-manager-plugin"):  # A tunnel's programs must exist, but are not run.
        write_program(ansible.folder / program, "exit 1")
    ansible.env["PATH"] = f"{ansible.folder}:{os.environ['PATH']}"
    for options in files:
        jsonschema.validate(options, schema)
        assert options.keys() <= reference["inventory"]["doc"]["options"].keys()
        elsewhere = (*SOURCE_OPTIONS, "sources", "autoscaling", "since", "inventory_files")
        local = {name: value for name, value in options.items() if name not in elsewhere}
        assert ansible.inventory(ansible.configure(**local, state_file=str(ESTATE))).hosts, options


def test_the_paths_that_contributors_are_sent_to_exist():
    paths = re.findall(r"`([\w.]+/[\w./]+|\w+\.py|_\w+)`", (ROOT / "docs/contributing.md").read_text())
    files = [str(path) for top in ("plugins", "tests", ".ci") for path in (ROOT / top).rglob("*")]
    assert len(paths) > 30
    assert [path for path in paths if "NAME" not in path and not any(f.endswith(f"/{path}") for f in files)] == []


def test_examples_of_terraform_parse():
    assert all(parse(text, "example.tf").members for text in blocks("hcl") or [""])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)", page.read_text())
    for name, anchor in targets:
        path = page.parent / name if name else page
        assert path.exists(), name
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text()) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
