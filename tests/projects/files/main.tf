resource "terraform_data" "files" {
  connection {
    host        = local.hosts[0]
    port        = var.port
    user        = var.user
    private_key = file(var.key)
  }
  # A replacement meets the same machine, where Terraform would put the folder inside its first copy.
  provisioner "remote-exec" {
    inline = ["rm -rf www flat"]
  }
  provisioner "file" {
    source      = "app.conf"
    destination = "app.conf"
  }
  provisioner "file" {
    source      = "${path.module}/site"
    destination = "www"
  }
  provisioner "remote-exec" {
    inline = ["mkdir flat"]
  }
  provisioner "file" {
    source      = "./site/"
    destination = "flat"
  }
  provisioner "file" {
    content     = "port: ${var.port}\n\n"
    destination = "my notes"
  }
}
