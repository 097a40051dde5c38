variable "plain" { default = "{{.ID}}" }
variable "from_file" { default = "default" }
variable "from_auto" { default = "default" }
variable "packages" { type = list(string) }

locals {
  all     = "${var.plain} ${var.from_file} ${var.from_auto}"
  install = [for name in var.packages : "echo install ${name} >> log"]
}

resource "terraform_data" "it" {
  connection {
    host        = local.hosts[0]
    port        = var.port
    user        = var.user
    private_key = file(var.key)
  }
  provisioner "remote-exec" {
    inline = concat(["echo ${local.all} > log"], local.install)
  }
}
