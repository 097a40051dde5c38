resource "terraform_data" "shell" {
  connection {
    host        = local.hosts[0]
    port        = var.port
    user        = var.user
    private_key = file(var.key)
  }
  provisioner "remote-exec" {
    inline = [
      "x=four; echo $${x} $${#x} $${y:-${var.port}} > log",
      "echo docker inspect --format '{{.ID}}' '{% raw %}' \"a: b\" 'C:\\new' >> log",
      "echo '{{.Name}}' ${var.user} 100%%{ >> log",
      <<-EOT
        cat >> log <<'END'
          indented ${var.port}
        # no comment
        END
      EOT
    ]
  }
}
