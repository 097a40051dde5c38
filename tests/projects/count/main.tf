resource "null_resource" "node" {
  count = length(local.hosts)
  connection {
    host        = element(local.hosts, count.index)
    port        = var.port
    user        = var.user
    private_key = file(var.key)
  }
  provisioner "remote-exec" {
    inline = ["echo node ${count.index + 1} of ${length(local.hosts)}, ${count.index == 0 ? "leader" : "follower"} > role"]
  }
}

resource "null_resource" "off" {
  count = var.port < 0 ? 1 : 0
  provisioner "local-exec" {
    command = "touch out/never"
  }
}
