"""A whole `ansible-inventory --list`, beside the least that any plugin could do."""

import os
import subprocess
from pathlib import Path

from benchmarks.estate import grow
from benchmarks.measure import Ratio, medians
from support.front_door import Ansible
from support.terraform import Terraform

CONSTRUCTED = {
    "keyed_groups": [
        {"key": "tags.Role", "prefix": "role"},
        {"key": "tags.Environment", "prefix": "env"},
        {"key": "instance_type", "prefix": "size"},
    ],
    "compose": {"ansible_host": "public_ip"},
}


class Listing:
    """Each call lists the inventory, and keeps the peak of its memory."""

    def __init__(self, ansible, config, count):
        self.command = [ansible.bin / "ansible-inventory", "-i", config, "--list"]
        self.env = os.environ | ansible.env
        assert len(ansible.inventory(config).hosts) == count

    def __call__(self):
        # A child of this process would count our memory as its own.
        measured = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
        command = ["python", "-S", "-c", measured, *self.command, "--output", os.devnull]
        done = subprocess.run(command, env=self.env, stdin=subprocess.DEVNULL, capture_output=True, check=True)
        self.megabytes = int(done.stdout) / 1024


def measure(folder, options):
    ansible, state = Ansible("default", folder), folder / "terraform.tfstate"
    paths = [os.environ["ANSIBLE_COLLECTIONS_PATH"], Path(__file__).with_name("floor"), folder]
    ansible.env["ANSIBLE_COLLECTIONS_PATH"] = os.pathsep.join(map(str, paths))
    configs = [
        ansible.write("floor.yml", {"plugin": "bench.floor.floor", "state_file": str(state)}),
        ansible.configure(),
        ansible.configure("constructed.yml", **CONSTRUCTED),
        *([_peer(ansible, options.peer, state)] if options.peer else []),
    ]
    for count in (10, 1000, 10000):
        state.write_text(grow(count))
        listings = [Listing(ansible, config, count) for config in configs]
        floor, ours, constructed, *peer = medians(*listings, rounds=3 if count > 1000 else 7)
        yield Ratio(f"inventory of {count} machines / floor", ours, floor, 1.2)
        yield Ratio("  memory", listings[1].megabytes, listings[0].megabytes, 1.3, "MiB")
        yield Ratio("  with three keyed_groups and one compose", constructed, floor, 1.4)
        yield from (Ratio("  cloud.terraform", seconds, floor) for seconds in peer)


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
