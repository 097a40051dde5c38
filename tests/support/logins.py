"""Machines whose keys are in the state, for `login: auto`, and the servers that play them."""

import getpass

import yaml

from support.sshd import serve_sshd
from support.states import ec2

USER = getpass.getuser()


def machine(name, key, host_key, **addresses):
    """An instance that the key logs in to, with all that belongs to it."""
    host_keys = {"ed25519_private": host_key.openssh, "ed25519_public": host_key.public}
    user_data = "#cloud-config\n" + yaml.safe_dump({"user": USER, "ssh_keys": host_keys})
    return ec2(name, key_name=name, user_data=user_data, **addresses), key.key_pair(name), key.generator(name)


def serve(folder, key, host_key, **options):
    return serve_sshd(folder, key=key.save(folder / "key"), host_key=host_key.save(folder / "host_key"), **options)


def files_with(text, folder):
    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]
