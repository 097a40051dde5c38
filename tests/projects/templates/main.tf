resource "terraform_data" "it" {
  connection {
    host        = local.hosts[0]
    port        = var.port
    user        = var.user
    private_key = file(var.key)
  }
  provisioner "file" {
    content     = templatefile("${path.module}/proxy.tftpl", { hosts = local.hosts, port = var.port })
    destination = "proxy.conf"
  }
  provisioner "file" {
    content     = file("settings.json")
    destination = "settings.json"
  }
  provisioner "file" {
    content     = <<-EOT
      {"hosts": ${jsonencode(local.hosts)},
        "debug": ${var.port < 0}}
    EOT
    destination = "hosts.json"
  }
}
