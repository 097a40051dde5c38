"""Each text goes through the converter, YAML and Jinja, and must give what `terraform console` gives."""

import base64
import json
import os
import random
import sys

import pytest

from support.command import handoff_terraform
from support.states import resource, write_state
from support.steps import write_tree
from support.terraform import Terraform

VARIABLES = r"""
variable "word" { default = "Web-01" }
variable "empty" { default = "" }
variable "lines" { default = "one\n  two {{ x }}\n\n" }
variable "json" { default = "{\"a\": [1, true]}" }
variable "n" { default = 7 }
variable "half" { default = 0.5 }
variable "yes" { default = true }
variable "names" { default = ["b", "a", "B", "a"] }
variable "ports" { default = [443, 80] }
"""

AWKWARD = [
    r'"${var.json}#}\t"',
    r'"[${var.n}] # a list to Python"',
    r'"\tfirst\nsecond"',
    r'"a\n' + "${var.word} " * 20 + '"',
    '"' + "${var.word}  " * 20 + '"',
]

TEXT = [
    *(
        "a",
        " ",
        "  ",
        "é",
        "'",
        "#",
        "{",
        "}",
        "[",
        "]",
        "True",
        "1",
        ": ",
        "- ",
        "$x",
        "% ",
        "$${x}",
        "%%{x}",
        "$${#x}",
    ),
    *("{{.ID}}", "{{", "}}", "{#", "#}", "{% ", "%}", "#jinja2:", "$${a:-${var.word}}"),
    *("${var.word}", "${var.n}", "${var.yes}", "${var.lines}", "${var.json}", "${var.empty}", "${~ var.half ~}"),
    *('${upper("a\\\\${var.word}\\n")}', '${var.yes ? "{{" : "\\t"}', '${join("\\n", var.names)}'),
]


def template(chance, *, heredoc, depth=0):
    special = ["\n", "\n", "\n\n", "\n  ", "\t", '"', "\\", "\\n"] if heredoc else [r"\n", r"\t", r"\"", r"\\", r"\r"]
    parts = []
    for _ in range(chance.randint(1, 5)):
        if depth < 2 and chance.random() < 0.2:
            first, second = (template(chance, heredoc=heredoc, depth=depth + 1) for _ in range(2))
            trim = chance.choice(["", "~"])
            branches = f"%{{ if var.n > {chance.choice([1, 9])} {trim}}}{first}%{{{trim} else }}{second}%{{ endif }}"
            parts.append(chance.choice([branches, f"%{{ for p in var.ports {trim}}}{first}${{p}}%{{ endfor {trim}}}"]))
        else:
            parts.append(chance.choice(chance.choice([TEXT, TEXT, special])))
    return "".join(parts)


def templates(seed, count):
    chance = random.Random(seed)
    forms = [('"{}"', False), ("<<EOT\n{}\nEOT\n", True), ("<<-EOT\n  {}\n  EOT\n", True)]
    return [form.format(template(chance, heredoc=heredoc)) for form, heredoc in chance.choices(forms, k=count)]


def compare(ansible, folder, expressions):
    """Each value travels to a command twice: in its environment, and as one of its arguments."""
    members = "".join(f"E{number} = {expression}\n" for number, expression in enumerate(expressions))
    write_tree(folder, {"main.tf": f"{VARIABLES}\nlocals {{\nall = {{\n{members}}}\n}}\n"})
    answer = Terraform(folder).run("console", stdin="base64encode(jsonencode([for v in values(local.all) : [v]]))")
    names = sorted(f"E{number}" for number in range(len(expressions)))
    values = [value for (value,) in json.loads(base64.b64decode(json.loads(answer.stdout)))]
    expected = {
        name: value if isinstance(value, str) else json.dumps(value) for name, value in zip(names, values, strict=True)
    }
    program = "import json, os, sys; json.dump([dict(os.environ), sys.argv[1:-1]], open('seen', 'w'))"
    listed = "".join(f"tostring({expression}\n),\n" for expression in expressions[:20])
    (folder / "step.tf").write_text(f"""resource "terraform_data" "it" {{
      provisioner "local-exec" {{
        interpreter = [{json.dumps(sys.executable)}, "-c", {json.dumps(program)},\n{listed}]
        command     = "last"
        environment = {{\n{members}}}
      }}
    }}""")
    converted = handoff_terraform("convert", folder)
    assert converted.code == 0, converted.output
    write_state(folder, resource("terraform_data", "it", id="1"))
    run = ansible.playbook(folder / "provision.yml", inventory=folder / "terraform.yml")
    environment, arguments = json.loads((folder / "seen").read_text())
    for number, expression in enumerate(expressions):
        assert environment.get(f"E{number}") == expected[f"E{number}"], expression
    assert arguments == [expected[f"E{number}"] for number in range(20)]
    assert "DEPRECATION" not in run.stderr


@pytest.mark.every_core
def test_templates_and_escapes(ansible, tmp_path):
    compare(ansible, tmp_path / "project", AWKWARD + templates(0, int(os.environ.get("HANDOFF_FUZZ", 100))))
