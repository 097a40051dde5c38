resource "terraform_data" "it" {
  connection {
    host                = local.hosts[0]
    port                = var.port
    user                = var.user
    private_key         = file(var.key)
    bastion_host        = local.bastion
    bastion_private_key = file("${var.key}.bastion")
  }
  provisioner "remote-exec" {
    inline = ["echo through the bastion > log"]
  }
}
