"""The deployment roles beside Terraform alone. No machine is contacted."""

import itertools
import time
from functools import partial

import boto3

from benchmarks.bare_roll import write_floors
from benchmarks.measure import Ratio, medians
from support.fleet import CREATES_FIRST, Fleet, machine, on_localhost
from support.moto import serve_moto

REGION = "eu-west-1"
MAIN = f"""
provider "aws" {{ region = "{REGION}" }}
resource "aws_vpc" "main" {{ cidr_block = "127.20.0.0/16" }}
resource "aws_subnet" "main" {{
  vpc_id     = aws_vpc.main.id
  cidr_block = "127.20.1.0/24"
}}
resource "aws_instance" "web" {{
  count         = var.n
  ami           = var.image
  instance_type = "t3.micro"
  subnet_id     = aws_subnet.main.id
  {CREATES_FIRST}
}}
"""
MACHINES = 3
ROLL = {"hosts": "tf_replacing", "serial": 1, "gather_facts": False}


def measure(folder, options):
    if not options.quick:
        yield from on_aws(folder)
    # These are made in no time, which shows our cost alone.
    fleet = Fleet("default", folder / "instant").lay_out(machine("web", "count = var.n", more=CREATES_FIRST))
    yield from compare(fleet, "terraform_data", ["a", "b"], task_seconds=0, targets=(None, None, None))


def on_aws(folder):
    with serve_moto(folder) as moto:
        images = [
            image["ImageId"] for image in boto3.client("ec2", REGION, endpoint_url=moto).describe_images()["Images"]
        ]
        fleet = Fleet("default", folder / "aws").lay_out(MAIN, connect_via="private_ip")
        fleet.terraform.env["AWS_ENDPOINT_URL"] = fleet.ansible.env["AWS_ENDPOINT_URL"] = moto
        yield from compare(fleet, "aws_instance", images, task_seconds=20, targets=(1.15, 1.25, 1.15))


def compare(fleet, kind, images, *, task_seconds, targets):
    images = itertools.cycle(images)
    plan, apply, finish = map(on_localhost, ("plan", "apply", "finish"))
    own_tasks = {"tasks": [{"ansible.builtin.raw": f"sleep {task_seconds}"}]}
    fleet.ansible.write("ansible.cfg", "")
    fleet.ansible.write("at_once.yml", [plan, apply, finish])
    fleet.ansible.write("replace.yml", [plan, ROLL | {"roles": ["handoff.terraform.replace"]}, apply, finish])
    fleet.ansible.write("launch.yml", [plan, ROLL | {"roles": ["handoff.terraform.launch"]} | own_tasks, apply, finish])
    write_floors(fleet, serial=1, task_seconds=task_seconds)
    fleet.build(image=next(images), n=MACHINES)
    addresses = [f"-target={kind}.web[{number}]" for number in range(MACHINES)]

    def ours(playbook):
        run = fleet.run(playbook=playbook, image=next(images), n=MACHINES)
        assert len(run.result("Apply the plan")["replaced"]) == MACHINES

    def floor(playbook):
        before = fleet.objects()
        fleet.run(playbook=playbook, image=next(images), n=MACHINES)
        assert all(before[f"web[{n}]"]["id"] != fleet.objects()[f"web[{n}]"]["id"] for n in range(MACHINES))

    def terraform(*arguments):
        return fleet.terraform.apply(f"-var=n={MACHINES}", *arguments).stdout

    def whole_apply():
        assert f"{MACHINES} added" in terraform(f"-var=image={next(images)}")

    def one_apply_each():
        image = f"-var=image={next(images)}"
        assert all("1 added" in terraform(image, target) for target in addresses)

    def two_applies_each():
        """A launch needs one apply that makes a machine and one that destroys one. Their order costs nothing."""
        image = f"-var=image={next(images)}"
        for target in addresses:
            assert "1 destroyed" in terraform(image, target, "-destroy")
            time.sleep(task_seconds)
            assert "1 added" in terraform(image, target)

    def timed(*actions, share=1):
        return [seconds / share for seconds in medians(*actions, rounds=1)]

    roles, least, baseline = timed(partial(ours, "at_once.yml"), partial(floor, "floor_at_once.yml"), whole_apply)
    yield Ratio(f"{MACHINES} {kind} replaced by the roles / terraform apply", roles, baseline, targets[0])
    yield Ratio("  the floor / the same", least, baseline)
    rolls = partial(ours, "replace.yml"), partial(floor, "floor_roll.yml"), one_apply_each
    roles, least, baseline = timed(*rolls, share=MACHINES)
    yield Ratio("one batch under replace / one targeted apply", roles, baseline, targets[1])
    yield Ratio("  the floor / the same", least, baseline)
    launches = partial(ours, "launch.yml"), partial(floor, "floor_launch.yml"), two_applies_each
    roles, least, baseline = timed(*launches, share=MACHINES)
    yield Ratio("one batch under launch / two targeted applies and the tasks", roles, baseline, targets[2])
    yield Ratio("  the floor / the same", least, baseline)
