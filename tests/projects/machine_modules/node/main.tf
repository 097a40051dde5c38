terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

variable "role" {}
variable "address" {}
variable "ami" {}
variable "subnet" {}
variable "port" {}
variable "user" {}
variable "key" {}

resource "terraform_data" "label" { input = upper(var.role) }

resource "aws_instance" "this" {
  ami           = var.ami
  instance_type = "t3.micro"
  subnet_id     = var.subnet
  private_ip    = var.address
  connection {
    host        = self.private_ip
    port        = var.port
    user        = var.user
    private_key = file(var.key)
  }
  provisioner "remote-exec" {
    inline = ["echo ${var.role} ${terraform_data.label.output} >> log"]
  }
}

resource "terraform_data" "after" {
  connection {
    host        = aws_instance.this.private_ip
    port        = var.port
    user        = var.user
    private_key = file(var.key)
  }
  provisioner "remote-exec" {
    inline = ["echo after ${aws_instance.this.private_ip} >> log"]
  }
}
