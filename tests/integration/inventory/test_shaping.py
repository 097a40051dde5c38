"""The options that choose names, addresses, groups and variables."""

import pytest

from support.states import ec2, marked, resource

WEB = ["web-0", "web-1", "web-2"]


def test_hostnames(estate):
    rules = [
        "tag:Nothing",
        {"name": "tag:Owner,Note", "prefix": "tag:Role", "separator": "."},
        "public_ip",
        "tag:Role=db",
    ]
    hosts = estate(hostnames=rules).hosts
    assert hosts["198.51.100.86"]["tf_address"] == "aws_instance.bastion"
    assert {"k8s.Équipe_Données-master", "Role_db-orders-0", "jenkins"} < hosts.keys()


def test_a_name_that_every_machine_wants_merges_none(estate):
    hosts = estate(hostnames=[{"name": "tag:Project", "prefix": "my"}]).hosts
    assert len({host["tf_id"] for host in hosts.values()}) == 11
    assert all(name.startswith("my_shop-") for name in hosts)


def test_connect_via_never_gives_a_stale_name(estate):
    hosts = estate(connect_via=["public_dns", "private_ip"]).hosts
    assert "198-51-100-86" in hosts["bastion"]["ansible_host"]
    assert hosts["jenkins"]["ansible_host"] == "10.20.2.40"


def test_groups(estate):
    groups = estate(group_by_tags=["Environment"], group_by=["type", "resource", "module", "zone", "workspace"]).groups
    assert [name for name in groups if name.startswith("tag_")] == ["tag_Environment_prod", "tag_Environment_staging"]
    assert groups["tf_resource_aws_instance_web"] == WEB
    assert groups["tf_module_db"] == groups["tf_resource_db_aws_instance_this"]
    assert groups["tf_zone_eu_central_1a"] == ["bastion", *WEB]
    assert groups["tf_type_aws_instance"] == groups["tf_workspace_default"] == groups["terraform"]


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


def test_bare_tags(listed):
    droplet = resource("digitalocean_droplet", "a", tags=["web", "env:prod"], ipv4_address="192.0.2.1")
    run = listed(droplet, ec2("b"), include_tags={"web": None, "env": "prod"})
    assert run.groups == {"all": [], "tag_env_prod": ["a"], "tag_web": ["a"], "terraform": ["a"]}
    assert run.hosts["a"]["tf_tag_list"] == ["env:prod", "web"]


def test_values_that_share_a_group_draw_a_warning(listed):
    values = ["a-b", "a.b", "東京", "大阪"]
    run = listed(*(ec2("m", key, tags={"Site": value}) for key, value in enumerate(values)))
    assert (run.groups["tag_Site_東京"], run.groups["tag_Site_大阪"]) == (["m-2"], ["m-3"])
    assert "tag_Site_a_b ('Site=a-b' and 'Site=a.b')" in run.output


def test_tag_filters_keep_names_and_say_why(estate):
    run = estate(include_tags={"Role": ["w*", "db"], "Environment": "prod"}, exclude_tags={"Name": "db-*-1"})
    assert sorted(run.hosts) == ["db-orders-0", "db-users-0", *WEB]
    told = estate("-vvv", filters=[{"include": "tf_index == 1"}]).output
    assert "aws_instance.web[0] of estate/default is left out: it matches no include" in told
    assert "web-1, named by its Name tag, lengthened" in told
    assert "address: 203.0.113.9 from public_ip" in told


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


def test_outputs(estate):
    assert estate(outputs=["db_password"]).hosts["web-0"]["tf_outputs"] == {"db_password": "canary-sensitive-output"}
    assert "tf_outputs" not in estate(outputs=False).hosts["web-0"]


def test_large_outputs_draw_a_warning(listed):
    run = listed(*(ec2("m", key) for key in range(20)), state_outputs={"small": 1, "blob": "x" * 300_000})
    assert "The largest is 'blob'. Set the outputs option" in " ".join(run.stderr.split())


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
        ({"search_child_modules": True}, "child modules are always read"),
        ({"connect_via": "private"}, "Did you mean 'private_ip'"),
        ({"include_tags": ["web"]}, "include_tags must be a map"),
        ({"hostnames": [{"prefix": "a"}]}, "hostnames.name is required"),
        ({"outputs": ["webips"]}, "Did you mean 'web_ips'"),
        ({"filters": [{"exlude": "true"}]}, "Did you mean 'exclude'"),
        ({"filters": [{"exclude": "tf_id | nonsense"}]}, "Cannot evaluate `tf_id | nonsense`"),
        ({"compose": {"a": "{{ id }}"}}, "Write it without {{ }}"),
        ({"compose": {"a": "tags.Role"}, "strict": True}, "Could not set a for host jenkins"),
        ({"machine_types": {"a": {"ip": "b"}}}, "'ip' is not an option of machine_types.a"),
        ({"bastion": "bastoin"}, "Did you mean 'bastion'"),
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
