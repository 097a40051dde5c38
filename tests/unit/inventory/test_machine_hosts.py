import pytest

from support.inventory import list_inventory
from support.states import SAMPLES, ec2, resource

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


def test_bare_tags(listed):
    droplet = resource("digitalocean_droplet", "a", tags=["web", "env:prod"], ipv4_address="192.0.2.1")
    run = listed(droplet, ec2("b"), include_tags={"web": None, "env": "prod"})
    assert run.groups == {"tag_env_prod": ["a"], "tag_web": ["a"], "terraform": ["a"]}
    assert run.hosts["a"]["tf_tag_list"] == ["env:prod", "web"]


def test_values_that_share_a_group_draw_a_warning(listed):
    values = ["a-b", "a.b", "東京", "大阪"]
    run = listed(*(ec2("m", key, tags={"Site": value}) for key, value in enumerate(values)))
    assert (run.groups["tag_Site_東京"], run.groups["tag_Site_大阪"]) == (["m-2"], ["m-3"])
    assert "tag_Site_a_b ('Site=a-b' and 'Site=a.b')" in run.output


def test_outputs(estate):
    assert estate(outputs=["db_password"]).hosts["web-0"]["tf_outputs"] == {"db_password": "canary-sensitive-output"}
    assert "tf_outputs" not in estate(outputs=False).hosts["web-0"]


def test_large_outputs_draw_a_warning(listed):
    run = listed(*(ec2("m", key) for key in range(20)), state_outputs={"small": 1, "blob": "x" * 300_000})
    assert "The largest is 'blob'. Set the outputs option" in run.output


def test_terraform_0_11(tmp_path):
    run = list_inventory(tmp_path, state_file=str(SAMPLES / "legacy-0.11.tfstate"))
    assert {name: host["tf_address"] for name, host in run.hosts.items()} == {
        "jenkins": "aws_instance.jenkins",
        "sp-1": "aws_instance.sp[0]",
        "sp-2": "aws_instance.sp[1]",
    }
    assert run.hosts["sp-2"]["tf_tags"] == {"Name": "sp-2", "group_name": "sp", "kubernetes.io/cluster/shop": "owned"}
    assert set(run.values("ansible_host").values()) == {"203.0.113.191", "203.0.113.98", "203.0.113.76"}


def test_data_sources_and_deposed_objects_are_no_hosts(listed):
    old = ec2("web", private_ip="192.0.2.9", record={"deposed": "00000001"})
    assert listed(ec2("web"), old, ec2("seen", mode="data")).values("ansible_host") == {"web": "192.0.2.1"}


def test_a_state_without_machines_lists_its_types(listed):
    assert "only these types: acme_vm, aws_vpc" in listed(resource("aws_vpc", "a"), resource("acme_vm", "b")).output


def container(name, **more):
    return resource(
        "docker_container", name, name=name, id=f"id-{name}", network_data=[{"ip_address": "192.0.2.1"}], **more
    )


@pytest.mark.parametrize(("kind", "expected"), [("name", "app"), ("id", "id-app")])
def test_connect_via_a_name_or_an_id(listed, kind, expected):
    assert listed(container("app"), connect_via=[kind]).values("ansible_host") == {"app": expected}


def test_a_name_that_looks_like_an_option_is_no_target(listed):
    assert listed(container("-oX"), connect_via=["name", "private_ip"]).values("ansible_host") == {"oX": "192.0.2.1"}


def test_two_machines_at_one_address_draw_a_warning(listed):
    assert (
        "Different machines have one address, so a host may reach the wrong one: 192.0.2.1 (a, b)"
        in listed(ec2("a"), ec2("b")).output
    )


def test_a_tag_that_no_machine_has_draws_a_warning(estate):
    (warning,) = estate(hostnames=["tag:Nmae"]).warnings
    assert warning.startswith("hostnames names 'tag:Nmae', for which no machine has a value. Did you mean 'tag:Name'")


def test_a_selection_of_nothing_draws_a_warning(estate):
    assert "leave none of the 11 hosts" in estate(include_tags={"Role": "none"}).output


def test_a_secret_tag_comes_only_when_an_option_names_it(listed):
    machine = ec2("a", tags={"db_pwd": "canary", "Role": "web"})
    hidden = listed(machine, attributes="all")
    assert "canary" not in f"{hidden.hosts} {hidden.groups} {hidden.output}"
    assert listed(machine, group_by_tags=["db_pwd"]).groups["tag_db_pwd_canary"] == ["a"]


def test_a_kept_name_outlasts_the_one_that_the_state_gives(listed):
    def kept(source, workspace, address, part):
        return {"aws_instance.a": "old"}.get(address)

    assert list(listed(ec2("a", tags={"Name": "new"}), ec2("b"), kept_name=kept).hosts) == ["old", "b"]


def test_a_forwarded_port_goes_with_the_forwarders_address(listed):
    def guest(name, port, **more):
        return resource("proxmox_vm_qemu", name, ssh_host="192.0.2.1", ssh_port=port, **more)

    def declared(name, **variables):
        return resource("ansible_host", name, name=name, variables={"ansible_host": "192.0.2.1", **variables})

    run = listed(
        guest("a", "2200"),
        guest("b", "2201"),
        guest("own", "2202", default_ipv4_address="192.0.2.2"),
        declared("second", ansible_port="2201"),
        declared("gate"),
    )
    assert run.values("ansible_port") == {"a": 2200, "second": "2201", "own": None, "gate": None}
    assert (run.hosts["gate"].get("tf_type"), run.warnings) == (None, [])
    assert "Different machines have one address" in listed(guest("a", "2200"), guest("b", "2200")).output


def test_a_public_address_that_azure_has_not_yet_told_draws_a_warning(listed):
    machine = resource(
        "azurerm_linux_virtual_machine", "it", network_interface_ids=["nic"], private_ip_address="192.0.2.1"
    )
    nic = resource("azurerm_network_interface", "it", id="nic", ip_configuration=[{"public_ip_address_id": "ip"}])
    empty = resource("azurerm_public_ip", "it", id="ip", ip_address="")
    assert "it (azurerm_public_ip.it)" in listed(machine, nic, empty).warnings[0]
    assert "it (azurerm_network_interface.it)" in listed(machine, nic).warnings[0]
    assert listed(machine, nic, empty, connect_via="private_ip").warnings == []
    read = resource("azurerm_public_ip", "it", mode="data", id="ip", ip_address="192.0.2.2")
    assert listed(machine, nic, empty, read).warnings == []
