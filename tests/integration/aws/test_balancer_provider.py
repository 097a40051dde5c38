"""The module balancer on a state that the AWS provider wrote."""

import pytest

from support.terraform import Terraform

MAIN = """
terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

provider "aws" {
  region                  = "eu-west-1"
  skip_metadata_api_check = true
}

variable "by_id" {}
variable "by_ip" {}
variable "classic" {}

resource "aws_instance" "web" {
  ami           = "ami-12345678"
  instance_type = "t3.nano"
  tags          = { Name = "web" }
}

resource "aws_lb_target_group_attachment" "by_id" {
  target_group_arn = var.by_id
  target_id        = aws_instance.web.id
}

resource "aws_lb_target_group_attachment" "by_ip" {
  target_group_arn = var.by_ip
  target_id        = aws_instance.web.private_ip
  port             = 8080
}

resource "aws_elb_attachment" "classic" {
  elb      = var.classic
  instance = aws_instance.web.id
}
"""


@pytest.mark.slow
def test_draining_and_serving_leave_nothing_to_plan(ansible, aws, estate):
    balancers = {
        "by_id": estate.value(estate.group("id")),
        "by_ip": estate.value(estate.group("ip", TargetType="ip")),
        "classic": estate.value(estate.classic(estate.instance("other"))),
    }
    ansible.write("project/main.tf", MAIN)
    variables = {f"TF_VAR_{name}": value for name, value in balancers.items()}
    terraform = Terraform(ansible.folder / "project", providers=["aws"], env=variables)
    terraform.init()
    terraform.apply()
    inventory = ansible.configure(state_file="project/terraform.tfstate")

    def members_after(state):
        tasks = [{"handoff.terraform.balancer": {"state": state}}]
        ansible.playbook([{"hosts": "web", "gather_facts": False, "tasks": tasks}], inventory=inventory)
        return [len(aws.healthy(balancer)) for balancer in balancers.values()]

    aws.seconds_to_drain = aws.seconds_to_turn_healthy = 1
    assert members_after("drained") == [0, 0, 1]
    assert "3 to add" in terraform.run("plan", "-no-color").stdout
    assert members_after("serving") == [1, 1, 2]
    assert terraform.run("plan", "-detailed-exitcode", check=False).returncode == 0
