variable "name" { type = string }
variable "copies" { default = 1 }
variable "login" {}

module "inner" {
  source = "./inner"
  name   = var.name
}

resource "terraform_data" "copy" {
  count = var.copies
  connection {
    host        = var.login.host
    port        = var.login.port
    user        = var.login.user
    private_key = var.login.key
  }
  provisioner "file" {
    source      = "${path.module}/motd"
    destination = "${module.inner.label}.${count.index}"
  }
}

output "label" { value = module.inner.label }
