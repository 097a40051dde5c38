variable "port" { default = 22 }
variable "user" { default = "deploy" }
variable "key_file" { default = "~/.ssh/deploy" }

locals {
  shop = upper("shop")
}

resource "aws_instance" "web" {
  count         = 2
  ami           = "ami-1"
  instance_type = "t3.micro"
  tags          = { Name = "web-${count.index}" }

  connection {
    host        = self.private_ip
    port        = var.port
    user        = var.user
    private_key = file(var.key_file)
    agent       = false
  }

  provisioner "file" {
    content     = "${local.shop} ${cidrhost("10.0.1.0/24", count.index + 5)}"
    destination = "${self.id}.conf"
  }

  provisioner "remote-exec" {
    inline = ["echo ${self.id} >> provisioned"]
  }

  provisioner "local-exec" {
    command = "echo ${self.id} >> noted"
  }
}

resource "null_resource" "announce" {
  triggers = { shop = local.shop }

  provisioner "local-exec" {
    command = "echo ${join(",", aws_instance.web[*].id)} >> announced"
  }
}
