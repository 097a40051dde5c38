"""A whole `ansible-inventory --list`, beside the least that any plugin could do."""

import json
import os

from benchmarks.contenders import WITH_FLOOR
from benchmarks.estate import grow
from benchmarks.measure import Ratio, medians, peak_megabytes
from support.front_door import Ansible
from support.keys import key_named
from support.sshd import write_program
from support.terraform import Terraform

CONSTRUCTED = {
    "keyed_groups": [
        {"key": "tags.Role", "prefix": "role"},
        {"key": "tags.Environment", "prefix": "env"},
        {"key": "instance_type", "prefix": "size"},
    ],
    "compose": {"ansible_host": "public_ip"},
}
EVERYTHING = {"login": "auto", "tunnel": "instance_connect", "connect_via": "private_ip", "since": "earlier.tfstate"}


class Listing:
    """Each call lists the inventory, and keeps the peak of its memory."""

    def __init__(self, ansible, config, count):
        self.command = [ansible.bin / "ansible-inventory", "-i", config, "--list"]
        self.env = ansible.env
        assert len(ansible.inventory(config).hosts) == count

    def __call__(self):
        self.megabytes = peak_megabytes([*self.command, "--output", os.devnull], self.env)


def measure(folder, options):
    ansible, state = Ansible("default", folder), folder / "terraform.tfstate"
    ansible.env["ANSIBLE_COLLECTIONS_PATH"] = f"{WITH_FLOOR}{os.pathsep}{folder}"
    # Listing only checks that the tunnel's program is there.
    ansible.env["PATH"] = f"{write_program(folder / 'aws', 'exit 1').parent}{os.pathsep}{os.environ['PATH']}"
    configs = [
        ansible.write("floor.yml", {"plugin": "bench.floor.floor", "state_file": str(state)}),
        ansible.configure(),
        ansible.configure("constructed.yml", **CONSTRUCTED),
        ansible.configure("everything.yml", **EVERYTHING),
        *([_peer(ansible, options.peer, state)] if options.peer else []),
    ]
    for count, rounds in ({10: 3, 1000: 3} if options.quick else {10: 41, 1000: 21, 10000: 9}).items():
        state.write_text(_with_a_key(grow(count)))
        (folder / "earlier.tfstate").write_text(_with_a_key(grow(count, start=count // 10)))
        _check_everything(ansible.inventory(configs[3]), count)
        listings = [Listing(ansible, config, count) for config in configs]
        floor, ours, constructed, everything, *peer = medians(*listings, rounds=rounds)
        yield Ratio(f"inventory of {count} machines / floor", ours, floor, 1.1)
        yield Ratio("  memory", listings[1].megabytes, listings[0].megabytes, 1.3, "MiB")
        yield Ratio("  with three keyed_groups and one compose", constructed, floor, 1.4)
        yield Ratio("  with login, tunnel and since", everything, floor, 1.5 if count == 1000 else None)
        yield from (Ratio("  cloud.terraform", seconds, floor) for seconds in peer)


def _with_a_key(text):
    """Give every machine of a state a key pair that Terraform made."""
    state, key = json.loads(text), key_named("rsa")
    for resource in state["resources"]:
        for instance in resource["instances"] if resource["type"] == "aws_instance" else ():
            instance["attributes"]["key_name"] = "main"
    state["resources"] += [key.generator(), key.key_pair()]
    return json.dumps(state, indent=2)


def _check_everything(run, count):
    assert all({"ansible_private_key_file", "tf_tunnel"} < host.keys() for host in run.hosts.values())
    assert len(run.groups["tf_created"]) == count // 10


def _peer(ansible, checkout, state):
    terraform = Terraform(ansible.folder, providers=["aws"])
    ansible.env |= terraform.env
    (ansible.folder / "ansible_collections/cloud").mkdir(parents=True)
    (ansible.folder / "ansible_collections/cloud/terraform").symlink_to(checkout.resolve())
    options = {
        "plugin": "cloud.terraform.terraform_state",
        "backend_type": "local",
        "backend_config": {"path": str(state)},
        "binary_path": str(terraform.binary),
        "search_child_modules": True,
        "hostnames": ["tag:Name"],
    }
    return ansible.write("peer.terraform_state.yml", options)
