"""The `output` and `resource` lookups and the `to_env` filter, through ansible-playbook."""

import json
import re

import pytest

from support.expressions import evaluate
from support.front_door import Ansible
from support.terraform import Terraform

TEMPLATES = ["{{ 7 * 7 }}", "#jinja2:variable_start_string:'<',variable_end_string:'>'\n<7 * 7>"]
DISKS = [{"device_name": f"/dev/xvd{letter}", "volume_id": f"vol-{letter}", "type": "gp3"} for letter in "fg"]


def resource(address, instances, module=None, sensitive=()):
    """`instances` maps each key, or None, to its attributes."""
    *data, kind, name = address.split(".")
    marks = [[{"type": "get_attr", "value": step} for step in path] for path in sensitive]
    return {
        **({"module": module} if module else {}),
        "mode": "data" if data else "managed",
        "type": kind,
        "name": name,
        "instances": [
            {"attributes": attributes, "sensitive_attributes": marks, **({} if key is None else {"index_key": key})}
            for key, attributes in instances.items()
        ],
    }


def state(resources=(), secret=(), **outputs):
    members = {
        name: {"value": value, "type": "dynamic", "sensitive": name in secret} for name, value in outputs.items()
    }
    return {"version": 4, "serial": 1, "lineage": "test", "outputs": members, "resources": list(resources)}


BASTION = {"id": "i-b", "private_ip": "10.0.0.1", "public_ip": "192.0.2.1", "user_data": "canary"}
FILES = {
    "terraform.tfstate": state(
        [
            resource("aws_instance.web", {n: {"id": f"i-{n}", "private_ip": f"10.0.1.{n}"} for n in (10, 2)}),
            resource("aws_instance.bastion", {None: BASTION}),
            resource("aws_instance.db", {0: {"id": "i-d", "private_ip": "10.0.2.1", "disks": DISKS}}, "module.db"),
            resource("data.aws_instance.bastion", {None: BASTION}),
            resource("aws_eip.bastion", {None: {"id": "eip-1", "instance": "i-b", "public_ip": "192.0.2.9"}}),
            resource("aws_lb.public", {}),
            resource("aws_lb.internal", {0: {"id": "lb-1", "port": 443, "rules": [], "note": None}}),
            resource("aws_subnet.private", {"zone10": {"id": "subnet-10"}, "zone2": {"id": "subnet-2"}}),
            resource("thing.app", {None: {"env": {"A": "1", "B": "canary"}}}, sensitive=[("env", "B")]),
            resource("thing.text", {None: {"lines": TEMPLATES}}),
        ],
        secret=["password"],
        web_ips=["10.0.1.2"],
        port=443,
        enabled=False,
        password="canary",
        lines=TEMPLATES,
    ),
    "other/terraform.tfstate": state(port=80, enabled=False, zone="b"),
    "old.tfstate": {
        "version": 3,
        "modules": [
            {
                "path": ["root"],
                "outputs": {"ip": {"type": "string", "value": "10.1.0.1"}},
                "resources": {
                    "aws_instance.ci": {
                        "type": "aws_instance",
                        "primary": {
                            "id": "i-c",
                            "attributes": {
                                "id": "i-c",
                                "ebs_block_device.#": "1",
                                "ebs_block_device.4023988449.device_name": "/dev/xvdf",
                                "ebs_block_device.4023988449.volume_id": "vol-9",
                            },
                        },
                    }
                },
            }
        ],
    },
}

VALUES = {
    "lookup(OUTPUT, 'web_ips')": ["10.0.1.2"],
    "query(OUTPUT, 'port', ['enabled', 'password'])": [443, False, "canary"],
    "query(OUTPUT, [])": [],
    "lookup(OUTPUT)": {"web_ips": ["10.0.1.2"], "port": 443, "enabled": False, "lines": TEMPLATES},
    "query(OUTPUT, 'absent', 'port', default=none)": [None, 443],
    "lookup(OUTPUT, 'port', project_path='other')": 80,
    "query(OUTPUT, 'zone', 'enabled', project_path=['.', 'other'])": ["b", False],
    "lookup(OUTPUT, 'ip', state_file='old.tfstate')": "10.1.0.1",
    "lookup(OUTPUT, 'port', workspace='new', missing_state='empty', default=1)": 1,
    "query(RESOURCE, 'aws_instance.*', attribute='private_ip')": ["10.0.0.1", "10.0.1.2", "10.0.1.10", "10.0.2.1"],
    "lookup(RESOURCE, 'aws_instance.ci', attribute='ebs_block_device[0].volume_id', OLD)": "vol-9",
    "lookup(RESOURCE, 'aws_instance.ci', attribute='ebs_block_device[device_name=/dev/xvdf].volume_id', OLD)": "vol-9",
    "lookup(RESOURCE, 'aws_lb.public[*]', 'aws_lb.internal[*]', attribute='id')": "lb-1",
    "lookup(RESOURCE, 'aws_subnet.private', attribute='id', by='key')": {"zone2": "subnet-2", "zone10": "subnet-10"},
    "lookup(RESOURCE, 'aws_subnet.private', by='key') | list": ["zone2", "zone10"],
    "lookup(RESOURCE, 'module.db', attribute='id', by='address')": {"module.db.aws_instance.db[0]": "i-d"},
    "lookup(RESOURCE, 'aws_lb.public', by='key', default={})": {},
    "query(RESOURCE, 'aws_instance.bastion', 'data.*.*', attribute='public_ip')": ["192.0.2.9", "192.0.2.1"],
    "lookup(RESOURCE, 'aws_lb.internal[0]')": {"id": "lb-1", "port": 443, "rules": [], "note": None},
    "lookup(RESOURCE, 'aws_lb.internal', attribute='rules[].id')": [],
    "lookup(RESOURCE, 'module.db', attribute='disks[][type=gp3].volume_id')": ["vol-f", "vol-g"],
    "query(RESOURCE, 'aws_lb.public', 'aws_lb.internal', 'thing.app', attribute='port', default=0)": [0, 443, 0],
    "query(RESOURCE, 'aws_lb.public[*]', default=[])": [],
    "lookup(RESOURCE, 'aws_instance.web[2]', attribute='id', details=true)": {
        "address": "aws_instance.web[2]",
        "module": "",
        "type": "aws_instance",
        "name": "web",
        "key": 2,
        "value": "i-2",
    },
    "lookup(RESOURCE, 'aws_instance.bastion') | list": ["id", "private_ip", "public_ip"],
    "lookup(RESOURCE, 'aws_instance.bastion', attribute='user_data')": "canary",
    "lookup(RESOURCE, 'thing.app', attribute='env')": {"A": "1"},
    "lookup(RESOURCE, 'thing.app', attribute='env.*')": ["1"],
    "lookup(RESOURCE, 'thing.app', attribute='env.B')": "canary",
    "lookup(RESOURCE, 'thing.app', include_sensitive=true)": {"env": {"A": "1", "B": "canary"}},
}
ERRORS = {
    "lookup(OUTPUT, 'web_ip')": r"no output 'web_ip' in \S*terraform.tfstate. Did you mean 'web_ips'",
    "lookup(OUTPUT, 'port', project='other')": "'project' is not an option. Did you mean 'project_path'",
    "lookup(OUTPUT, 'port', project_path=['.', 'other'])": "'port' differs between",
    "lookup(OUTPUT, 'port', state_file='absent.tfstate', default=1)": "absent.tfstate",
    "lookup(RESOURCE)": "No resource is named",
    "lookup(RESOURCE, 'aws_instance.bastoin')": "Did you mean 'aws_instance.bastion'",
    "lookup(RESOURCE, 'aws_lb.public[*]', 'aws_lb.other[*]')": "Nothing matches aws_lb.public",
    "lookup(RESOURCE, 'aws_instance.web', attribute='privat_ip')": "Did you mean 'private_ip'",
    "lookup(RESOURCE, 'module.db', attribute='disks[].volum_id')": "Did you mean 'volume_id'",
    "lookup(RESOURCE, 'module.db', attribute='disks[2]')": "No element has that position",
    "lookup(RESOURCE, 'module.db', attribute='disks[type=gp3].volume_id')": "matches 2 values",
    "lookup(RESOURCE, 'aws_instance.bastion', by='key')": "so no key",
    "lookup(RESOURCE, 'module.db', 'aws_lb.internal', by='key')": "have the same key",
}


def spelt(expression):
    expression = expression.replace("OLD", "state_file='old.tfstate'")
    return re.sub("OUTPUT|RESOURCE", lambda name: f"'handoff.terraform.{name[0].lower()}'", expression)


def write_states(ansible):
    for name, content in FILES.items():
        ansible.write(name, json.dumps(content))


@pytest.fixture(scope="module")
def results(core, tmp_path_factory):
    ansible = Ansible(core, tmp_path_factory.mktemp("lookups"))
    write_states(ansible)
    return evaluate(ansible, list(map(spelt, VALUES | ERRORS)), cwd=tmp_path_factory.mktemp("elsewhere"))


@pytest.mark.parametrize("expression", VALUES)
def test_value(results, expression):
    assert results[spelt(expression)] == VALUES[expression]


@pytest.mark.parametrize("expression", ERRORS)
def test_error(results, expression):
    with pytest.raises(ValueError, match=ERRORS[expression]):
        raise results[spelt(expression)]


@pytest.mark.every_core
def test_state_stays_text_through_facts_and_to_env(ansible):
    write_states(ansible)
    facts = {
        "output": spelt("{{ lookup(OUTPUT, 'lines') }}"),
        "attribute": spelt("{{ lookup(RESOURCE, 'thing.text', attribute='lines') }}"),
    }
    show = {
        "name": "show",
        "command": "printenv App__Lines__0 App__Lines__1 App__Again__0",
        "environment": "{{ settings | handoff.terraform.to_env }}",
        "vars": {"settings": {"App": {"Lines": "{{ output }}", "Again": "{{ attribute }}"}}},
    }
    run = ansible.tasks([{"set_fact": facts}, show], "-e", "ansible_python_interpreter={{ansible_playbook_python}}")
    assert run.result("show")["stdout"] == "\n".join([*TEMPLATES, TEMPLATES[0]])
    assert run.stderr == ""


def test_an_apply_in_the_same_playbook_is_seen(ansible, tmp_path):
    terraform = Terraform(tmp_path)
    (tmp_path / "main.tf").write_text(
        'variable "n" { type = number }\n'
        'resource "terraform_data" "item" { count = var.n }\n'
        'output "ids" { value = terraform_data.item[*].id }\n'
    )
    terraform.apply("-var", "n=1")
    read = {"msg": spelt("{{ [lookup(OUTPUT, 'ids'), query(RESOURCE, 'terraform_data.item', attribute='id')] }}")}
    apply = {"raw": f"{terraform.binary} apply -auto-approve -var n=12"}
    run = ansible.tasks([{"name": "before", "debug": read}, apply, {"name": "after", "debug": read}], env=terraform.env)
    ids = terraform.outputs()["ids"]
    assert len(ids) == 12
    assert run.result("before")["msg"] == [ids[:1], ids[:1]]
    assert run.result("after")["msg"] == [ids, ids]
