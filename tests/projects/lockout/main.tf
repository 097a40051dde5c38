resource "terraform_data" "harden" {
  connection {
    host        = local.hosts[0]
    port        = var.port
    user        = var.user
    private_key = file(var.key)
    timeout     = "5s"
  }
  provisioner "remote-exec" {
    inline = ["echo hardened >> log", ": > '${var.key}.pub'"]
  }
}

resource "terraform_data" "report" {
  depends_on = [terraform_data.harden]
  provisioner "local-exec" {
    command = "echo reported >> out/log"
  }
}
