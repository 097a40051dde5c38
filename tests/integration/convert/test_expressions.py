"""Each expression goes through the converter and Ansible, and must give what `terraform console` gives."""

import base64
import json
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
variable "digits" { default = "007" }
variable "n" { default = 7 }
variable "half" { default = 0.5 }
variable "yes" { default = true }
variable "nothing" { default = null }
variable "names" { default = ["b", "a", "B", "a"] }
variable "ports" { default = [443, 80] }
variable "tags" { default = { Role = "web", env = "prod", items = "k" } }
variable "zones" {
  type    = set(string)
  default = ["z", "a", "z"]
}
variable "spelt" {
  type    = map(string)
  default = { size = 2, on = true }
}
variable "nodes" {
  type    = map(object({ ip = string, port = optional(number, 22) }))
  default = { b = { ip = "192.0.2.2" }, a = { ip = "192.0.2.1", port = 2222 } }
}
variable "mixed" {
  type    = map(any)
  default = { a = 1, b = "x" }
}
variable "filled" {
  default  = "default"
  nullable = false
}
variable "unset" {
  type    = object({ size = optional(number), on = optional(bool), l = optional(list(string)), s = optional(string) })
  default = {}
}
locals {
  absent = tostring(var.nothing)
  double = var.n * 2
  rows   = [for name, node in var.nodes : { name = name, port = node.port }]
}
"""

EXPRESSIONS = r"""
var.n + 1 - 2 * var.half
"${var.n / 7} ${var.n / 2} ${var.n % 4} ${-var.n % 4} ${var.half * 4} ${local.double} ${var.yes} ${var.digits + 1}"
var.n > 3 && !var.yes || var.word == "x"
var.yes ? var.n : "none"
var.n < 3 ? "a" : var.n < 9 ? "b" : "c"
var.nothing == null ? var.spelt : null
[var.zones, var.spelt, var.nodes, var.json, var.lines, var.digits]
[var.tags.items, var.tags["Role"], var.names.0, var.names[var.n - 6], var.nodes.a.port]
[for name in var.names : upper(name) if name != "a"]
[for i, name in var.names : "${i}=${name}"]
[for k, v in var.zones : "${k}${v}"]
[for v in var.tags : v]
{ for k, v in var.nodes : v.ip => k }
{ for name in var.names : lower(name) => name... }
flatten([for port in var.ports : [for item in var.names : "${item}:${port}\n"]])
[for x in var.names : [for x in [x, "y"] : x]]
var.yes ? [for p in var.ports : p + 1] : [for p in var.nothing : p]
[local.rows[*].port, local.rows.*.name[0], var.word[*], var.nothing[*], values(var.nodes)[*]["ip"]]
{ (var.word) = 1, "${var.n}" = 2 }
[element(var.names, var.n), length(var.names), length(var.word), index(var.names, "a"), contains(var.ports, 80)]
[lookup(var.tags, "env"), lookup(var.tags, "none", "x"), coalesce(var.empty, var.word), coalescelist([], var.ports)]
[join(",", var.names), join("\n", var.ports), join("\\", var.zones), split("-", var.word), split(",", var.empty)]
[format("%s:%05d %.2f %q %v %-4s|", var.word, var.n, var.half, var.lines, var.yes, "a"), formatlist("%s!", var.names)]
[replace(var.word, "-", "_"), replace(var.word, "/(\\w+)-(\\d+)/", "$2.$1"), regex("\\d+", var.word)]
[regexall("[[:alpha:]]", var.word), substr(var.word, 1, 2), substr(var.word, -2, -1), title(var.lines)]
[chomp(var.lines), trimspace(var.lines), indent(2, var.lines), trim(var.word, "W1"), trimprefix(var.word, "We")]
[trimsuffix(var.word, "01"), startswith(var.word, "W"), endswith(var.word, "W"), strcontains(var.word, "-")]
[concat(var.names, ["c"]), distinct(var.names), sort(var.names), reverse(var.ports), slice(var.names, 1, 3)]
[compact([var.empty, var.word]), toset(var.names), tolist(var.zones), chunklist(var.names, 3), one([var.n])]
[keys(var.tags), values(var.tags), merge(var.tags, { env = "x" }), zipmap(["a", "b"], var.ports)]
[setunion(var.zones, ["b"]), setsubtract(var.zones, ["a"]), setintersection(var.zones, var.names)]
[setproduct(var.ports, var.names), range(var.n), range(1, var.n, 3), sum(var.ports), max(var.ports...), min(3, var.n)]
[abs(-var.n), ceil(var.half), floor(var.half), pow(var.n, 2), signum(var.n), parseint(var.digits, 8)]
[tostring(var.n), tonumber(var.digits), tobool("${var.yes}"), alltrue([var.yes]), anytrue([!var.yes])]
[jsonencode(var.nodes), jsondecode(var.json), yamlencode(var.nodes), yamldecode(var.json), urlencode(var.lines)]
[base64encode(var.lines), base64decode(base64encode(var.lines)), md5(var.word), sha1(var.word), sha256(var.word)]
[cidrhost("10.0.0.0/24", var.n), cidrsubnet("10.0.0.0/16", 8, var.n), cidrnetmask("10.0.0.0/${var.n + 9}")]
[basename("a/${var.word}"), dirname("a/b/${var.word}"), path.module, path.root, terraform.workspace]
[try(var.tags.none, var.names[9], "x"), try(var.tags.env, "x"), can(var.tags.none), can(regex("^x", var.word))]
[file("${path.module}/data/a.json"), fileexists("data/none"), fileset(".", "data/**/*.{json,txt}")]
[filemd5("data/a.json"), filesha256("data/deep/b.txt"), filebase64("data/deep/b.txt"), abspath("data")]
templatefile("${path.module}/data/t.tftpl", { nodes = var.nodes, word = var.word })
[transpose({ a = var.names, b = ["a"] }), matchkeys(var.ports, ["a", var.word], [var.word]), !!var.yes]
[cidrsubnets("10.0.0.0/16", 4, var.n, 4), csvdecode("a,b\n1,${var.word}\n")]
formatdate("EEE, D MMM YYYY hh:mm:ss ZZZ 'at' Haa ZZZZZ Z", "2020-03-0${var.n}T14:05:09Z")
[for name in fileset("data", "*.tftpl") : templatefile("./data/${name}", merge(var.tags, { nodes = {} }))]
[try(var.tags["none"] == "a", "x"), try("p-${var.tags.none}", "x"), try("p-${var.nothing}", "x"), try(file("no"), "x")]
[try([for n in var.tags.none : n][0], "x"), try(length(var.tags.none), "x"), try(length(var.nothing), "x")]
[try(var.nodes.items, "x"), try(var.tags["keys"], "x"), try(var.word[0], "x"), try(var.names[-1], "x")]
[try("p-${var.tags.items}", "x"), try([for n in var.names : n][1], "x"), try(upper(var.names[var.n - 7]), "x")]
[can(var.n + var.tags.none), can([var.tags.none]), try(file("data/a.json"), "x"), var.mixed, var.filled]
[try(var.unset.size > 0, "x"), try(var.unset.size * 2, "x"), try(var.word + 1, "x"), try(var.digits + 1, "x")]
[try(var.unset.on ? "y" : "n", "x"), try(!var.word, "x"), try(var.yes ? "y" : "n", "x"), try("p${var.unset.s}", "x")]
[try([for s in var.unset.l : upper(s)], "x"), try({ for s in var.unset.l : s => 1 }, "x"), local.absent]
[{ null = 5, true = var.n }, { /* all */ for k, v in var.tags : v => k }]
yamldecode(file("data/scalars.yml"))
[var.n == "7", var.digits != 7, var.yes == "true", floor(var.n / 2), "$$ $$x"]
templatefile("data/crlf.tftpl", var.tags)
format("%s-%s", var.names[0], [var.word]...)
""".strip().splitlines()

FILES = {
    "terraform.tfvars": "filled = null\n",
    "data/a.json": '{"a": "{{ b }}"}\n',
    "data/scalars.yml": "1: &a {on: [y, n, 'y', ~, Yes, 2020-01-02, 2020-01-02T03:04:05+01:00]}\nb: {<<: *a}\n"
    "c: [1e3, 1:20, 010, 08, 0o10, 0x1f, 0b11, 1_000, 1.10, .5, =]\n",
    "data/deep/b.txt": "é\r\n\n",
    "data/t.tftpl": "%{ for k, n in nodes ~}\n${k} ${n.ip}%{ if n.port == 22 } usual%{ endif }\n%{ endfor ~}\n",
    "data/crlf.tftpl": "a\r\n${env}\r\n",
}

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
    write_tree(folder, FILES | {"main.tf": f"{VARIABLES}\nlocals {{\nall = {{\n{members}}}\n}}\n"})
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
def test_expressions_and_functions(ansible, tmp_path):
    compare(ansible, tmp_path / "project", [f"jsonencode({expression})" for expression in EXPRESSIONS])


@pytest.mark.every_core
@pytest.mark.parametrize("seed", range(2))
def test_templates_and_escapes(ansible, tmp_path, seed):
    compare(ansible, tmp_path / "project", templates(seed, 250))
