"""States of any size, made of copies of a real `aws_instance` and, as in real states, two other resources for each."""

import json
from ipaddress import IPv4Address

from support.states import ESTATE

ROLES = ["web", "db", "cache", "queue", "batch", "search", "proxy"]
PER_MODULE = 50


def _machine(template, number):
    role = ROLES[number % len(ROLES)]
    tags = {
        "Name": f"{role}-{number}",
        "Role": role,
        "Environment": ["prod", "staging", "dev"][number % 3],
        "Team": f"team{number % 40}",
    }
    own = {
        "id": f"i-{number:017x}",
        "private_ip": str(IPv4Address("127.16.0.1") + number),
        "public_ip": str(IPv4Address("127.64.0.1") + number),
        "tags": tags,
        "tags_all": tags,
        "user_data": None,
    }
    return {**template, "index_key": number % PER_MODULE, "attributes": template["attributes"] | own}


def _subnet(template, number):
    attributes = template["attributes"] | {"id": f"subnet-{number:017x}"}
    return {**template, "index_key": number % (2 * PER_MODULE), "attributes": attributes}


def grow(count, start=0):
    """The text of a state whose machines are numbered from `start`."""
    state = json.loads(ESTATE.read_bytes())
    by_name = {(each["type"], each["name"]): each for each in state["resources"] if each["mode"] == "managed"}
    web, subnet = by_name["aws_instance", "web"], by_name["aws_subnet", "private"]
    state["outputs"], state["resources"] = {}, []
    for first in range(start, start + count, PER_MODULE):
        last, module = min(first + PER_MODULE, start + count), f"module.cell[{first // PER_MODULE}]"
        machines = [_machine(web["instances"][0], number) for number in range(first, last)]
        subnets = [_subnet(subnet["instances"][0], number) for number in range(2 * first, 2 * last)]
        state["resources"] += [
            {**web, "module": module, "name": "node", "instances": machines},
            {**subnet, "module": module, "instances": subnets},
        ]
    return json.dumps(state, indent=2)
