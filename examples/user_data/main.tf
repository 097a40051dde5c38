# A machine whose user data is whatever a script prints.

terraform {
  required_providers {
    aws      = { source = "registry.terraform.io/hashicorp/aws" }
    external = { source = "registry.terraform.io/hashicorp/external" }
  }
}

variable "region" { default = "eu-central-1" }
variable "ami" { type = string }

provider "aws" {
  region = var.region
}

data "external" "cloud_init" {
  program = ["handoff-terraform", "external", "--", "sh", "${path.module}/cloud-init.sh"]
  query = {
    hostname = "web-1"
    role     = "web"
  }
}

resource "aws_instance" "web" {
  ami           = var.ami
  instance_type = "t3.micro"
  user_data     = data.external.cloud_init.result.stdout
}

output "instance_id" {
  value = aws_instance.web.id
}
