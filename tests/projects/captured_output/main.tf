variable "word" { default = "first" }

resource "terraform_data" "name" {
  triggers_replace = var.word
}

locals {
  captured = "${path.module}/stdout.${terraform_data.name.id}"
}

resource "terraform_data" "command" {
  triggers_replace = local.captured
  provisioner "local-exec" {
    command = "printf ${var.word} > ${local.captured}"
  }
}

resource "terraform_data" "result" {
  depends_on       = [terraform_data.command]
  triggers_replace = fileexists(local.captured) ? file(local.captured) : ""
  provisioner "local-exec" {
    command = "echo got ${self.triggers_replace} >> out/log"
  }
}
