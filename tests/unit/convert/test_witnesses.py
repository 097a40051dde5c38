"""What a state shows of the values that Terraform's variables had. The playbook would use 1 for `ver`."""

from types import SimpleNamespace

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._provisioning.finding import Stack
from ansible_collections.handoff.terraform.plugins.plugin_utils._provisioning.witnesses import check_variables
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.model import Output, Resource, State
from support.steps import write_tree

VARIABLES = 'variable "ver" { default = 1 }\nvariable "other" { default = "West Europe" }\n'


def stored(kind, name="b", key=None, module="", **attributes):
    return Resource(module, True, kind, name, key, attributes)


def stops(folder, text, *resources, own=None, outputs=None, names=("ver",)):
    write_tree(folder, {"main.tf": VARIABLES + text, "child/main.tf": CHILD, "notes": "new"})
    own = own or stored("null_resource", "a")
    state = State(*[None] * len(State._fields))._replace(resources=[own, *resources], outputs=outputs or {})
    source = SimpleNamespace(
        folder=folder, origin="state", workspace="default", options=SimpleNamespace(binary_path="")
    )
    try:
        check_variables(Stack(None, source, state), own, names, [], folder / "run")
    except HandoffError as error:
        return str(error)
    return None


CHILD = 'variable "v" {}\nresource "terraform_data" "b" { input = [var.v] }\n'
TRIGGER = 'resource "null_resource" "b" {\ntriggers = { a = %s, b = timestamp() }\n}\n'


@pytest.mark.parametrize("applied", [1, 2])
@pytest.mark.parametrize(
    ("text", "make"),
    [
        (TRIGGER % "var.ver", lambda n: [stored("null_resource", triggers={"a": str(n), "b": "then"})]),
        (
            'locals { a = "v${var.ver}" }\n' + TRIGGER % "upper(local.a)",
            lambda n: [stored("null_resource", triggers={"a": f"V{n}"})],
        ),
        (
            'resource "aws_instance" "b" { tags = merge({}, { V = var.ver }) }',
            lambda n: [stored("aws_instance", tags={"V": str(n), "Added": "x"})],
        ),
        (
            'resource "aws_instance" "b" {\ndisk {\nsize = var.ver\n}\n}',
            lambda n: [stored("aws_instance", disk=[{"size": n, "type": "gp3"}])],
        ),
        ('resource "a_b" "b" { count = var.ver }', lambda n: [stored("a_b", key=key) for key in range(n)]),
        ('resource "a_b" "b" { for_each = toset(["v${var.ver}"]) }', lambda n: [stored("a_b", key=f"v{n}")]),
        (
            'module "m" {\nsource = "./child"\nv = var.ver\n}',
            lambda n: [stored("terraform_data", module="module.m", input=[n])],
        ),
    ],
)
def test_another_value_in_the_state_stops_the_steps(tmp_path, text, make, applied):
    message = stops(tmp_path, text, *make(applied))
    assert (message and "var.ver had another value" in message and "-e var_ver=" in message) == (applied == 2 or None)


def test_an_output_is_a_witness_and_its_value_is_not_shown(tmp_path):
    message = stops(tmp_path, 'output "v" { value = var.ver }', outputs={"v": Output("marked", True)})
    assert ("the output v (main.tf:3)" in message, "marked" in message) == (True, False)


@pytest.mark.parametrize(
    ("text", "resource"),
    [
        (TRIGGER % "var.other", stored("null_resource", triggers={"a": "unused by the steps"})),
        (TRIGGER % '"${var.ver}${file("notes")}"', stored("null_resource", triggers={"a": "1old"})),
        (TRIGGER % '"${var.ver}${uuid()}"', stored("null_resource", triggers={"a": "1x"})),
        (TRIGGER % '"${path.cwd}/${var.ver}"', stored("null_resource", triggers={"a": "/elsewhere/1"})),
        ('resource "a_b" "b" {\nv = var.ver\nlifecycle { ignore_changes = [v] }\n}', stored("a_b", v=2)),
        ('resource "a_b" "b" { user_data = "a ${var.ver}" }', stored("a_b", user_data="0a" * 20)),
        ('resource "a_b" "b" { engine = var.ver }', stored("a_b", engine="1.4")),
        ('resource "a_b" "b" { image = "os-${var.ver}" }', stored("a_b", image="images/os-1")),
        ('resource "a_b" "b" { image = "os-${var.ver}" }', stored("a_b", image="4711")),
        ('resource "a_b" "b" { place = "${var.other} ${var.ver}" }', stored("a_b", place="westeurope1")),
    ],
)
def test_a_difference_with_another_cause_stops_nothing(tmp_path, text, resource):
    assert stops(tmp_path, text, resource) is None


def test_the_instance_itself_is_believed_before_a_resource_that_was_not_targeted(tmp_path):
    text = TRIGGER % "var.ver" + 'resource "terraform_data" "a" { input = var.ver }'
    older = stored("null_resource", triggers={"a": "0"})
    assert stops(tmp_path, text, older, own=stored("terraform_data", "a", input=1)) is None
