resource "null_resource" "member" {
  count    = 2
  triggers = { host = local.hosts[count.index], port = var.port, user = var.user, key = var.key }
  connection {
    host        = self.triggers.host
    port        = self.triggers.port
    user        = self.triggers.user
    private_key = file(self.triggers.key)
  }
  provisioner "remote-exec" {
    inline = ["echo joined ${count.index} >> log"]
  }
  provisioner "remote-exec" {
    when   = destroy
    inline = ["echo left ${count.index} ${self.triggers.host} >> log"]
  }
  provisioner "local-exec" {
    when    = destroy
    command = "echo member >> out/log"
  }
}

resource "terraform_data" "cluster" {
  input      = "shop"
  depends_on = [null_resource.member]
  provisioner "local-exec" {
    when    = destroy
    command = "echo ${self.output} >> out/log"
  }
}
