"""Where each built-in type records its login, with attributes shaped as its provider stores them."""

import base64
import hashlib
import json

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._machines.clouds import TABLES
from support.keys import key_named
from support.machines import login_in
from support.states import resource

KEY, OTHER = key_named("key"), key_named("other")
LINE = f"{KEY.public} a comment\n"
PUBLIC = {"public_key": LINE}
CONFIG = "#cloud-config\n" + json.dumps({"users": [{"name": "ops", "ssh_authorized_keys": [LINE]}]})
ENCODED = base64.b64encode(CONFIG.encode()).decode()
UBUNTU = "ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-amd64-server-20250101"

AWS = (
    {"key_name": "k", "ami": "k"},
    {"aws_key_pair": {"key_name": "k"} | PUBLIC, "aws_ami": {"name": UBUNTU}},
    "ubuntu",
)
AZURE = {"admin_username": "ops", "admin_ssh_key": [PUBLIC]}
GOOGLE = ({"metadata": {"ssh-keys": f"first:{key_named('lost').public}\nops:{LINE}"}}, {}, "ops")
LXD = ({"config": {"cloud-init.user-data": CONFIG}}, {}, "ops")
PROXMOX = {"initialization": [{"user_account": [{"username": "ops", "keys": [LINE]}]}]}
PROXMOX_LXC = ({"ssh_public_keys": LINE}, {}, "root")
SCALEWAY = ({"project_id": "p"}, {"scaleway_iam_ssh_key": {"project_id": "p"} | PUBLIC}, "root")
VULTR = ({"ssh_key_ids": ["k"], "user_scheme": "limited"}, {"vultr_ssh_key": {"ssh_key": LINE}}, "linuxuser")
EXOSCALE = (
    {"ssh_key": "k", "template_id": "k", "instances": [{"name": "one"}]},
    {"exoscale_ssh_key": {"name": "k"} | PUBLIC, "exoscale_template": {"default_user": "debian"}},
    "debian",
)


def openstack(provider):
    own = {"key_pair": "k", "image_name": "Rocky-9-GenericCloud"}
    return own, {f"{provider}_compute_keypair_v2": {"name": "k"} | PUBLIC}, "rocky"


# The machine's attributes, the other resources, each with the id `k`, and the user whom KEY logs in.
LOGINS = {
    "alicloud_instance": ({"key_name": "k"}, {"alicloud_ecs_key_pair": PUBLIC}, "root"),
    "aws_instance": AWS,
    "aws_lightsail_instance": (
        {"key_pair_name": "k", "username": "bitnami"},
        {"aws_lightsail_key_pair": {"name": "k"} | PUBLIC},
        "bitnami",
    ),
    "aws_spot_instance_request": AWS,
    "azurerm_linux_virtual_machine": (AZURE, {}, "ops"),
    "azurerm_virtual_machine": (
        {"os_profile": [{"admin_username": "ops"}], "os_profile_linux_config": [{"ssh_keys": [{"key_data": LINE}]}]},
        {},
        "ops",
    ),
    "cloudstack_instance": ({"keypair": "k"}, {"cloudstack_ssh_keypair": {"name": "k"} | PUBLIC}, ""),
    "data.azurerm_virtual_machine_scale_set": (
        {"id": "k", "instances": [{"name": "one"}]},
        {"azurerm_linux_virtual_machine_scale_set": AZURE},
        "ops",
    ),
    "digitalocean_droplet": (
        {"ssh_keys": ["3b:16"]},
        {"digitalocean_ssh_key": {"fingerprint": "3b:16"} | PUBLIC},
        "root",
    ),
    "equinix_metal_device": ({"project_ssh_key_ids": ["k"]}, {"equinix_metal_project_ssh_key": PUBLIC}, "root"),
    "exoscale_compute": ({"key_pair": "k", "username": "ops"}, {"exoscale_ssh_keypair": {"name": "k"} | PUBLIC}, "ops"),
    "exoscale_compute_instance": EXOSCALE,
    "exoscale_instance_pool": EXOSCALE,
    "flexibleengine_compute_instance_v2": openstack("flexibleengine"),
    "google_compute_instance": GOOGLE,
    "google_compute_instance_from_machine_image": GOOGLE,
    "google_compute_instance_from_template": GOOGLE,
    "hcloud_server": ({"ssh_keys": ["me"], "image": "flatcar"}, {"hcloud_ssh_key": {"name": "me"} | PUBLIC}, "core"),
    "ibm_compute_vm_instance": ({"ssh_key_ids": [7]}, {"ibm_compute_ssh_key": {"id": "7"} | PUBLIC}, "root"),
    "ibm_is_instance": ({"keys": ["k"]}, {"ibm_is_ssh_key": PUBLIC}, ""),
    "incus_instance": LXD,
    "libvirt_domain": ({"cloudinit": "k"}, {"libvirt_cloudinit_disk": {"user_data": CONFIG}}, "ops"),
    "linode_instance": ({"authorized_keys": [LINE]}, {}, "root"),
    "lxd_container": LXD,
    "lxd_instance": LXD,
    "nutanix_virtual_machine": ({"guest_customization_cloud_init_user_data": ENCODED}, {}, "ops"),
    "nutanix_virtual_machine_v2": (
        {
            "guest_customization": [
                {"config": [{"cloud_init": [{"cloud_init_script": [{"user_data": [{"value": ENCODED}]}]}]}]}
            ]
        },
        {},
        "ops",
    ),
    "oci_core_instance": (
        {"metadata": {"ssh_authorized_keys": LINE}, "source_details": [{"source_id": "image"}]},
        {"oci_core_images": {"images": [{"id": "image", "operating_system": "Oracle Linux"}]}},
        "opc",
    ),
    "openstack_compute_instance_v2": openstack("openstack"),
    "opentelekomcloud_compute_instance_v2": openstack("opentelekomcloud"),
    "packet_device": ({"ssh_key_ids": ["k"]}, {"packet_ssh_key": PUBLIC}, "root"),
    "proxmox_lxc": PROXMOX_LXC,
    "proxmox_lxc_guest": PROXMOX_LXC,
    "proxmox_virtual_environment_container": (PROXMOX, {}, "root"),
    "proxmox_virtual_environment_vm": (PROXMOX, {}, "ops"),
    "proxmox_vm_qemu": ({"ciuser": "ops", "sshkeys": LINE}, {}, "ops"),
    "scaleway_baremetal_server": (
        {"ssh_key_ids": ["k"], "os_name": "Ubuntu"},
        {"scaleway_iam_ssh_key": PUBLIC},
        "ubuntu",
    ),
    "scaleway_instance_server": SCALEWAY,
    "scaleway_server": SCALEWAY,
    "softlayer_virtual_guest": ({"ssh_keys": ["k"]}, {"softlayer_ssh_key": PUBLIC}, "root"),
    "upcloud_server": ({"login": [{"user": "ops", "keys": [LINE]}]}, {}, "ops"),
    "vsphere_virtual_machine": ({"extra_config": {"guestinfo.userdata": ENCODED}}, {}, "ops"),
    "vultr_bare_metal_server": VULTR,
    "vultr_instance": VULTR,
    "xenorchestra_vm": ({"cloud_config": CONFIG}, {}, "ops"),
    "yandex_compute_instance": ({"metadata": {"user-data": CONFIG}}, {}, "ops"),
    "yandex_compute_instance_group": (
        {"instances": [{"name": "one"}], "instance_template": [{"metadata": {"ssh-keys": f"ubuntu:{LINE}"}}]},
        {},
        "ubuntu",
    ),
}
RECORD_NO_KEY = {
    "azurerm_windows_virtual_machine",
    "docker_container",
    "proxmox_cloned_vm",
    "proxmox_virtual_environment_cloned_vm",
}


def login_of(kind, own, others):
    mode = "data" if kind.startswith("data.") else "managed"
    machine = resource(kind.removeprefix("data."), "it", mode=mode, **{"id": "vm"} | own)
    joined = [resource(other, "it", **{"id": "k"} | attributes) for other, attributes in others.items()]
    return login_in(machine, *joined, OTHER.generator("other"), KEY.generator("key"))


@pytest.mark.parametrize("kind", sorted(TABLES.keys() - RECORD_NO_KEY))
def test_the_user_and_the_key(kind):
    own, others, user = LOGINS[kind]
    login = login_of(kind, own, others)
    assert (login.user.value, login.key.origin, login.windows) == (user, "tls_private_key.key", None)


@pytest.mark.parametrize(
    ("image", "user"),
    [
        ("al2023-ami-2023.6.20250101.0-kernel-6.1-x86_64", "ec2-user"),
        ("debian-12-amd64-20250101-1", "admin"),
        ("RHEL-9.4.0_HVM-20240605-x86_64-82-Hourly2-GP3", "ec2-user"),
        ("bitnami-wordpress-6-linux-debian-12", "bitnami"),
        ("our-golden-image-7", ""),
    ],
)
def test_the_user_of_an_image_on_aws(image, user):
    assert login_of("aws_instance", {"ami": "k"}, {"aws_ami": {"name": image}}).user.value == user
    parameter = {"aws_ssm_parameter": {"value": "ami-1", "name": f"/aws/service/{image}"}}
    assert login_of("aws_instance", {"ami": "ami-1"}, parameter).user.value == user


def test_a_key_pair_of_the_same_name_in_another_region_is_another_key():
    pair = {"aws_key_pair": {"key_name": "k", "region": "us-east-1"} | PUBLIC}
    assert login_of("aws_instance", {"key_name": "k", "region": "eu-west-1"}, pair).key is None


@pytest.mark.parametrize(
    ("kind", "digest"),
    [
        ("aws_instance", hashlib.sha1(CONFIG.encode()).hexdigest()),
        ("hcloud_server", base64.b64encode(hashlib.sha1(ENCODED.encode()).digest()).decode()),
    ],
    ids=["hex", "base64"],  # The digests differ between processes, and pytest's workers must agree on the names.
)
def test_user_data_that_is_recorded_as_a_hash(kind, digest):
    assert login_of(kind, {"user_data": digest}, {"cloudinit_config": {"rendered": ENCODED}}).user.value == "ops"
    assert "recorded only as a hash" in login_of(kind, {"user_data": digest}, {}).notes[0]


@pytest.mark.parametrize(
    ("own", "shared", "user"),
    [
        ({}, {}, "ops"),
        ({"block-project-ssh-keys": "TRUE"}, {}, ""),
        ({"enable-oslogin": "TRUE"}, {}, ""),
        ({}, {"enable-oslogin": "TRUE"}, ""),
        ({"enable-oslogin": "FALSE"}, {"enable-oslogin": "TRUE"}, "ops"),
    ],
)
def test_the_keys_of_a_google_project_count_where_google_installs_them(own, shared, user):
    project = {"google_compute_project_metadata": {"project": "p", "metadata": {"ssh-keys": f"ops:{LINE}"} | shared}}
    login = login_of("google_compute_instance", {"project": "p", "metadata": own}, project)
    assert (login.user.value, bool(login.key)) == (user, bool(user))


def test_the_host_keys_that_google_records():
    kind, data = OTHER.public.split()
    entries = [{"namespace": "hostkeys", "key": kind, "value": data}, {"namespace": "x", "key": kind, "value": "AAAAB"}]
    recorded = {"google_compute_instance_guest_attributes": {"name": "web", "query_value": entries}}
    assert [key.value for key in login_of("google_compute_instance", {"name": "web"}, recorded).host_keys] == [
        OTHER.public
    ]


@pytest.mark.parametrize(
    ("kind", "own", "others", "user"),
    [
        ("azurerm_windows_virtual_machine", {"admin_username": "ops", "admin_password": "S3cret"}, {}, "ops"),
        (
            "azurerm_virtual_machine",
            {
                "os_profile": [{"admin_username": "ops", "admin_password": "S3cret"}],
                "os_profile_windows_config": [{"winrm": []}],
            },
            {},
            "ops",
        ),
        ("alicloud_instance", {"os_type": "windows", "password": "S3cret"}, {}, "Administrator"),
        ("openstack_compute_instance_v2", {"image_name": "Windows 2022", "metadata": {"admin_pass": "S3cret"}}, {}, ""),
        ("proxmox_vm_qemu", {"qemu_os": "win11", "cipassword": "S3cret"}, {}, "Administrator"),
        (
            "vultr_instance",
            {"os": "Windows 2022", "user_scheme": "root", "default_password": "S3cret"},
            {},
            "Administrator",
        ),
        (
            "vsphere_virtual_machine",
            {
                "guest_id": "windows9Server64Guest",
                "clone": [{"customize": [{"windows_options": [{"admin_password": "S3cret"}]}]}],
            },
            {},
            "Administrator",
        ),
        (
            "oci_core_instance",
            {"image": "k"},
            {
                "oci_core_image": {"operating_system": "Windows"},
                "oci_core_instance_credentials": {"instance_id": "vm", "password": "S3cret"},
            },
            "opc",
        ),
    ],
)
def test_the_password_of_windows(kind, own, others, user):
    login = login_of(kind, own, others)
    assert (bool(login.windows), login.user.value, login.password.text) == (True, user, "S3cret")
    assert "S3cret" not in repr(login)


@pytest.mark.parametrize(
    ("own", "password"),
    [
        ({"admin_password": "S3cret"}, "S3cret"),
        ({"admin_password": "S3cret", "admin_ssh_key": [PUBLIC]}, None),
        ({"admin_password": "ignored-as-imported"}, None),
    ],
)
def test_linux_on_azure_gets_its_password_only_without_a_key(own, password):
    login = login_of("azurerm_linux_virtual_machine", own, {})
    assert (login.password and login.password.text) == password


ACCOUNT = {"initialization": [{"user_account": [{"username": "ops", "password": "S3cret"}]}]}
SNIPPET = "#cloud-config\nuser: ops\npassword: S3cret\n"
FILE = {"proxmox_virtual_environment_file": {"node_name": "b", "source_raw": [{"data": SNIPPET}]}}


@pytest.mark.parametrize(
    ("kind", "own", "others", "user"),
    [
        ("alicloud_instance", {"password": "S3cret"}, {}, "root"),
        ("equinix_metal_device", {"root_password": "S3cret"}, {}, "root"),
        ("exoscale_compute", {"username": "ops", "password": "S3cret"}, {}, "ops"),
        ("linode_instance", {"root_pass": "S3cret"}, {}, "root"),
        ("openstack_compute_instance_v2", {"image_name": "ubuntu", "admin_pass": "S3cret"}, {}, "root"),
        ("proxmox_lxc", {"password": "S3cret"}, {}, "root"),
        ("proxmox_lxc_guest", {"password": "S3cret"}, {}, "root"),
        ("proxmox_virtual_environment_container", ACCOUNT, {}, "root"),
        ("proxmox_virtual_environment_vm", ACCOUNT | {"clone": [{"vm_id": 9000}]}, {}, "ops"),
        (
            "proxmox_virtual_environment_vm",
            {"node_name": "a", "initialization": [{"user_data_file_id": "k"}]},
            FILE,
            "ops",
        ),
        ("proxmox_vm_qemu", {"ciuser": "ops", "cipassword": "S3cret"}, {}, "ops"),
        ("proxmox_vm_qemu", {"cicustom": "network=n,user=k"}, FILE, "ops"),
        (
            "proxmox_vm_qemu",
            {"disks": [{"ide": [{"ide2": [{"cdrom": [{"iso": "k"}]}]}]}]},
            {"proxmox_cloud_init_disk": {"user_data": SNIPPET}},
            "ops",
        ),
        ("scaleway_baremetal_server", {"user": "ops", "password": "S3cret"}, {}, "ops"),
        ("upcloud_server", {"login": [{"user": "ops", "password": "S3cret"}]}, {}, "ops"),
        ("vsphere_virtual_machine", {"vapp": [{"properties": {"password": "S3cret"}}]}, {}, ""),
        ("vultr_instance", {"user_scheme": "root", "default_password": "S3cret"}, {}, "root"),
    ],
)
def test_the_password_of_linux(kind, own, others, user):
    login = login_of(kind, own, others)
    assert (login.windows, login.user.value, login.password.text) == (None, user, "S3cret")


@pytest.mark.parametrize(
    ("kind", "own"),
    [
        ("vultr_instance", {"default_password": "S3cret", "ssh_key_ids": ["not in the state"]}),
        ("linode_instance", {"root_pass": base64.b64encode(hashlib.sha3_512(b"S3cret").digest()).decode()}),
        ("proxmox_vm_qemu", {"cipassword": "$y$j9T$salt$hash"}),
        ("proxmox_vm_qemu", {"cipassword": "**********"}),
    ],
)
def test_no_password_beside_a_key_pair_or_from_a_hash(kind, own):
    assert login_of(kind, own, {}).password is None


@pytest.mark.parametrize(
    ("image", "user"),
    [("Standard_Debian_12_latest", "linux"), ("Standard_Ubuntu_24.04_latest", "ubuntu"), ("debian-12", "debian")],
)
def test_the_user_of_an_image_on_open_telekom_cloud(image, user):
    assert login_of("opentelekomcloud_compute_instance_v2", {"image_name": image}, {}).user.value == user


def test_windows_on_open_telekom_cloud():
    kind = "opentelekomcloud_compute_instance_v2"
    clear = login_of(kind, {"password": "S3cret"}, {})
    assert (bool(clear.windows), clear.user.value, clear.password.text) == (True, "Administrator", "S3cret")
    own, others, _ = LOGINS[kind]
    encrypted = login_of(kind, own | {"encrypted_password": "AAAA"}, others).password
    assert (encrypted.text, encrypted.key.origin) == ("AAAA", "tls_private_key.key")


def test_an_image_on_flexible_engine():
    image = {"flexibleengine_images_image": {"name": "OBS Windows 2022"}}
    assert login_of("flexibleengine_compute_instance_v2", {"image_id": "k"}, image).windows


DEBIAN = {"yandex_compute_image": {"family": "debian-12"}}


@pytest.mark.parametrize(
    ("named", "disk", "others", "user_data", "user"),
    [
        ("ubuntu", {"initialize_params": [{"image_id": "k"}]}, DEBIAN, "", "debian"),
        ("ops", {"disk_id": "d"}, DEBIAN | {"yandex_compute_disk": {"id": "d", "image_id": "k"}}, "", "debian"),
        ("ubuntu", {}, {}, "", "ubuntu"),
        ("ops", {}, {}, "", ""),
        ("ubuntu", {}, {}, CONFIG, "ops"),
    ],
)
def test_yandex_gives_the_key_to_the_user_of_the_image(named, disk, others, user_data, user):
    own = {"metadata": {"ssh-keys": f"{named}:{LINE}", "user-data": user_data}, "boot_disk": [disk]}
    login = login_of("yandex_compute_instance", own, others)
    assert (login.user.value, login.key.origin) == (user, "tls_private_key.key")
