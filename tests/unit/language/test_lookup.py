"""What the `expression` lookup adds to the language: its options, its inputs, its messages and its limits."""

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._configuration.variables import Given
from support.console import PROJECT, expressions_in
from support.sources import write
from support.states import ec2, write_state


@pytest.fixture
def value(tmp_path):
    return lambda text, folder=PROJECT, /, **request: expressions_in(folder, tmp_path, **request).evaluate(text)


@pytest.fixture
def refusal(value):
    def refuse(*arguments, **request):
        with pytest.raises(HandoffError) as caught:
            value(*arguments, **request)
        return str(caught.value)

    return refuse


def test_each_source_of_a_variable_wins_over_those_after_it(value, tmp_path, monkeypatch):
    names = "abcdef"
    write_state(tmp_path)

    def values(label, count):
        return "".join(f'{name} = "{label}"\r\n' for name in names[:count]).encode("utf-8-sig")

    files = {"given.tfvars": values("file", 2), "x.auto.tfvars": values("auto", 4)}
    write(tmp_path, files | {"main.tf": "".join(f'variable "{name}" {{ default = "default" }}\n' for name in names)})
    for name in names[:5]:
        monkeypatch.setenv(f"TF_VAR_{name}", "environment")
    given = Given({"a": "option"}, [tmp_path / "given.tfvars"])
    deployed = Given(dict.fromkeys(names[:3], "deployed"), [])
    result = value("[var.a, var.b, var.c, var.d, var.e, var.f]", tmp_path, given=given, deployed=lambda: deployed)
    assert result == ["option", "file", "deployed", "auto", "environment", "default"]


def test_a_heredoc_keeps_the_line_ends_of_its_file(value, tmp_path):
    write_state(tmp_path)
    text = 'variable "a" {}\r\nlocals {\r\n  b = <<-EOT\r\n    x ${1}\r\n\r\n      y\n    z\r\n  EOT\r\n}\r\n'
    write(tmp_path, {"main.tf": text.encode("utf-8-sig"), "terraform.tfvars": b"a = <<EOT\r\nv\r\nEOT\r\n"})
    assert value("[var.a, local.b]", tmp_path) == ["v\r\n", "x 1\r\n\r\n  y\nz\r\n"]


def test_the_state_alone_is_enough_for_resources(value, refusal, tmp_path):
    write_state(tmp_path, ec2("web"))
    assert value("aws_instance.web.id", tmp_path) == "i-web"
    assert value("aws_instance.web.id", tmp_path / "terraform.tfstate", place="state_file") == "i-web"
    assert "needs the project's .tf files" in refusal("local.name", tmp_path)


def test_a_template_is_read_from_todays_file_and_what_is_not_asked_for_is_not_evaluated(value, tmp_path):
    write_state(tmp_path, ec2("web"))
    text = 'templatefile("motd", { id = aws_instance.web.id })'
    write(tmp_path, {"main.tf": f"locals {{\n  motd = {text}\n  broken = var.missing\n}}\n"})
    for greeting in ("Hello", "Goodbye"):
        write(tmp_path, {"motd": f"{greeting} ${{id}}"})
        assert value("local.motd", tmp_path) == f"{greeting} i-web"


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("[self.input, count.index]", {"host_resource": "terraform_data.web[1]"}, ["10.0.0.2", 1]),
        ("[each.key, each.value.port]", {"resource": 'terraform_data.db["a"]'}, ["a", 2222]),
        ("self.input", {"resource": "terraform_data.web[0]", "host_resource": "terraform_data.web[1]"}, "10.0.0.1"),
        ("[var.name, path.module]", {"module": 'module.keyed["z"]'}, ["z-WEB-01", "node"]),
        ("0.1 + 0.2", {"text": True}, "0.3"),
        ("9007199254740992 + 1", {}, 9007199254740993),
        ("nonsensitive(local.login.password)", {}, "hunter2"),
        ("local.login", {"include_sensitive": True}, {"user": "admin", "password": "hunter2"}),
    ],
)
def test_the_options(value, text, options, expected):
    assert value(text, **options) == expected


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("self.id", {}, "self has no meaning here"),
        ("count.index", {"resource": 'terraform_data.db["a"]'}, "has no count"),
        ("1", {"resource": "terraform_data.web.0"}, "Did you mean 'terraform_data.web["),
        ("1", {"resource": "terraform_data.web[*]"}, "There is no instance terraform_data.web[*]"),
        ("1", {"resource": "terraform_data.web[9]"}, "There is no instance terraform_data.web[9]"),
        ("1", {"module": "module.counted"}, "give the key too"),
        ("1", {"given": Given({"wrod": 1}, [])}, "Did you mean 'word'"),
        ("[1]", {"text": True}, "cannot be text"),
        ('"a${var.password}"', {}, "is sensitive"),
        ('var.password == "" ? 1 : 2', {}, "is sensitive"),
        ("tonumber(var.password)", {}, "tonumber does not accept"),
        ("{}[var.password]", {}, "the expression:1:"),
        ("[\n  1,\n  upper([]),\n]", {}, "the expression:3:"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is_quoted(refusal, text, options, message):
    assert message in (found := refusal(text, **options))
    assert "hunter2" not in found


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("1" + " " * (256 << 10), "256 KiB"),
        ("[" * 101 + "]" * 101, "100 levels"),
        ("1" + " + 1" * 1001, "1,000"),
        ("setproduct(range(1000), range(1000), range(2))", "1,000,000 elements"),
        ('try(format("%20000000s", ""), "caught")', "16 MiB"),
        ("1e1001", "1000"),
    ],
    ids=["long", "deep", "operators", "elements", "text", "number"],
)
def test_what_is_past_a_limit_is_refused(refusal, text, limit):
    assert limit.replace(",", "") in refusal(text).replace(",", "")


def test_a_local_with_a_random_value_keeps_it_for_the_run(tmp_path):
    write_state(tmp_path)
    write(tmp_path, {"main.tf": "locals { id = uuid() }", "run/.keep": "", "next/.keep": ""})
    first, again, later = (
        expressions_in(tmp_path, tmp_path / run).evaluate("local.id") for run in ("run", "run", "next")
    )
    assert first == again != later


@pytest.mark.parametrize(
    "text",
    ["nope(1) || true", "false && nope(1)", "true ? 1 : nope(1)", "can([][0] || nope(1))", "try(true || local.x, 1)"],
)
def test_nothing_hides_a_missing_function(text, refusal, tmp_path):
    write_state(tmp_path)
    write(tmp_path, {"main.tf": "locals { x = nope(1) }"})
    assert "There is no function 'nope'" in refusal(text, tmp_path)


def test_try_does_not_hide_an_operand_that_only_terraform_can_evaluate(refusal):
    assert "a provider's function" in refusal("try([][0] || provider::x::y(), false)")


def test_an_output_that_does_not_suit_its_type_is_an_error(refusal, tmp_path):
    write_state(tmp_path)
    output = 'output "port" {\n  type = number\n  value = "ssh"\n}'
    write(tmp_path, {"main.tf": 'module "m" { source = "./child" }', "child/main.tf": output})
    assert "does not suit its type at child/main.tf" in refusal("try(module.m.port, 22)", tmp_path)
