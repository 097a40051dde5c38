# An ECS service whose deployments keep the count that autoscaling, or a person, last gave it.

terraform {
  required_providers {
    aws      = { source = "registry.terraform.io/hashicorp/aws" }
    external = { source = "registry.terraform.io/hashicorp/external" }
  }
}

variable "region" { default = "eu-central-1" }
variable "cluster" { default = "shop-prod" }
variable "image" { default = "nginx:stable" }
variable "subnets" { type = list(string) }
variable "security_groups" { type = list(string) }

provider "aws" {
  region = var.region
}

data "external" "api_count" {
  program = ["handoff-terraform", "ecs-desired-count"]
  query = {
    service = "api"
    cluster = var.cluster
    region  = var.region
    minimum = 2
  }
}

resource "aws_ecs_cluster" "shop" {
  name = var.cluster
}

resource "aws_ecs_task_definition" "api" {
  family                   = "api"
  requires_compatibilities = ["FARGATE"]
  network_mode             = "awsvpc"
  cpu                      = 256
  memory                   = 512
  container_definitions    = jsonencode([{ name = "api", image = var.image }])
}

resource "aws_ecs_service" "api" {
  name            = "api"
  cluster         = aws_ecs_cluster.shop.id
  task_definition = aws_ecs_task_definition.api.arn
  launch_type     = "FARGATE"
  desired_count   = data.external.api_count.result.desired_count

  network_configuration {
    subnets         = var.subnets
    security_groups = var.security_groups
  }
}

output "desired_count" {
  value = aws_ecs_service.api.desired_count
}
