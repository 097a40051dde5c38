"""The options that choose names, addresses, groups and variables."""

import pytest

from support.states import ec2, marked, resource, write_state

WEB = ["web-0", "web-1", "web-2"]


@pytest.mark.every_core
def test_a_host_named_like_a_group_keeps_its_variables(listed):
    machines = (
        ec2("a", tags={"Name": "web", "Role": "web, cache"}),
        ec2("b", tags={"Role": "web"}, private_ip="192.0.2.2"),
    )
    run = listed(*machines, groups_from_tags="Role", compose={"own": "private_ip"}, groups={"some": "tf_tags.Name"})
    assert (run.groups["web"], run.groups["cache"], run.groups["some"]) == (["web", "b"], ["web"], ["web"])
    assert [(host["ansible_host"], host["own"]) for host in run.hosts.values()] == [
        ("192.0.2.2", "192.0.2.2"),
        ("192.0.2.1", "192.0.2.1"),
    ]


def test_tag_filters_keep_names_and_say_why(estate):
    run = estate(include_tags={"Role": ["w*", "db"], "Environment": "prod"}, exclude_tags={"Name": "db-*-1"})
    assert sorted(run.hosts) == ["db-orders-0", "db-users-0", *WEB]
    told = estate("-vvv", filters=[{"include": "tf_index == 1"}]).output
    assert "aws_instance.web[0] of estate/default is left out: it matches no include" in told
    assert "name: web-1, from its Name tag; lengthened" in told
    assert "address: 203.0.113.9, from public_ip" in told


@pytest.mark.every_core
def test_filters_and_constructed_options(estate):
    run = estate(
        filters=[{"include": "tags.Role == 'bastion'"}, {"exclude": "public_ip"}, {"exclude": "'db' in tf_module"}],
        compose={"ansible_port": 2222, "eip": "public_ip", "disk": "ebs_block_device[0].volume_size | string"},
        groups={
            "small": "instance_type == 't3.small'",
            "shop": "'terraform' in group_names and tf_outputs.cluster_name",
        },
        keyed_groups=[{"key": "tags.Role", "prefix": "role", "parent_group": "in_{{ tf_workspace }}"}],
    )
    assert (sorted(run.hosts), run.stderr) == (["bastion", "jenkins", "k8s-master", "k8s-worker.eu-1"], "")
    assert (run.hosts["bastion"]["eip"], run.hosts["bastion"]["ansible_port"]) == ("198.51.100.86", 2222)
    assert (run.groups["small"], run.hosts["jenkins"]["disk"]) == (["jenkins"], "300")
    assert run.groups["shop"] == run.groups["terraform"]
    assert run.json["in_default"]["children"] == ["role_bastion", "role_k8s"]


def test_a_machine_without_an_address_is_never_looked_up_by_name(listed):
    run = listed(ec2("off", private_ip=""), ec2("private"), compose={"ansible_host": "public_ip | default('')"})
    assert {host["ansible_host"] for host in run.hosts.values()} == {"no-address.invalid."}
    assert "cannot be reached: off, private" in run.output


@pytest.mark.every_core
def test_text_from_state_stays_text(ansible, listed):
    texts = ["{{ 7 * 7 }}", "#jinja2:variable_start_string:'<',variable_end_string:'>'\n<7 * 7>"]
    machines = [
        ec2("m", key, tags={"Name": text, "Note": text}, private_ip=f"192.0.2.{key}") for key, text in enumerate(texts)
    ]
    compose = {"copied": "tags.Note", "built": "tags.Note ~ ''"}
    run = listed(*machines, state_outputs={"notes": texts}, attributes="all", compose=compose)
    assert run.stderr == ""
    values = "[tf_tags.Note, copied, built, tf_attributes.tags.Note, tf_outputs.notes[tf_index]]"
    show = {"name": "show", "debug": {"msg": f"{{{{ {values} }}}}"}}
    play = ansible.playbook([{"hosts": "all", "gather_facts": False, "tasks": [show]}], inventory="terraform.yml")
    assert sorted(line["result"]["msg"] for line in play.results) == [[text] * 5 for text in sorted(texts)]
    assert not any(sign in name for name in run.hosts for sign in "{}:, \n")


def test_secrets_come_only_when_named(listed):
    tags = {"Name": "canary-name", "Token": "canary-tag", "Role": "web"}
    marks = marked(("tags", "Name"), ("tags", "Token"))
    machine = ec2("a", tags=tags, tags_all=tags, user_data="canary-data", password_data="canary", record=marks)
    joined = resource(
        "aws_ec2_tag", "t", resource_id="i-a", key="Joined", value="canary-joined", record=marked(("value",))
    )
    options = {"hostnames": ["tag:Token", "tags.Name"], "keyed_groups": [{"key": "tags_all"}, {"key": "tags"}]}

    hidden = listed(machine, joined, attributes="all", flags=["-vvvv"], **options)
    assert "canary" not in hidden.output
    assert "tag_Role_web" in hidden.output
    assert listed(machine, attributes=["user_data"]).hosts["a"]["tf_attributes"] == {"user_data": "canary-data"}
    assert listed(machine, include_sensitive=True).hosts["canary-name"]["tf_tags"] == tags


def test_a_type_of_the_users_own_with_a_join(ansible, listed):
    listed(
        resource("acme_vm", "a", id=7, nics=[{"ip": "192.0.2.1"}], pin="x"),
        resource("acme_ip", "a", vm="7", ip="192.0.2.2"),
    )
    config = """
        plugin: handoff.terraform.inventory
        attributes: all
        machine_types:
          acme_vm:
            private_ip: nics[].ip
            secrets: [pin]
            joins: [{type: acme_ip, on: {vm: id}, gives: {public_ip: ip}}]
    """
    host = ansible.inventory(ansible.write("own.yml", config)).hosts["a"]
    assert (host["ansible_host"], host["tf_private_ip"], list(host["tf_attributes"])) == (
        "192.0.2.2",
        "192.0.2.1",
        ["id", "nics"],
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hostname": "id"}, "'hostname' is not an option. Did you mean 'hostnames'"),
        ({"connect_via": "private"}, "Did you mean 'private_ip'"),
        ({"filters": [{"exlude": "true"}]}, "Did you mean 'exclude'"),
        ({"filters": [{"exclude": "tf_id | nonsense"}]}, "Cannot evaluate `tf_id | nonsense`"),
        ({"compose": {"a": "{{ id }}"}}, "Write it without {{ }}"),
        ({"compose": {"a": "tags.Role"}, "strict": True}, "Could not set a for host jenkins"),
        ({"passphrase": "canary{{"}, "Cannot work out passphrase"),
    ],
)
def test_a_wrong_option_is_an_error(estate, options, message):
    run = estate(check=False, **options)
    assert run.code == 1
    assert message in run.output
    assert "canary" not in run.output


def test_a_misspelt_name_draws_a_warning(estate):
    told = estate(compose={"ansible_user": "ubuntu"}, attributes=["instance_typ"], hostnames=["privat_ip"]).output
    assert "`ubuntu` has a value for no host" in told
    assert "Did you mean 'instance_type'" in told
    assert "hostnames names 'privat_ip'" in told


@pytest.mark.every_core
def test_a_condition_that_meets_a_null_is_false(ansible):
    write_state(ansible.folder, ec2("a", key_name="main"), ec2("b", key_name=None, private_ip="192.0.2.2"))
    ansible.env["ANSIBLE_INVENTORY_ENABLED"] = "handoff.terraform.inventory"  # Ansible's `auto` refuses capitals.
    run = ansible.inventory(ansible.configure("terraform.YML", groups={"g": "'a' in key_name"}))
    assert (run.groups["g"], run.stderr) == (["a"], "")
