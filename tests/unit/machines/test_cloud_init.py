"""The login that user data sets up."""

import base64
import gzip

import pytest
import yaml

from support.keys import key_named
from support.machines import login_in
from support.states import ec2, resource

KEY, LOST, HOST = map(key_named, ("key", "lost", "host"))


def config(**settings):
    return "#cloud-config\n" + yaml.safe_dump(settings)


def user(name, key=KEY, **more):
    return {"name": name, "ssh_authorized_keys": [key.public], **more}


def archive(*parts):
    body = "".join(f"--B\nContent-Type: text/cloud-config\n{headers}\n{text}\n" for headers, text in parts)
    return f'Content-Type: multipart/mixed; boundary="B"\nMIME-Version: 1.0\n\n{body}--B--\n'


def encoded(data):
    return base64.b64encode(data).decode()


def on_ubuntu(user_data):
    """An instance whose key pair gives KEY to `ubuntu`."""
    image = resource("aws_ami", "it", mode="data", id="ami-1", name="ubuntu-noble")
    return login_in(
        ec2("web", key_name="main", ami="ami-1", user_data=user_data), image, KEY.key_pair(), KEY.generator()
    )


@pytest.mark.parametrize(
    ("user_data", "expected"),
    [
        (f"#!/bin/sh\nusers: [{user('ops')}]", "ubuntu"),
        (config(users=["default", user("ops", sudo="ALL")]), "ubuntu"),
        (config(users=[user("ops")]), "ops"),
        (config(users=[user("app"), user("ops", groups="docker, sudo")]), "ops"),
        (config(users=[user("boss", LOST, sudo="ALL"), user("ops")]), "ops"),
        (config(users=[{"name": "keyless"}]), ""),
        (config(user="ops"), "ops"),
        (config(system_info={"default_user": {"name": "ops"}}), "ops"),
        (config(users=[user("-oProxyCommand=x")]), ""),
        ("## template: jinja\n" + config(users=[user("{{ v1.distro }}")]), ""),
        (archive(("", config(users=[user("first")])), ("", config(users=[user("second")]))), "second"),
        (
            archive(
                ("", config(users=[user("first")])), ("X-Merge-Type: list(append)\n", config(users=[user("second")]))
            ),
            "first",
        ),
    ],
    ids=range(12),
)
def test_the_user_is_one_that_cloud_init_creates(user_data, expected):
    assert on_ubuntu(user_data).user.value == expected


def test_an_administrator_of_the_users_own_comes_before_root():
    user_data = config(ssh_authorized_keys=[KEY.public], users=["default", user("ops", sudo="ALL")])
    assert login_in(resource("digitalocean_droplet", "it", user_data=user_data), KEY.generator()).user.value == "ops"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: f"\ufeff{text}",
        lambda text: encoded(text.encode()),
        lambda text: encoded(gzip.compress(text.encode())),
    ],
)
def test_every_encoding_reads_the_same(saved):
    assert on_ubuntu(saved(config(users=[user("ops")]))).user.value == "ops"


@pytest.mark.parametrize(
    ("user_data", "reason"),
    [
        ("#cloud-config\nusers: [S3cret", "is not valid YAML"),
        ("#cloud-config\nusers: " + "[" * 200 + "]" * 200, "is nested too deeply"),
        (encoded(b"\x1f\x8bS3cret and more"), "is broken gzip"),
        (encoded(gzip.compress(bytes(2 << 20))), "is larger than 1 MiB"),
    ],
    ids=["broken", "deep", "gzip", "large"],
)
def test_unreadable_user_data_is_passed_over_and_not_quoted(user_data, reason):
    login = on_ubuntu(user_data)
    assert (login.user.value, login.notes) == (
        "ubuntu",
        [f"passed over: the user data of aws_instance.web, which {reason}"],
    )


def test_nesting_that_would_crash_the_yaml_loader_is_passed_over():
    assert on_ubuntu("#cloud-config\nusers: " + "[" * 100_000).notes[0].startswith("passed over: the user data")


HOST_KEY_FILE = [{"path": "/etc/ssh/ssh_host_ed25519_key", "content": HOST.openssh}]


@pytest.mark.parametrize(
    ("settings", "pinned"),
    [
        ({"ssh_keys": {"ed25519_private": HOST.openssh, "ed25519_public": HOST.public}}, True),
        ({"ssh_keys": {"ed25519_private": HOST.pem}}, True),
        ({"ssh_keys": {"ed25519_public": HOST.public}}, False),
        ({"write_files": HOST_KEY_FILE, "ssh_deletekeys": False}, True),
        ({"write_files": HOST_KEY_FILE}, False),
    ],
)
def test_only_a_host_key_that_sshd_gets_is_pinned(settings, pinned):
    assert [key.value for key in on_ubuntu(config(**settings)).host_keys] == ([HOST.public] if pinned else [])


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"user": "ops", "password": "one"}, ("ops", "one")),
        ({"user": "ops", "password": "one", "chpasswd": {"list": ["ops:two"]}}, ("ops", "two")),
        ({"chpasswd": {"list": "root:one\nops:t:wo\n"}}, ("ops", "t:wo")),
        ({"chpasswd": {"users": [{"name": "root", "password": "one", "type": "text"}]}}, ("root", "one")),
        ({"users": [{"name": "ops", "plain_text_passwd": "one", "lock_passwd": False}]}, ("ops", "one")),
        ({"users": [{"name": "ops", "plain_text_passwd": "locked"}]}, ("", None)),
        ({"chpasswd": {"list": "ops:RANDOM", "users": [{"name": "root", "password": "a hash"}]}}, ("", None)),
        ({"user": "ops", "password": "one", "ssh_pwauth": False}, ("ops", None)),
        ({"user": "ops", "password": "one", "ssh_authorized_keys": [LOST.public]}, ("ops", None)),
    ],
)
def test_passwords(settings, expected):
    login = login_in(ec2("web", user_data=config(**settings)))
    assert (login.user.value, login.password and login.password.text) == expected
