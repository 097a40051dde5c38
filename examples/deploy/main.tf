# Web machines and an ECS service. `make demo-deploy` takes this through its whole life against moto.

terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
  backend "s3" {
    bucket         = "shop-states"
    key            = "shop.tfstate"
    region         = "eu-central-1"
    use_path_style = true
  }
}

provider "aws" {
  region = "eu-central-1"
}

variable "ami" { type = string }
variable "web_count" { type = number }
variable "api_count" { type = number }

# On loopback, so that servers on the controller can play the machines.
resource "aws_vpc" "main" {
  cidr_block = "127.20.0.0/16"
}

resource "aws_subnet" "private" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "127.20.1.0/28"
}

resource "aws_instance" "web" {
  count         = var.web_count
  ami           = var.ami
  instance_type = "t3.micro"
  subnet_id     = aws_subnet.private.id
  tags          = { Name = "web", Role = "web", Number = count.index }
}

resource "aws_ecs_cluster" "shop" {
  name = "shop"
}

resource "aws_ecs_task_definition" "api" {
  family                = "api"
  network_mode          = "awsvpc"
  container_definitions = jsonencode([{ name = "api", image = "nginx:stable", memory = 128 }])
}

resource "aws_ecs_service" "api" {
  name            = "api"
  cluster         = aws_ecs_cluster.shop.id
  task_definition = aws_ecs_task_definition.api.arn
  desired_count   = var.api_count

  network_configuration {
    subnets         = [aws_subnet.private.id]
    security_groups = [aws_vpc.main.default_security_group_id]
  }
}
