"""Which calls of ansible-playbook become included playbooks, and with what."""

import json

import pytest
import yaml

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._convert import conversion
from ansible_collections.handoff.terraform.plugins.plugin_utils._provisioning.playbook_calls import shell_words
from support.converted import listed_under, written
from support.steps import write_tree

PRELUDE = 'terraform { required_version = ">= 1" }\nvariable "private_key" {}\nvariable "x" {}\n'
INCLUDE, CALL = "handoff.terraform.include_playbook", "ansible-playbook site.yml"


def convert(folder, text, *exclude):
    write_tree(folder, {"main.tf": PRELUDE + text})
    converted = conversion.convert(folder, folder, [], exclude)
    converted.write(force=True)
    return converted


def step(command, more="", outside=""):
    provisioner = f'provisioner "local-exec" {{\ncommand = {json.dumps(command)}\n{more}\n}}'
    return f'resource "null_resource" "a" {{\n{outside}\n{provisioner}\n}}\n'


def tasks(folder):
    paths = sorted(folder.glob("tasks/provision/*"), key=lambda path: (len(path.name), path.name))
    entries = (entry for path in paths for entry in yaml.safe_load(path.read_text()))
    return [task for entry in entries for task in entry.get("block", [entry])]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (f" {CALL} \n", [("site.yml", "", None)]),
        (f"env A=1 B='x y' /usr/bin/{CALL}  -b \\\n -v # why", [("site.yml -b -v", "", {"A": "1", "B": "x y"})]),
        (f"export A=1; cd '../my plays' && {CALL}", [("site.yml", "/../my plays", {"A": "1"})]),
        (f"sleep 9 && {CALL}", ["sleep 9", ("site.yml", "", None)]),
        (f"make || make; {CALL}", ["make || make\ntrue", ("site.yml", "", None)]),
        (f"cd a; {CALL} && rm b", [("site.yml", "/a", None), "cd a\nrm b"]),
        (f"A=1 {CALL}\n{CALL} -e 'a=b;c'", [("site.yml", "", {"A": "1"}), ("site.yml -e 'a=b;c'", "", None)]),
    ],
)
def test_a_command_is_cut_into_its_calls_and_what_is_around_them(tmp_path, command, expected):
    def outline(task):
        if not (call := task.get(INCLUDE)):
            return task["handoff.terraform.local_exec"]["command"]
        return call["arguments"], call["working_dir"].removeprefix("{{ tf_instance.folder }}"), call.get("environment")

    convert(tmp_path, step(command))
    assert list(map(outline, tasks(tmp_path))) == expected


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (step(f"{CALL} | tee log"), "goes elsewhere"),
        (step(f"{CALL} || true"), "goes elsewhere"),
        (step(f"{CALL} &"), "plain list"),
        (step(f"{CALL} -e a=$(date)"), "plain list"),
        (step(f". venv/bin/activate && {CALL}"), "plain list"),
        (step(f"A=1; {CALL} -e a=$A"), "plain list"),
        (step(f"${{var.x}}; {CALL}"), "plain list"),
        (step(f"{CALL}; test $? = 2"), "plain list"),
        (step(f"if true; then\n{CALL}\nfi"), "plain list"),
        (step(f"sudo {CALL}"), "first word"),
        (step(f"echo '{CALL}'"), "first word"),
        (step(f"A=1 {CALL} -e a=$A"), "sets a variable"),
        (step(f"test -d a && cd a; {CALL}"), "depends on another"),
        (step(f"cd $HOME; {CALL}"), "works out"),
        (step(f"{CALL} --start-at-task=b"), "--start-at-task can only"),
        (step(f"ANSIBLE_LIBRARY=a {CALL}"), "ANSIBLE_LIBRARY can only"),
        (step(CALL, 'working_dir = "odd"'), "hash_behaviour in"),
        (step(CALL, 'interpreter = ["pwsh", "-c"]'), "interpreter"),
        (step(CALL, "on_failure = continue"), "on_failure"),
        (step(CALL, "environment = var.x"), "environment"),
        (step(f"echo ${{self.id}} > hosts; {CALL} -i hosts", outside="count = 2"), "overwrite"),
    ],
)
def test_what_is_not_certain_stays_a_step_and_the_summary_says_why(tmp_path, text, reason):
    write_tree(tmp_path, {"odd/ansible.cfg": "[defaults]\nhash_behaviour = merge\n"})
    converted = convert(tmp_path, text)
    (line,) = listed_under("These still call", converted.summary)
    assert (reason in line, converted.problems, INCLUDE in written(tmp_path)) == (True, [], False), line


@pytest.mark.parametrize(
    ("text", "is_hidden"),
    [
        (step(f"{CALL} --private-key './${{var.private_key}}'"), False),
        (step(CALL, "environment = { ANSIBLE_PRIVATE_KEY_FILE = var.private_key }"), False),
        (step("ssh -q -i ${var.private_key} host"), False),
        (step(f"{CALL} --private-key ${{file(var.private_key)}}"), True),
        (step(f"{CALL} -e key=${{var.private_key}}"), True),
    ],
)
def test_the_path_of_a_key_is_no_secret(tmp_path, text, is_hidden):
    convert(tmp_path, text)
    assert ("no_log" in written(tmp_path)) == is_hidden


def test_excluding_later_removes_the_resources_own_playbook(tmp_path):
    convert(tmp_path, step(f"{CALL}; make"))
    convert(tmp_path, step(f"{CALL}; make"), "null_resource.a")
    assert "null_resource" not in written(tmp_path)


ACTION = 'action "ansible_playbook_run" "b" {\nconfig {\nplaybooks = ["site.yml"]\n%s\n}\n}\n'
TRIGGER = """resource "aws_instance" "a" {
lifecycle {\naction_trigger {\nevents = [%s]\nactions = [action.ansible_playbook_run.b]\n}\n}\n}\n"""
RESOURCE = 'resource "ansible_playbook" "a" {\nname = "web"\nplaybook = "site.yml"\n%s\n}\n'


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (ACTION % "" + TRIGGER % "after_create, after_update", "only after_create"),
        (ACTION % "" + TRIGGER % "before_create", "only after_create"),
        (ACTION % 'start_at_task = "b"' + TRIGGER % "after_create", "start_at_task"),
        (RESOURCE % "ignore_playbook_failure = true", "ignore_playbook_failure"),
        (RESOURCE % 'ansible_playbook_binary = "./wrapper"', "another program"),
        (RESOURCE % "" + 'output "log" { value = ansible_playbook.a.ansible_playbook_stdout }', "output.log reads"),
    ],
)
def test_what_the_provider_does_and_an_included_playbook_cannot_is_left_for_the_user(tmp_path, text, problem):
    converted = convert(tmp_path, text)
    assert (problem in converted.problems[0], '= "true"' in converted.summary) == (True, False)


def test_an_action_waits_for_what_its_arguments_use(tmp_path):
    first = step("make").replace("null_resource", "aws_eip")
    convert(tmp_path, ACTION % "limit = aws_eip.a.id" + TRIGGER % "after_create" + first)
    plays = yaml.safe_load((tmp_path / "provision.yml").read_text())
    assert [play["name"] for play in plays[1:]] == ["Provision aws_eip.a", "Provision aws_instance.a"]


def test_a_shell_splits_the_arguments_but_runs_nothing(tmp_path):
    assert shell_words("""-e "a='$A'" '' b\\ c""", tmp_path, {"A": "x y"}) == ["-e", "a='x y'", "", "b c"]
    for text in ("a; touch b", "a\ntouch b", "$(touch b)", '"`touch b`"', "a > b", "it's"):
        with pytest.raises(HandoffError, match="more than words"):
            shell_words(text, tmp_path, {})
    assert list(tmp_path.iterdir()) == []
