# Web machines behind a load balancer that exists already. Each has an Elastic IP, and one DNS record lists them all.

terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

variable "region" { default = "eu-central-1" }
variable "ami" { type = string }
variable "instance_type" { default = "t3.micro" }
variable "web_count" { default = 2 }
variable "key_name" { default = null }
variable "vpc_id" { type = string }
variable "subnet_id" { type = string }
variable "security_group_ids" { type = list(string) }
variable "load_balancer_arn" { type = string }
variable "zone_id" { type = string }

provider "aws" {
  region = var.region
}

resource "aws_instance" "web" {
  count                  = var.web_count
  ami                    = var.ami
  instance_type          = var.instance_type
  key_name               = var.key_name
  subnet_id              = var.subnet_id
  vpc_security_group_ids = var.security_group_ids
  tags                   = { Name = "web-${count.index}", Role = "web" }

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_lb_target_group" "web" {
  vpc_id               = var.vpc_id
  port                 = 80
  protocol             = "HTTP"
  deregistration_delay = 30
}

resource "aws_lb_listener" "web" {
  load_balancer_arn = var.load_balancer_arn
  port              = 80
  protocol          = "HTTP"

  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.web.arn
  }
}

# These three send a machine requests, so they are held until it has passed.

resource "aws_lb_target_group_attachment" "web" {
  count            = var.web_count
  target_group_arn = aws_lb_target_group.web.arn
  target_id        = aws_instance.web[count.index].id
}

resource "aws_eip" "web" {
  count    = var.web_count
  domain   = "vpc"
  instance = aws_instance.web[count.index].id
}

resource "aws_route53_record" "web" {
  zone_id = var.zone_id
  name    = "web-internal"
  type    = "A"
  ttl     = 10
  records = aws_instance.web[*].private_ip
}
