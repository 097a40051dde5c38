"""The deployment roles beside Terraform alone. No machine is contacted."""

import itertools

import boto3

from benchmarks.measure import Ratio, medians
from support.fleet import WEB, Fleet, on_localhost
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
}}
"""
ROLL = {"hosts": "tf_replacing", "serial": 1, "gather_facts": False, "roles": ["handoff.terraform.replace"]}


def measure(folder, options):
    if not options.quick:
        yield from on_aws(folder)
    # These are made in no time, which shows our cost alone.
    yield from compare(Fleet("default", folder / "instant").lay_out(WEB), "terraform_data", ["a", "b"], (None, None))


def on_aws(folder):
    with serve_moto(folder) as moto:
        images = boto3.client("ec2", REGION, endpoint_url=moto).describe_images()["Images"]
        fleet = Fleet("default", folder / "aws").lay_out(MAIN, connect_via="private_ip")
        fleet.terraform.env["AWS_ENDPOINT_URL"] = fleet.ansible.env["AWS_ENDPOINT_URL"] = moto
        yield from compare(fleet, "aws_instance", [image["ImageId"] for image in images], (1.2, 1.5))


def compare(fleet, kind, images, targets):
    images = itertools.cycle(images)
    plan, apply, finish = map(on_localhost, ("plan", "apply", "finish"))
    fleet.ansible.write("ansible.cfg", "")
    fleet.ansible.write("at_once.yml", [plan, apply, finish])
    fleet.ansible.write("rolling.yml", [plan, ROLL, apply, finish])
    fleet.run(playbook="at_once.yml", image=next(images))

    def ours(playbook):
        assert len(fleet.run(playbook=playbook, image=next(images)).result("Apply the plan")["replaced"]) == 3

    def whole_apply():
        assert "3 added" in fleet.terraform.apply(f"-var=image={next(images)}").stdout

    def targeted_applies():
        image = f"-var=image={next(images)}"
        assert all("1 added" in fleet.terraform.apply(image, f"-target={kind}.web[{n}]").stdout for n in range(3))

    at_once, whole, rolling, targeted = medians(
        lambda: ours("at_once.yml"), whole_apply, lambda: ours("rolling.yml"), targeted_applies, rounds=3
    )
    yield Ratio(f"3 {kind} replaced by the roles / by terraform apply", at_once, whole, targets[0])
    yield Ratio(f"a third of a whole roll of 3 {kind} / one targeted apply", rolling / 3, targeted / 3, targets[1])
