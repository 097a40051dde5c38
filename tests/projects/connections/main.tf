resource "terraform_data" "it" {
  connection {
    host        = local.hosts[0]
    port        = var.port
    user        = var.user
    private_key = file(var.key)
    agent       = false
  }
  provisioner "remote-exec" {
    inline = ["echo first > log"]
  }
  provisioner "remote-exec" {
    inline = ["echo second > log"]
    connection {
      host        = local.hosts[1]
      script_path = "./.local_%RAND%.sh"
      private_key = "${trimspace(file(var.key))}\n"
    }
  }
}
