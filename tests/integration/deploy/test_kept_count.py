"""A live service at 7 tasks gets a new address, with the AWS provider against moto."""

import boto3
import pytest

from support.terraform import require_provider

REGION = "eu-south-1"
PROJECT = """
terraform {
  required_providers {
    aws      = { source = "registry.terraform.io/hashicorp/aws" }
    external = { source = "registry.terraform.io/hashicorp/external" }
  }
}
provider "aws" {
  region                      = "eu-south-1"
  skip_credentials_validation = true
}
resource "aws_ecs_service" "%(name)s" {
  name            = "api"
  cluster         = "%(cluster)s"
  task_definition = "app:1"
  desired_count   = %(count)s
  network_configuration {
    subnets         = ["%(subnet)s"]
    security_groups = ["%(group)s"]
  }
}
"""
IMPORT = 'import {\n  to = aws_ecs_service.api\n  id = "%s/api"\n}\n'
MISTYPED = {"cluster": "shpo", "region": REGION, "minimum": 2}


class Live:
    def __init__(self, fleet, cluster):
        self.fleet, self.cluster, self.ecs = fleet, cluster, boto3.client("ecs", REGION)
        self.ecs.create_cluster(clusterName=cluster)
        containers = [{"name": "app", "image": "app", "memory": 128}]
        self.ecs.register_task_definition(family="app", networkMode="awsvpc", containerDefinitions=containers)
        # The provider crashes on what moto says of a service that has no network.
        ec2 = boto3.client("ec2", REGION)
        subnet = ec2.describe_subnets()["Subnets"][0]["SubnetId"]
        group = ec2.describe_security_groups()["SecurityGroups"][0]["GroupId"]
        network = {"awsvpcConfiguration": {"subnets": [subnet], "securityGroups": [group]}}
        self.ecs.create_service(
            cluster=cluster, serviceName="api", taskDefinition="app", desiredCount=7, networkConfiguration=network
        )
        self._fixed = {"cluster": cluster, "subnet": subnet, "group": group}

    def declare(self, more, name="api", count="var.n"):
        self.fleet.declare(PROJECT % {"name": name, "count": count, **self._fixed} + more)

    @property
    def count(self):
        return self.ecs.describe_services(cluster=self.cluster, services=["api"])["services"][0]["desiredCount"]


@pytest.fixture
def live(fleet, moto, monkeypatch, tmp_path):
    for name in ("aws", "external"):
        require_provider(name)
    monkeypatch.setenv("AWS_ENDPOINT_URL", moto)
    live = Live(fleet.lay_out(""), tmp_path.name)
    live.declare(IMPORT % live.cluster)
    return live


def test_apply_refuses_a_first_count_from_the_lookup(live):
    count = "{{ lookup('handoff.terraform.ecs_desired_count', 'api', **mistyped) | int }}"
    tasks = [
        {"set_fact": {"n": count}, "vars": {"mistyped": MISTYPED}},
        {"handoff.terraform.apply": {"project_path": "terraform"}, "environment": {"TF_VAR_n": "{{ n }}"}},
    ]
    run = live.fleet.ansible.tasks(tasks, check=False)
    assert "from 7 tasks to 2" in run.output
    assert (run.code, live.count) == (2, 7)


@pytest.mark.slow
def test_a_deployment_keeps_the_count_or_stops(live):
    def deploy(entry, **options):
        services = {"n": entry} if entry else {}
        return live.fleet.run(playbook="deploy", handoff_ecs_services=services, **options).output

    assert "from 7 tasks to 2" in deploy({"service": "api", **MISTYPED}, check=False)
    assert "keep the live ECS count: n = 7" in deploy({"service": "aws_ecs_service.api", "minimum": 2})

    moved = "moved {\n  from = aws_ecs_service.api\n  to = aws_ecs_service.web\n}\n"
    live.declare(moved, "web")
    assert "keep the live ECS count: n = 7" in deploy({"service": "aws_ecs_service.web", "minimum": 2})

    query = '{ service = "mail", cluster = "other", region = "eu-south-1", minimum = 2, must_exist = false }'
    asked = f'data "external" "n" {{\n  program = ["handoff-terraform", "ecs-desired-count"]\n  query = {query}\n}}\n'
    live.declare(asked, "web", "data.external.n.result.desired_count")
    assert "data.external.n lacks its live count" in deploy(None, check=False)
    assert live.count == 7
