variable "steps" { default = ["one", "two"] }

resource "null_resource" "scripts" {
  connection {
    host        = local.hosts[0]
    port        = var.port
    user        = var.user
    private_key = file(var.key)
    timeout     = "1m"
  }
  provisioner "remote-exec" {
    script = "two.sh"
  }
  provisioner "remote-exec" {
    scripts = [for step in var.steps : "${path.module}/${step}.sh"]
  }
}
