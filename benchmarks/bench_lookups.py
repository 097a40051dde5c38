"""Five lookups on each of 100 hosts, with a state of 1,000 machines in S3, against the same play on plain variables."""

import json
from functools import partial

from benchmarks.estate import grow
from benchmarks.measure import Ratio, medians
from support.backends import s3_arguments, s3_client
from support.front_door import Ansible
from support.moto import serve_moto

OUTPUTS = {name: f"{name}.example.com" for name in ("db", "cache", "queue", "search", "proxy")}
WAYS = {
    "plain": [f"tf_outputs.{name}" for name in OUTPUTS],
    "output": [f"lookup('handoff.terraform.output', '{name}')" for name in OUTPUTS],
    "mixed": [
        *(f"lookup('handoff.terraform.output', '{name}')" for name in ("db", "cache")),
        "lookup('handoff.terraform.resource', tf_address, attribute='ami')",
        "lookup('handoff.terraform.resource', 'module.cell[3].aws_subnet.private[7]', attribute='id')",
        "query('handoff.terraform.resource', 'aws_subnet.*', attribute='id', related_to=inventory_hostname)",
    ],
    "expression": [
        f"lookup('handoff.terraform.expression', '{expression}')"
        for expression in (
            "self.ami",
            "upper(self.id)",
            'cidrhost("10.0.0.0/16", 5)',
            '"${self.private_ip}:22"',
            "[for name, value in self.tags : name]",
        )
    ],
}


def playbook(ansible, way, *, one_task):
    templates = ["{{ " + expression + " }}" for expression in WAYS[way]]
    tasks = [{"debug": {"msg": message}} for message in ([templates] if one_task else templates)]
    path = ansible.write(f"{way}-{one_task}.yml", [{"hosts": "terraform[0:99]", "gather_facts": False, "tasks": tasks}])
    return partial(ansible.run, "ansible-playbook", "-i", "terraform.yml", path)


def give_own_network(machine):
    """The machines are copies of one, and so share an interface and names, and have no subnet in the state."""
    number = machine["id"].removeprefix("i-")
    interface = f"eni-{number}"
    machine.update(subnet_id=f"subnet-{number}", primary_network_interface_id=interface, primary_network_interface=[])
    machine.update(arn=f"arn:i-{number}", private_dns=f"ip-{number}.internal", public_dns=f"ec2-{number}.example.com")


def prepare(folder, moto):
    state = json.loads(grow(1000))
    for block in state["resources"]:
        if block["type"] == "aws_instance":
            for instance in block["instances"]:
                give_own_network(instance["attributes"])
    state["outputs"] = {name: {"value": value, "type": "string"} for name, value in OUTPUTS.items()}
    backend = s3_arguments(moto, "states")
    s3_client(moto).put_object(Bucket="states", Key=backend["key"], Body=json.dumps(state))
    ansible = Ansible("default", folder)
    ansible.configure(backend_type="s3", backend_config=backend)
    return ansible


def measure(folder, options):
    rounds = 1 if options.quick else 3
    with serve_moto(folder) as moto:
        ansible = prepare(folder, moto)
        for one_task, label in ((True, "in one task"), (False, "in five tasks")):
            times = medians(*(playbook(ansible, way, one_task=one_task) for way in WAYS), rounds=rounds)
            (_, plain), *others = zip(WAYS, times, strict=True)
            for way, seconds in others:
                yield Ratio(f"100 hosts, 5 {way} lookups {label} / variables", seconds, plain, 1.5)
