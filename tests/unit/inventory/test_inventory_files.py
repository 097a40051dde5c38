"""The option `inventory_files`."""

import base64
import json

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.hidden import in_clear
from support.states import ec2, marked, resource, state_of

INI = (
    "# Generated\n[web]\none ansible_host=192.0.2.1 weight=2\n192.0.2.2\n"
    "[far]\nfar[1:2].example.com:2222\n[prod:children]\nweb\n[prod:vars]\ntier=a\n"
)
TREE = {
    "prod": {
        "vars": {"tier": "a"},
        "children": {"web": {"hosts": {"one": {"ansible_host": "192.0.2.1", "weight": 2}, "192.0.2.2": None}}},
    },
    "far": {"hosts": {"far[1:2].example.com:2222": None}},
}
MACHINES = (ec2("a"), ec2("b", private_ip="192.0.2.2"))


def file(content, **more):
    return resource("local_file", "it", content=content, **more)


@pytest.mark.parametrize(
    ("entry", "holders", "outputs"),
    [
        ("local_file.it", [file(INI)], {}),
        ("local_file.it", [file("\ufeff" + INI.replace("\n", "\r\n"))], {}),
        ("local_file.it", [file(None, content_base64=base64.b64encode(INI.encode()).decode())], {}),
        ("local_file.it", [file(json.dumps(TREE))], {}),
        ("module.m.local_file.it", [resource("local_file", "it", 0, module="module.m", content=INI)], {}),
        ("data.template_file.it", [resource("template_file", "it", mode="data", rendered=INI)], {}),
        ("output.it", [], {"it": INI}),
        ("it", [], {"it": TREE}),
    ],
)
def test_hosts_groups_and_variables(listed, entry, holders, outputs):
    run = listed(*MACHINES, *holders, state_outputs=outputs, inventory_files=entry)
    assert run.values("tf_id") == {"one": "i-a", "b": "i-b", "far1.example.com": None, "far2.example.com": None}
    assert (run.hosts["one"]["weight"], run.hosts["far2.example.com"]["ansible_port"]) == (2, 2222)
    assert (run.groups["web"], run.details["prod"].children, run.details["prod"].variables) == (
        ["one", "b"],
        ["web"],
        {"tier": "a"},
    )
    # Writing the file again ends none of its hosts.
    assert ([host.resource_addresses for host in run.built[2:]], run.warnings) == ([(), ()], [])


@pytest.mark.parametrize(
    "holder",
    [
        file("h pin=S3cret", record=marked(("content",))),
        file(None, sensitive_content="h pin=S3cret"),
        resource("local_sensitive_file", "it", content="h pin=S3cret"),
        file("h pin=postgres://app:S3cret@db"),
    ],
)
def test_secrets_are_hidden(listed, holder):
    run = listed(holder, inventory_files=f"{holder['type']}.it")
    assert ("S3cret" in f"{run.hosts}{run.output}", "S3cret" in in_clear(run.hosts["h"]["pin"])) == (False, True)


BOMB = "all:\n vars:\n  a0: &a0 [x]\n" + "".join(f"  a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("[web]\nh S3cret", "no valid INI inventory"),
        ("all:\n  hosts: [S3cret]", "no valid YAML inventory"),
        ("all:\n  vars: {S3cret", "not valid YAML at line"),
        ("all: " + "[a, " * 50_000 + "]" * 50_000, "nested too deeply"),
        ("all:\n vars:\n  a: !vault S3cret", "!vault"),
        ("h[0:999][0:999]", "more than 100,000 hosts"),
        (BOMB, "more than 2,000,000 values"),
        (None, "holds no text"),
    ],
    ids=range(8),
)
def test_a_bad_text_is_refused_and_not_quoted(listed, content, reason):
    with pytest.raises(HandoffError, match=f"inventory_files names local_file.it, which .*{reason}") as error:
        listed(file(content), inventory_files="local_file.it")
    assert "S3cret" not in str(error.value)


def test_an_address_that_no_state_has(listed):
    with pytest.raises(HandoffError, match=r"names 'local_file.its', which is not in .*local_file.it\b"):
        listed(*MACHINES, file(INI), inventory_files="local_file.its")


def test_the_option_is_pointed_out(listed):
    hint = 'set `inventory_files: ["local_file.it"]`'
    assert hint in listed(file(INI)).warnings[0]
    assert (hint in listed(*MACHINES, file(INI)).output, listed(*MACHINES, file(INI)).warnings) == (True, [])
    assert "inventory_files" not in listed(*MACHINES, file("[mysqld]\nbind=192.0.2.1\n192.0.2.1 web\n")).output


@pytest.mark.parametrize(
    ("text", "filename"),
    [
        ("[web]\n# Generated\n192.0.2.1\n", "out"),
        ("web:\n  hosts:\n    one.example.com:\n", "out"),
        ("[web]\none.example.com\n", "../ansible/inventory/hosts"),
        ("192.0.2.1\n", "hosts.ini"),
    ],
)
def test_plain_inventories_are_pointed_out_too(listed, text, filename):
    assert "inventory_files" in listed(*MACHINES, file(text, filename=filename)).output


def test_an_output_that_is_read_does_not_show_its_secrets_in_tf_outputs(listed):
    outputs = {"it": "one ansible_password=S3cret", "other": "x"}
    run = listed(state_outputs=outputs, inventory_files="output.it")
    assert run.details["terraform"].variables["tf_outputs"] == {"other": "x"}


def test_halfway_through_a_deployment_the_file_still_has_the_old_addresses(listed):
    names = {
        host.resource.address: host.name
        for host in listed(*MACHINES, file(INI), inventory_files="local_file.it").built[:2]
    }
    replaced = (ec2("a", private_ip="192.0.2.2"), ec2("b", private_ip="192.0.2.4"))
    run = listed(
        *replaced,
        file(INI),
        inventory_files="local_file.it",
        kept_name=lambda source, workspace, address, part: None if part else names.get(address),
    )
    assert {name: run.hosts[name]["ansible_host"] for name in run.groups["web"]} == {
        "one": "192.0.2.2",
        "b": "192.0.2.4",
    }


def test_since(listed, tmp_path):
    before = INI.replace("[1:2]", "1").replace("192.0.2.2", "192.0.2.2 weight=1")
    (tmp_path / "before").write_text(json.dumps(state_of(ec2("a", id="i-old"), MACHINES[1], file(before))))
    run = listed(*MACHINES, file(INI), inventory_files="local_file.it", since="before")
    assert (run.groups["tf_created"], run.groups["tf_updated"]) == (["one", "far2.example.com"], ["b"])
