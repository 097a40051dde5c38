"""Reading single blocks of a configuration, and the limits that keep a huge or absurd file cheap."""

import json

import hcl2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._hcl.parser import parse, parse_template

BACKEND = 'terraform {\n  backend "s3" {\n    key = "real"\n  }\n}\n'
DECOY = 'terraform {\n  backend "s3" { key = "decoy" }\n}\n'
NEIGHBOURS = [
    f"/* {DECOY} */\n",
    "# terraform {\n",
    "// }\n",
    f'locals {{\n  a = <<-E\n{DECOY}}}}}"\n  E\n}}\n',
    f"module x {{\n{DECOY}}}\n",
    'locals { a = "}${ {b = "}\\"{"}["b"] }$${ # %%{" }\n',
    'locals { a = "%{ if 1 < 2 }//%{ endif }${4 / 2 /* } */}" }\n',
    'variable "terraform" {}\n',
    'terraform_x "a" {\n b {\n c { d = {} }\n }\n}\n',
    'locals {\n  a = "${upper(\n"}")}"\n}\n',
]


def backends(text, name="main.tf"):
    tops = parse(text, name, only=("terraform",)).blocks("terraform")
    return [(block.literals()["key"], block.span.where) for top in tops for block in top.blocks("backend", 1)]


@given(st.lists(st.sampled_from(NEIGHBOURS), max_size=4), st.sampled_from(NEIGHBOURS), st.sampled_from(["\n", "\r\n"]))
def test_one_block_is_found_among_others_and_nothing_else_is_parsed(before, after, newline):
    text = "".join([*before, BACKEND, after]).replace("\n", newline)
    line = "".join(before).count("\n") + 2
    assert backends(text) == [("real", f"main.tf:{line}")]
    assert [name for name, _ in parse(text, "main.tf", only=("terraform",)).members] == ["terraform"]


def test_one_member_of_json_is_read():
    document = {"locals": {"terraform": "${not valid"}, "n": 1, "terraform": {"backend": {"s3": {"key": "real"}}}}
    assert backends(json.dumps(document, indent=1), "main.tf.json") == [("real", "main.tf.json:8")]


@pytest.mark.parametrize(
    ("before", "cause"),
    [
        ("locals {\n", "never closed"),
        ('locals { a = "\n}\n', "not closed"),
        ("\u00a0", "non-breaking"),
        ("}", "closes"),
    ],
)
def test_a_mistake_that_could_hide_the_block_is_an_error(before, cause):
    with pytest.raises(HandoffError, match=cause):
        backends(before + BACKEND)
    with pytest.raises(HandoffError, match=r"Cannot parse main\.tf:1"):
        backends(before + BACKEND + "#" * (1 << 20))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[" * 200_000, "nested too deeply"),
        ("a = " + "[" * 101 + "]" * 101, "nested too deeply"),
        ("terraform " + "{" * 2_000_000, "nested too deeply"),
        ("a = " + '"${' * 50_000, "nested too deeply"),
        ("a = " + "1+" * 100_000, "1,000 operators"),
        ("a = " + "9" * 200_000, "1,000 digits"),
        ("terraform {\n" + "a = 1\n" * 200_000 + "}", "larger than 1 MiB"),
    ],
    ids=lambda text: text[:12],
)
def test_input_past_a_limit_is_refused(text, cause):
    with pytest.raises(HandoffError, match=cause):
        backends(text)


def test_nesting_up_to_the_limit_is_read():
    assert parse("a = " + "[" * 100 + "]" * 100, "main.tf").get("a")


def test_a_template_that_is_nested_too_deeply_is_refused():
    with pytest.raises(HandoffError, match="nested too deeply"):
        parse_template('${"' * 5000, "t")


def test_a_tree_from_a_later_python_hcl2_is_not_misread(monkeypatch):
    tree = hcl2.parses_to_tree("a = b.c\n")
    next(tree.find_data("get_attr")).data = "member"
    monkeypatch.setattr(hcl2, "parses_to_tree", lambda text: tree)
    with pytest.raises(HandoffError, match="installed python-hcl2"):
        parse("a = b.c\n", "main.tf")
