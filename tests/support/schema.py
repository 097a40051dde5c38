"""Writes the JSON Schema of terraform.yml from the inventory plugin's documentation. `make schema` runs this."""

import json
import re
from pathlib import Path

import yaml
from ansible.plugins.doc_fragments import constructed

from ansible_collections.handoff.terraform.plugins.doc_fragments import _source
from ansible_collections.handoff.terraform.plugins.inventory import inventory

SCHEMA_FILE = Path(__file__).resolve().parents[2] / "meta/inventory.schema.json"

TEMPLATE = {"$ref": "#/definitions/template"}
NOT_GIVEN = {"type": "null"}
TYPES = {
    "raw": {},
    "str": {"type": ["string", "number"]},
    "path": {"type": "string"},
    "int": {"type": ["integer", "string"], "pattern": "^[0-9]+$"},
    # Editors read YAML 1.2, in which yes and no are text.
    "bool": {"anyOf": [{"type": "boolean"}, {"enum": ["yes", "no", "on", "off"]}]},
    "dict": {"type": "object"},
}


def options_of(documentation):
    return yaml.safe_load(documentation)["options"]


def ansibles_options():
    """Return the options of `ansible.builtin.constructed`, without Ansible's wording, which varies with its version."""
    options = options_of(constructed.ModuleDocFragment.DOCUMENTATION)
    for option in (*options.values(), *options["keyed_groups"]["suboptions"].values()):
        option["description"] = "As in P(ansible.builtin.constructed#inventory)."
        # Ansible's documentation spells this type in two ways.
        option["type"] = option["type"].replace("boolean", "bool")
    return options


def plain_text(description):
    """Return paragraphs of documentation as one text, with markup such as V(true) turned into `true`."""
    text = description if isinstance(description, str) else "\n\n".join(description)
    return re.sub(r"\b(?:[CEMOPV]|RV)\(([^)#]*)(?:#\w+)?\)", r"`\1`", text)


def map_schema(options):
    return {
        "type": "object",
        "properties": {name: option_schema(option) for name, option in options.items()},
        "required": [name for name, option in options.items() if option.get("required")],
        "additionalProperties": False,
    }


def value_forms(kind, option):
    """Return the schemas of the ways to write one value: an option's own, or an entry of its list."""
    if "choices" in option:
        return [{"enum": list(option["choices"])}]
    if "suboptions" not in option:
        return [TYPES[kind]]
    whole = map_schema(option["suboptions"])
    shorthand = re.search(r"stands for (?:its )?O\(\S*?\.(\w+)\)", str(option["description"]))
    if not shorthand:
        return [whole]
    suboption = option["suboptions"][shorthand[1]]
    return [whole, *value_forms(suboption["type"], suboption)]


def option_schema(option):
    """Beside its documented type, an option takes a template and null, and a list takes a single entry."""
    if option["type"] == "list":
        entry = value_forms(option.get("elements", "raw"), option)
        forms = [{"type": "array", "items": {"anyOf": [*entry, TEMPLATE]}}, *entry]
    else:
        forms = value_forms(option["type"], option)
    default = {"default": option["default"]} if "default" in option else {}
    return {"description": plain_text(option["description"]), **default, "anyOf": [*forms, TEMPLATE, NOT_GIVEN]}


def build_schema():
    source_options = options_of(_source.ModuleDocFragment.DOCUMENTATION)
    options = options_of(inventory.DOCUMENTATION) | source_options | ansibles_options()
    schema = map_schema(options)
    properties = schema["properties"]
    properties["plugin"]["anyOf"] = [{"const": inventory.InventoryModule.NAME}]
    # The documentation gives the keys of an entry of `sources` in words, because it cannot repeat a fragment.
    entry = map_schema({"name": {"type": "str", "description": "The name of this source."}})
    entry["properties"] |= {name: {"$ref": f"#/properties/{name}"} for name in source_options}
    properties["sources"]["anyOf"] = [{"type": "array", "items": {"anyOf": [entry, TEMPLATE]}}, TEMPLATE, NOT_GIVEN]
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$comment": "Generated from the plugin's documentation by `make schema`.",
        "title": f"An inventory file for {inventory.InventoryModule.NAME}",
        **schema,
        "definitions": {"template": {"type": "string", "pattern": r"\{[{%]"}},
    }


if __name__ == "__main__":
    SCHEMA_FILE.write_text(json.dumps(build_schema(), indent=1) + "\n")
