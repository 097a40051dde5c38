"""Properties of the parsers that we wrote. HANDOFF_FUZZ=N tries N random inputs on each, in place of the seeded few."""

import json

import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.duration import parse_duration
from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._hcl.expressions import literal
from ansible_collections.handoff.terraform.plugins.plugin_utils._hcl.parser import parse, parse_template
from ansible_collections.handoff.terraform.plugins.plugin_utils._machines.find import find_machines
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.addresses import (
    AddressPart,
    format_key,
    parse_address,
)
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.flatmap import unflatten
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.paths import parse_path, select
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.patterns import parse_pattern
from support.machines import parsed
from support.states import ec2, resource

NAMES = st.from_regex(r"[a-z][a-z0-9_-]{0,5}", fullmatch=True)
KEYS = st.none() | st.integers(0, 10**9) | st.lists(st.characters(codec="utf-8") | st.just("${")).map("".join)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)
BLOCKS = st.recursive(
    st.dictionaries(NAMES, st.text(max_size=5), min_size=1, max_size=3),
    lambda inner: st.dictionaries(NAMES, st.lists(inner | st.text(max_size=5), max_size=12), min_size=1, max_size=2),
    max_leaves=20,
)
TOKENS = [
    *"[]{}()\"'.,:=*?!-+/#%~$\\ \n\ra0é\u00a0",
    *(
        "${",
        "%{",
        "<<E\n",
        "\nE\n",
        "<<-E\n",
        "for ",
        " in ",
        "if ",
        "else",
        "endif",
        "endfor",
        "=>",
        "...",
        "/*",
        "*/",
    ),
    *("module.", "data.", "a = ", "1e999", "9" * 30, "\\u", "\\ud800", "\\U", "null", "h", "ms", "f(", "[*]", "::"),
]
SOUP = st.lists(st.sampled_from(TOKENS), max_size=14).map("".join)
PARSERS = {
    "address": parse_pattern,
    "path": lambda text: select({"a": [{"a": 0}]}, parse_path(text)),
    "duration": lambda text: parse_duration(text, "timeout"),
    "template": lambda text: parse_template(text, "t"),
    "expression": lambda text: parse(f"a = {text}", "main.tf"),
    "string": lambda text: parse(f'a = "{text}"', "main.tf"),
    "file": lambda text: parse(text, "main.tf"),
    "json": lambda text: parse(json.dumps({"locals": {text: text}}), "main.tf.json"),
    "flatmap": lambda text: unflatten(dict.fromkeys(text.split(","), "1")),
}


@pytest.mark.parametrize("parser", PARSERS)
@given(text=SOUP)
def test_any_text_gives_a_result_or_an_error_with_a_message(parser, text):
    try:
        PARSERS[parser](text)
    except HandoffError as error:
        assert str(error).endswith(".")


@given(st.lists(st.builds(AddressPart, NAMES, KEYS, st.just(False)), min_size=1, max_size=4))
def test_an_address_reads_back(steps):
    assert parse_address(".".join(step.name + format_key(step.key) for step in steps)) == steps


def flatten(value, prefix=""):
    if isinstance(value, str):
        return {prefix[:-1]: value}
    members = value if isinstance(value, dict) else {"#": str(len(value)), **dict(enumerate(value))}
    return {key: leaf for name, item in members.items() for key, leaf in flatten(item, f"{prefix}{name}.").items()}


@given(BLOCKS, st.randoms(use_true_random=True))
def test_a_flatmap_reads_back_in_any_order(attributes, chance):
    entries = list(flatten(attributes).items())
    chance.shuffle(entries)
    assert unflatten(dict(entries)) == attributes


@given(JSON, st.lists(st.integers(0, 3) | st.text(st.characters(exclude_characters='"')), max_size=4))
def test_a_path_leads_to_its_value(value, steps):
    whole = value
    for step in reversed(steps):
        whole = [None] * step + [whole] if isinstance(step, int) else {step: whole}
    path = "".join(f"[{step}]" if isinstance(step, int) else f'["{step}"]' for step in steps)
    assert select(whole, parse_path(path)) == [value]


@given(JSON)
@example([-1, {"a": -0.5}])
def test_a_literal_reads_back(value):
    text = json.dumps(value, ensure_ascii=False).replace("${", "$${").replace("%{", "%%{")
    assume(r"\b" not in text and r"\f" not in text)  # HCL lacks these two escapes.
    assert literal(parse(f"a = {text}\n", "main.tf").get("a")) == value


@given(st.sampled_from(["tags", "tags_all", "public_ip", "id", "instance", "ipv6_addresses", "ami"]), JSON)
def test_an_attribute_of_any_shape_loses_no_machine(name, value):
    machine, address = ec2("web"), resource("aws_eip", "web", instance="i-web", public_ip="192.0.2.9")
    for each in (machine, address):
        each["instances"][0]["attributes"][name] = value
    assert len(find_machines(parsed(machine, address))) == 1
