import json

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.hidden import in_clear
from support.inventory import list_inventory
from support.states import ec2, marked, resource, write_state


def declared(label, kind="ansible_host", **attributes):
    return resource(kind, label, **attributes)


def test_the_provider_of_nbering_merges_by_priority(listed):
    run = listed(
        declared("v", "ansible_host_var", inventory_hostname="db", key="a", value="high"),
        declared("h", inventory_hostname="db", groups=["x"], vars={"a": "low", "b": "low"}),
        declared("i", inventory_hostname="db", groups=["y"], vars={"b": "high"}, variable_priority="70"),
        declared("g", "ansible_group_var", inventory_group_name="x", key="c", value="group"),
    )
    assert run.hosts["db"].items() >= {"a": "high", "b": "high", "c": "group"}.items()
    assert run.groups["x"] == run.groups["y"] == ["db"]


def test_a_declared_host_is_its_machine_and_never_another(listed):
    run = listed(
        ec2("a", public_ip="192.0.2.7"),
        resource("aws_eip", "a", instance="i-a", public_ip="192.0.2.8"),
        declared("same", name="app", groups=["apps"], variables={"ansible_host": "192.0.2.7"}),
        declared("behind", name="inner", variables={"ansible_host": "192.0.2.8", "ansible_port": "2201"}),
        declared("one", name="twin", variables={"ansible_host": "192.0.2.11"}),
        declared("two", name="twin", variables={"ansible_host": "192.0.2.12"}),
    )
    assert {name: (host["ansible_host"], host.get("tf_id")) for name, host in run.hosts.items()} == {
        "app": ("192.0.2.8", "i-a"),
        "inner": ("192.0.2.8", None),
        "twin-one": ("192.0.2.11", None),
        "twin-two": ("192.0.2.12", None),
    }


def test_groups_that_hold_each_other_are_an_error(listed):
    groups = (declared(name, "ansible_group", name=name, children=[child]) for name, child in ("ab", "ba"))
    with pytest.raises(HandoffError, match="These groups hold each other"):
        listed(*groups)


def test_two_names_of_one_machine_are_two_hosts_with_their_own_variables(listed):
    names = [
        declared(name, name=name, groups=[f"{name}s"], variables={"ansible_host": "192.0.2.1", "role": name})
        for name in ("web", "db")
    ]
    run = listed(ec2("a"), *names)
    assert (run.values("tf_id"), run.values("role")) == ({"web": "i-a", "db": "i-a"}, {"web": "web", "db": "db"})
    assert (run.groups["webs"], run.groups["dbs"], run.warnings) == (["web"], ["db"], [])


def test_decode_json_turns_only_lists_and_maps(listed):
    variables = {"peers": '["a"]', "map": ' {"a": 1}', "pin": "007", "on": "true", "broken": "[a"}
    resources = (
        declared("h", name="h", groups=["g"], variables=variables),
        declared("g", "ansible_group", name="g", variables={"shared": "[1]"}),
    )
    assert listed(*resources).hosts["h"].items() >= (variables | {"shared": "[1]"}).items()
    decoded = variables | {"peers": ["a"], "map": {"a": 1}, "shared": [1]}
    assert listed(*resources, decode_json=True).hosts["h"].items() >= decoded.items()


def test_json_that_is_too_deep_is_refused(listed):
    with pytest.raises(HandoffError, match="nested too deeply"):
        listed(declared("h", name="h", variables={"deep": "[" * 100 + "]" * 100}), decode_json=True)


def test_the_inventory_data_source(listed):
    hosts = {"192.0.2.1": {"ansible_user": "ops"}, "far.example.com": None}
    tree = {"prod": {"vars": {"tier": 1}, "children": {"web": {"hosts": hosts}}}}
    run = listed(ec2("a"), resource("ansible_inventory", "all", mode="data", json=json.dumps(tree)))
    assert run.values("ansible_user") == {"a": "ops", "far.example.com": None}
    assert run.groups["web"] == ["a", "far.example.com"]
    assert (run.details["prod"].children, run.details["prod"].variables) == (["web"], {"tier": 1})
    with pytest.raises(HandoffError, match="is not an inventory"):
        listed(resource("ansible_inventory", "all", mode="data", json="["))


def test_states_that_disagree_on_a_groups_variable_draw_a_warning(tmp_path):
    for name in "ab":
        write_state(tmp_path / name, declared("g", "ansible_group", name="web", variables={"site": name}))
    assert "Several states declare site for the group web" in list_inventory(tmp_path, project_path=["a", "b"]).output


@pytest.mark.parametrize(
    "declaration",
    [
        declared("h", name="h", variables={"pin": "S3cret"}, record=marked(("variables", "pin"))),
        declared("h", name="h", variables={"pin": "S3cret", "ansible_host": "S3cret"}, record=marked(("variables",))),
        declared("h", "ansible_host_var", inventory_hostname="h", key="pin", value="S3cret", record=marked(("value",))),
        declared("h", name="h", variables={"pin": "postgres://app:S3cret@db"}),
        declared("h", name="h", variables={"pin": '[{"db_pwd": "S3cret"}]'}),
        resource(
            "ansible_inventory",
            "h",
            mode="data",
            group=[{"host": [{"pin": "S3cret"}]}],
            json=json.dumps({"g": {"hosts": {"h": {"pin": "S3cret"}}}}),
            record=marked(("group", 0, "host", 0, "pin")),
        ),
    ],
)
def test_a_secret_variable_is_hidden_unless_asked_for(listed, declaration):
    run = listed(declaration)
    assert "S3cret" not in f"{run.hosts}{run.output}"
    assert "S3cret" in in_clear(run.hosts["h"]["pin"])
    assert "S3cret" in listed(declaration, include_sensitive=True).hosts["h"]["pin"]


def test_a_host_whose_variables_are_all_marked_is_still_its_machine(listed):
    variables = {"ansible_host": "192.0.2.1", "ansible_port": "22", "ansible_ssh_common_args": "-o S3cret"}
    run = listed(
        ec2("a"), declared("h", name="h", variables=variables, record=marked(("variables",))), host_keys="per_machine"
    )
    host = run.hosts["h"]
    assert (list(run.hosts), host["ansible_host"], "S3cret" in str(host)) == (["h"], "192.0.2.1", False)
    assert (type(host["ansible_ssh_common_args"]).__name__, host["ansible_ssh_common_args"][-2:]) == (
        "OwnTemplate",
        "}}",
    )


def test_a_state_and_its_copy_keep_their_own_secrets(tmp_path):
    for name in "ab":
        write_state(tmp_path / name, declared("h", name="h", variables={"password": name}))
    passwords = list_inventory(tmp_path, project_path=["a", "b"]).values("password")
    assert {name: in_clear(value) for name, value in passwords.items()} == {"h-a": "a", "h-b": "b"}
