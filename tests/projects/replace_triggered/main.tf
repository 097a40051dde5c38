variable "release" { default = "1.0" }

resource "terraform_data" "release" {
  input = var.release
}

resource "terraform_data" "rollout" {
  provisioner "local-exec" {
    command = "echo ${terraform_data.release.output} >> out/log"
  }
  lifecycle {
    replace_triggered_by = [terraform_data.release]
  }
}

resource "null_resource" "setup" {
  triggers = { release = var.release }
  provisioner "local-exec" {
    command = "echo ${var.release} >> out/setup"
  }
  lifecycle {
    ignore_changes = [triggers]
  }
}
