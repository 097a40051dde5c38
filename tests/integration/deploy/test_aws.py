"""Deployments with the AWS provider, against moto. No connection is made to a machine."""

import boto3
import pytest

from support.rehearsal import Rehearsal
from support.terraform import require_provider

REGION = "eu-west-2"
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
INSTANCES = """
resource "aws_instance" "web" {
  for_each      = toset(["a", "b"])
  ami           = var.image
  instance_type = "t3.micro"
  subnet_id     = aws_subnet.main.id
  tags          = { Name = "web-${each.key}" }
  lifecycle { create_before_destroy = true }
}
resource "aws_lb_target_group" "web" {
  port     = 80
  protocol = "HTTP"
  vpc_id   = aws_vpc.main.id
}
resource "aws_lb_target_group_attachment" "member" {
  count            = 2
  target_group_arn = aws_lb_target_group.web.arn
  target_id        = aws_instance.web[["b", "a"][count.index]].id
}
resource "aws_ssm_parameter" "addresses" {
  name  = "addresses"
  type  = "String"
  value = join(",", [for web in aws_instance.web : web.private_ip])
}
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


@pytest.mark.slow
def test_a_new_ami_is_rolled_with_each_machines_attachment(fleet, images):
    fleet.lay_out(PROVIDER + INSTANCES, connect_via="private_ip").build(image=images[0])
    assert Rehearsal(fleet, [1], image=images[1]).complete().turns == [
        (["web-a"], {"web[a]", "member[1]", "addresses"}),
        (["web-b"], {"web[b]", "member[0]", "addresses"}),
    ]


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
