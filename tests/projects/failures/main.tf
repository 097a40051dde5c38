resource "terraform_data" "it" {
  connection {
    host        = local.hosts[0]
    port        = var.port
    user        = var.user
    private_key = file(var.key)
  }
  provisioner "remote-exec" {
    inline     = ["test -e failed || touch failed", "exit 3"]
    on_failure = continue
  }
  provisioner "file" {
    content     = "lost"
    destination = "lost"
    on_failure  = continue
    connection {
      host    = "127.21.0.99"
      timeout = "1s"
    }
  }
  provisioner "remote-exec" {
    inline = ["false", "echo went on >> log"]
  }
}
