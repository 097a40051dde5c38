"""Where Terraform and OpenTofu read one project differently, each is the reference for itself."""

import pytest

from support.console import Console, expressions_in, our_answer
from support.sources import labels, state, write
from support.terraform import Terraform

SWITCHED = {
    "main.tf": """
variable "on" { default = "false" }
module "off" {
  source = "./child"
  lifecycle { enabled = var.on }
}
module "on" {
  source = "./child"
  lifecycle { enabled = !var.on }
}
resource "terraform_data" "off" {
  lifecycle { enabled = false }
}
data "terraform_remote_state" "off" {
  backend = "local"
  lifecycle { enabled = false }
}
locals { off = [terraform_data.off, terraform_data.json, data.terraform_remote_state.off] }
output "off" { value = local.off }
""",
    "override.tf": 'resource "terraform_data" "off" {\n  lifecycle { create_before_destroy = true }\n}\n',
    "json.tf.json": '{"resource": {"terraform_data": {"json": {"lifecycle": {"enabled": "${var.on}"}}}}}',
    "child/main.tf": 'output "port" { value = 2222 }\n',
}
TYPED = {
    "main.tf": 'module "m" { source = "./child" }\n',
    "child/main.tf": """
output "names" {
  type  = set(string)
  value = ["b", "a", "b", 1]
}
output "servers" {
  type  = map(object({ host = string, port = optional(number, 22) }))
  value = { a = { host = "a", other = 1 }, b = { host = "b", port = "2222" } }
}
output "nothing" {
  type  = list(string)
  value = null
}
""",
    "child/more.tf.json": '{"output": {"json": {"type": "list(number)", "value": ["1"]}}}',
}
TWO_SPELLINGS = {
    "main.tf": 'locals { a = "tf" }\nmodule "m" { source = "./child" }\n',
    "main.tofu": 'locals { a = "tofu" }\nmodule "m" { source = "./child" }\n',
    "child/main.tf.json": '{"output": {"b": {"value": "tf"}}}',
    "child/main.tofu.json": '{"output": {"b": {"value": "tofu"}}}',
}
MAPPED = [
    'cidrcontains("::ffff:192.168.0.0/112", "192.168.3.4")',
    'cidrcontains("::ffff:192.168.0.0/112", "192.169.3.0/24")',
    'cidrcontains("192.168.0.0/16", "::ffff:192.168.3.0/120")',
    'cidrcontains("::/0", "::ffff:192.168.3.4")',
    'cidrcontains("10.0.0.0/8", "010.0.0.1")',
]


@pytest.mark.parametrize(
    ("program", "files", "texts"),
    [
        (
            "tofu",
            SWITCHED,
            [
                "module.off != null ? module.off.port : 22",
                "module.on != null ? module.on.port : 22",
                "try(module.off.port, 22)",
                *MAPPED,
            ],
        ),
        ("terraform", TYPED, ["module.m.names", "module.m.servers", "module.m.nothing", "module.m.json"]),
        ("terraform", TWO_SPELLINGS, ["local.a", "module.m.b"]),
        ("tofu", TWO_SPELLINGS, ["local.a", "module.m.b"]),
    ],
    ids=["enabled", "typed outputs", "terraform's files", "tofu's files"],
)
def test_the_answers_are_the_programs(program, files, texts, tmp_path):
    write(tmp_path / "written", files)
    console = Console(tmp_path / "written", tmp_path / "project", program)
    console.terraform.apply()
    expressions = expressions_in(tmp_path / "project", tmp_path, binary_path=str(console.terraform.binary))
    answers = {text: our_answer(expressions, text) for text in texts}
    assert answers == console.answers(texts)
    assert list(answers.values()).count("error") <= 1


def test_a_resource_that_is_not_enabled_is_null(tmp_path):
    """The console calls it unknown, so an output is the reference."""
    write(tmp_path, SWITCHED)
    tofu = Terraform(tmp_path, "tofu")
    tofu.init()
    tofu.apply()
    assert expressions_in(tmp_path, tmp_path).evaluate("local.off") == tofu.outputs()["off"] == [None, None, None]


@pytest.mark.parametrize("program", ["terraform", "tofu"])
def test_the_backend_is_that_of_the_program(program, tmp_path):
    block = 'terraform {\n  backend "local" { path = "%s.tfstate" }\n}\n'
    write(tmp_path, {"main.tf": block % "terraform", "main.tofu": block % "tofu"})
    write(tmp_path, {f"{name}.tfstate": state(name) for name in ("terraform", "tofu")})
    assert labels(tmp_path, binary_path=program) == [program]
