"""Deployments with the AWS provider, against moto. No connection is made to a machine."""

import json
import os
import shutil
import uuid

import boto3
import pytest

from support.balancer import aws_client, serve_balancer
from support.environment import ROOT
from support.fleet import site
from support.rehearsal import Rehearsal
from support.terraform import require_provider

REGION = "eu-west-2"
SECONDS = 8
"""How long a target takes to turn healthy, or to drain. The provider must not be so slow that it never sees that."""
WHOLE_LIFE = ["initial", "healthy", "draining", "unused", "terminated"]
BACKEND = 'terraform {\n  backend "local" { path = "%s" }\n}\n'
PROVIDER = f"""
terraform {{
  required_providers {{
    aws = {{ source = "registry.terraform.io/hashicorp/aws" }}
  }}
}}
provider "aws" {{
  region                      = "{REGION}"
  skip_credentials_validation = true
}}
resource "aws_vpc" "main" {{ cidr_block = "127.21.0.0/16" }}
resource "aws_subnet" "main" {{
  vpc_id     = aws_vpc.main.id
  cidr_block = "127.21.1.0/24"
}}
"""
SCALED = """
variable "counts" { type = map(number) }
resource "aws_ecs_cluster" "main" { name = "approved" }
resource "aws_ecs_task_definition" "app" {
  family                = "app"
  network_mode          = "awsvpc"
  container_definitions = jsonencode([{ name = "app", image = var.size, memory = 128 }])
}
resource "aws_ecs_service" "svc" {
  for_each        = var.counts
  name            = each.key
  cluster         = aws_ecs_cluster.main.id
  task_definition = aws_ecs_task_definition.app.arn
  desired_count   = each.value
  network_configuration {
    subnets         = [aws_subnet.main.id]
    security_groups = [aws_vpc.main.default_security_group_id]
  }
}
resource "aws_launch_template" "workers" { image_id = var.image }
resource "aws_autoscaling_group" "workers" {
  name                      = var.size
  min_size                  = 2
  max_size                  = 2
  vpc_zone_identifier       = [aws_subnet.main.id]
  wait_for_capacity_timeout = "0"
  force_delete              = true
  launch_template { id = aws_launch_template.workers.id }
}
"""


@pytest.fixture
def images(moto, monkeypatch):
    require_provider("aws")
    monkeypatch.setenv("AWS_ENDPOINT_URL", moto)
    return [image["ImageId"] for image in boto3.client("ec2", REGION).describe_images()["Images"]]


class Example:
    """A copy of examples/aws with one machine, whose roles run on the controller and only note their hosts."""

    def __init__(self, fleet, aws, images):
        self.fleet, self.aws = fleet, aws
        self.ec2, elbv2, self._dns = (aws_client(name, aws.url, REGION) for name in ("ec2", "elbv2", "route53"))
        name = uuid.uuid4().hex[:16]
        vpc = self.ec2.create_vpc(CidrBlock="127.22.0.0/16")["Vpc"]["VpcId"]
        subnets = [
            self.ec2.create_subnet(VpcId=vpc, CidrBlock=f"127.22.{number}.0/24", AvailabilityZone=REGION + zone)
            for number, zone in enumerate("ab")
        ]
        subnets = [subnet["Subnet"]["SubnetId"] for subnet in subnets]
        (balancer,) = elbv2.create_load_balancer(Name=name, Subnets=subnets)["LoadBalancers"]
        zone = self._dns.create_hosted_zone(Name=f"{name}.test", CallerReference=name)["HostedZone"]["Id"]
        self._zone = zone.rpartition("/")[2]
        variables = {
            "region": REGION,
            "ami": images[0],
            "web_count": 1,
            "vpc_id": vpc,
            "subnet_id": subnets[0],
            "security_group_ids": [
                self.ec2.create_security_group(GroupName=name, Description=name, VpcId=vpc)["GroupId"]
            ],
            "load_balancer_arn": balancer["LoadBalancerArn"],
            "zone_id": self._zone,
        }
        fleet.lay_out("")  # For its journal, and for the group_vars that keep every task on the controller.
        shutil.copytree(ROOT / "examples/aws", fleet.root, dirs_exist_ok=True)
        fleet.ansible.env["PATH"] = os.pathsep.join([str(fleet.terraform.binary.parent), os.environ["PATH"]])
        write = fleet.ansible.write
        write("terraform/terraform.tfvars.json", json.dumps(variables))
        write("terraform/backend.tf", BACKEND % (fleet.outside / "terraform.tfstate"))
        for role in ("web", "health_check"):
            write(f"roles/{role}/tasks/main.yml", [{"name": role, "raw": f"$NOTE {role} {{{{ tf_id }}}}"}])

    def build(self, *, without=()):
        """Apply with Terraform alone, and return the machine's id once it is healthy."""
        blocks = (f'resource "{kind}" "web" {{ count = 0 }}\n' for kind in without)
        self.fleet.ansible.write("terraform/override.tf", "".join(blocks))
        self.fleet.build()
        self.aws.seconds_to_turn_healthy = 0
        assert self.serving() == [self.machine()["id"]]
        self.aws.seconds_to_turn_healthy = SECONDS
        return self.machine()["id"]

    def stored(self, kind, name="web"):
        resources = json.loads((self.fleet.outside / "terraform.tfstate").read_text())["resources"]
        (found,) = (one for one in resources if (one["type"], one["name"]) == (kind, name))
        return found["instances"][0]["attributes"]

    def machine(self, name="web"):
        return self.stored("aws_instance", name)

    def serving(self):
        return self.aws.healthy(self.stored("aws_lb_target_group")["arn"])

    def pointed_at(self):
        """Return the instance that has the Elastic IP and the addresses in the record, as AWS tells them."""
        (address,) = self.ec2.describe_addresses(AllocationIds=[self.stored("aws_eip")["id"]])["Addresses"]
        records = self._dns.list_resource_record_sets(HostedZoneId=self._zone)["ResourceRecordSets"]
        listed = [value["Value"] for one in records if one["Type"] == "A" for value in one["ResourceRecords"]]
        return address["InstanceId"], listed

    def fewest_healthy(self):
        """Return the fewest targets that were healthy at any moment since the first one was."""
        states, counts = {}, []
        for event in self.aws.timeline:
            states[event.id] = event.state
            counts.append(list(states.values()).count("healthy"))
        return min(counts[counts.index(1) :])


@pytest.fixture
def example(fleet, moto, images, monkeypatch):
    with serve_balancer(moto, seconds_to_turn_healthy=SECONDS, seconds_to_drain=SECONDS) as aws:
        monkeypatch.setenv("AWS_ENDPOINT_URL", aws.url)
        yield Example(fleet, aws, images)


def test_a_target_is_healthy_at_every_moment_and_the_old_one_goes_once_it_is_unused(example, images):
    # The provider pauses for up to half a minute after each change of a record.
    old = example.build(without=["aws_route53_record", "aws_eip"])
    run = example.fleet.run(ami=images[1])
    new = example.machine()["id"]
    assert (example.fleet.journal(), example.serving()) == ([f"web {new}", f"health_check {new}"], [new])
    assert (example.fewest_healthy(), example.aws.history(old)) == (1, WHOLE_LIFE)
    assert (f"Waiting for {new}" in run.output, example.fleet.phases()) == (True, {})


@pytest.mark.slow
def test_the_address_and_the_record_go_back_from_a_bad_image_and_on_to_a_good_one(example, images):
    fleet, aws, old = example.fleet, example.aws, example.build()
    # The bad image passes the check on the machine, and fails one that comes after `switch`.
    plays = (fleet.root / "site.yml").read_text()
    fleet.ansible.write("site.yml", plays.replace("switch, ", "switch, late_check, "))
    fleet.ansible.write("roles/late_check/tasks/main.yml", [{"name": "check", "raw": "$NOTE late {{ ansible_host }}"}])
    elastic, private = example.stored("aws_eip")["public_ip"], example.machine()["private_ip"]
    failed = fleet.run(ami=images[1], fail_at=[f"late {elastic}"])
    assert ("The roll has stopped" in failed.output, fleet.phases()) == (True, {"aws_instance.web[0]": "failed"})
    assert (example.serving(), example.pointed_at()) == ([old], (old, [private]))
    host = fleet.ansible.inventory("inventory").hosts["web-0"]
    assert (host["tf_id"], host["ansible_host"]) == (old, elastic)
    bad = example.machine("web_handoff_failed")["id"]

    fleet.run(ami=images[2])
    new = example.machine()
    assert (example.serving(), example.pointed_at()) == ([new["id"]], (new["id"], [new["private_ip"]]))
    assert (example.fewest_healthy(), aws.history(old), aws.history(bad)) == (1, WHOLE_LIFE, WHOLE_LIFE)
    assert (new["public_ip"], fleet.is_settled(ami=images[2])) == (elastic, True)


@pytest.mark.slow
def test_an_approved_resize_goes_on_although_its_drain_has_removed_an_attachment(example):
    fleet, machine = example.fleet, example.build(without=["aws_route53_record", "aws_eip"])
    roles = ["drain", "handoff.terraform.replace", "health_check"]
    fleet.ansible.write("site.yml", site({"hosts": "tf_replacing:tf_updating", "serial": 1, "roles": roles}))
    fleet.ansible.write("roles/drain/tasks/main.yml", [{"handoff.terraform.balancer": {"state": "drained"}}])
    plan = fleet.outside / "approved.tfplan"
    fleet.run(instance_type="t3.large", handoff_plan_only=True, handoff_save_plan=plan)
    fleet.run(handoff_plan_file=plan, fail_at=[f"health_check {machine}"])
    assert (example.serving(), example.machine()["instance_type"]) == ([], "t3.large")

    fleet.run(handoff_plan_file=plan)
    assert fleet.journal() == [f"FAILED health_check {machine}", f"health_check {machine}"]
    assert (example.serving(), fleet.phases(), fleet.is_settled(instance_type="t3.large")) == ([machine], {}, True)


def test_an_approved_plan_keeps_a_count_that_has_moved_and_knows_a_groups_members(fleet, images, tmp_path):
    fleet.lay_out(PROVIDER + SCALED, autoscaling=True, connect_via="private_ip")
    fleet.build(image=images[0], counts="{api=2}")
    wanted = {"image": images[0], "counts": {"api": 2}, "size": "large"}
    services = {"handoff_ecs_services": {"counts": "aws_ecs_service.svc"}}
    Rehearsal(fleet, applies=False, handoff_save_plan=tmp_path / "plan", **wanted, **services)
    ecs = boto3.client("ecs", REGION)
    ecs.update_service(cluster="approved", service="api", desiredCount=9)

    deploy = Rehearsal(fleet, handoff_plan_file=tmp_path / "plan")
    old = deploy.groups["tf_destroying"]
    assert (len(old), deploy.plan["doomed"]) == (2, old)
    assert (len(deploy.complete().created), set(deploy.created) & set(old)) == (2, set())
    (service,) = ecs.describe_services(cluster="approved", services=["api"])["services"]
    assert (service["desiredCount"], service["taskDefinition"][-6:]) == (9, "/app:2")
    assert "live ECS counts have moved: counts from {'api': 2} to {'api': 9}" in deploy.log.output
