"""Which blocks stay in Terraform, so that the summary's advice is safe to follow."""

import json

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._convert import conversion
from support.converted import listed_under, written
from support.steps import write_tree


def block(name, more="", *, kind="null_resource", steps=("create",), command="make"):
    provisioners = (f'provisioner "local-exec" {{\nwhen = {when}\ncommand = "{command}"\n}}\n' for when in steps)
    return f'resource "{kind}" "{name}" {{\n{more}\n{"".join(provisioners)}}}\n'


def convert(folder, text, *exclude):
    write_tree(folder, {"main.tf": text})
    converted = conversion.convert(folder, folder, [], exclude)
    converted.write(force=True)
    return converted


def names(converted, title):
    return [line.split(" of ")[1].split(":")[0].split(".")[1] for line in listed_under(title, converted.summary)]


CHAIN = (
    block("machine", kind="aws_instance")
    + 'resource "aws_eip" "ip" { instance = aws_instance.machine.id }\nlocals { ip = aws_eip.ip.public_ip }\n'
    + block("needed", "triggers = { ip = local.ip }")
    + 'data "local_file" "result" { depends_on = [null_resource.needed] }\n'
    + block("later", "triggers = { a = data.local_file.result.content }")
    + block("apart")
)


def test_all_that_runs_before_a_step_which_stays_stays_too_and_is_not_in_the_playbook(tmp_path):
    converted = convert(tmp_path, CHAIN, "null_resource.needed")
    assert (sorted(names(converted, "Keep these")), converted.problems) == (["machine", "needed"], [])
    assert sorted(names(converted, "Delete these")) == ["apart", "later"]
    assert ("machine" in written(tmp_path), "needed" in written(tmp_path)) == (False, False)


def test_a_destroy_time_step_stays_if_it_must_follow_one_that_stays(tmp_path):
    text = block("a", steps=["destroy", "create"]) + block("b", "depends_on = [null_resource.a]", steps=["destroy"])
    converted = convert(tmp_path, text, "null_resource.b")
    assert (names(converted, "Keep these"), names(converted, "Delete these")) == (["b", "a"], ["a"])
    assert [path.parent.name for path in tmp_path.glob("tasks/*/*")] == ["provision"]


def test_a_block_that_stays_for_one_call_of_its_module_stays_for_all(tmp_path):
    write_tree(tmp_path, {"child/main.tf": block("inner")})
    calls = 'module "a" { source = "./child" }\nmodule "ab" {\nsource = "./child"\ndepends_on = [null_resource.b]\n}\n'
    converted = convert(tmp_path, calls + block("b"), "module.a")
    assert (converted.files, converted.problems, "the same block stays" in converted.summary) == ({}, [], True)


def test_a_downloaded_module_is_not_to_be_edited(tmp_path):
    manifest = json.dumps({"Modules": [{"Key": "far", "Dir": ".terraform/modules/far"}]})
    files = {
        "modules.json": manifest,
        "far/main.tf": 'module "part" { source = "./part" }',
        "far/part/a.tf": block("a"),
    }
    write_tree(tmp_path / ".terraform/modules", files)
    text = 'module "far" { source = "shop/far/aws" }\n' + block("mine")
    converted = convert(tmp_path, text)
    assert (converted.problems, names(converted, "Delete these")) == (["main.tf:1: module far"], ["mine"])
    assert ("Fork the" in converted.summary, "module.far" in written(tmp_path)) == (True, False)
    assert convert(tmp_path, text, "module.far").problems == []


def test_excluding_later_takes_the_steps_out_of_the_earlier_output(tmp_path):
    text = block("a", steps=["create", "destroy"])
    convert(tmp_path, text)
    with pytest.raises(HandoffError, match="would overwrite"):
        conversion.convert(tmp_path, tmp_path, [], ["null_resource.a"]).write(force=False)
    convert(tmp_path, text, "null_resource.a")
    assert "null_resource" not in written(tmp_path)


@pytest.mark.parametrize("address", ["null_resource.b", "null_resource.a[0]", "null_resource", "module.a", ""])
def test_excluding_what_has_no_provisioners_is_refused(tmp_path, address):
    with pytest.raises(HandoffError, match=r"Cannot exclude.*null_resource\.a"):
        convert(tmp_path, block("a"), address)


def test_nothing_is_to_be_deleted_while_a_step_is_unconverted(tmp_path):
    summary = convert(tmp_path, block("a") + block("b", command="${nonsense()}")).summary
    assert ("Delete nothing until" in summary, "Delete these" in summary) == (True, False)
