"""The JSON Schema of terraform.yml. test_documentation.py checks every example against it too."""

import json

import jsonschema
import pytest

from support.schema import SCHEMA_FILE, build_schema

SCHEMA = build_schema()


def accepts(options):
    return jsonschema.Draft7Validator(SCHEMA).is_valid({"plugin": "handoff.terraform.inventory", **options})


def test_the_shipped_schema_is_current_and_well_formed():
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    assert json.loads(SCHEMA_FILE.read_text()) == SCHEMA, "The documentation has changed: run `make schema`."


def test_descriptions_are_plain_text():
    assert SCHEMA["properties"]["plugin"]["description"] == "Always `handoff.terraform.inventory`."


@pytest.mark.parametrize(
    "options",
    [
        {"connect_via": "private_ip"},
        {"connect_via": ["{{ lookup('env', 'VIA') }}", "ipv6"]},
        {"autoscaling": "{{ lookup('env', 'CI') }}", "include_sensitive": "no"},
        {"bastion": None},
        {"bastion": "jump"},
        {"bastion": {"host": "jump", "port": 2222}},
        {"hostnames": ["tag:Name", {"name": "private_ip", "prefix": "ip"}]},
        {"hosts_from_outputs": ["web_ips", {"output": "nodes", "address": "ip"}]},
        {"sources": [{"name": "shop", "project_path": "../shop", "workspace": ["a", "b"]}]},
        {"keyed_groups": [{"key": "instance_type", "prefix": "size"}], "compose": {"a": "b"}, "strict": True},
    ],
    ids=str,
)
def test_each_way_to_write_an_option_is_accepted(options):
    assert accepts(options)


@pytest.mark.parametrize(
    "options",
    [
        {"plugin": "handoff.terraform.output"},
        {"hostname": ["tag:Name"]},
        {"connect_via": ["privat_ip"]},
        {"host_keys": "always"},
        {"autoscaling": "maybe"},
        {"include_tags": ["Role"]},
        {"bastion": {"user": "jump"}},
        {"bastion": {"host": "jump", "port": "ssh"}},
        {"filters": ["tf_tainted"]},
        {"sources": [{"project": "../shop"}]},
        {"sources": [{"binary_path": ["tofu"]}]},
        {"keyed_groups": [{"keys": "instance_type"}]},
    ],
    ids=str,
)
def test_a_mistake_is_refused(options):
    assert not accepts(options)
