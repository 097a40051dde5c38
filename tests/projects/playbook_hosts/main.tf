resource "terraform_data" "web" {
  count = 2
  input = local.hosts[count.index]

  connection {
    host        = self.input
    port        = var.port
    user        = var.user
    private_key = file(var.key)
  }
  provisioner "remote-exec" {
    inline = ["echo before >> log"]
  }
  provisioner "local-exec" {
    command = "sleep 0; ANSIBLE_HOST_KEY_CHECKING=False ansible-playbook -u ${var.user} -i '${self.input},' --private-key ${var.key} --ssh-extra-args='-o UserKnownHostsFile=/dev/null' -e 'ansible_port=${var.port} number=${count.index}' site.yml"
  }
  provisioner "remote-exec" {
    inline = ["echo after >> log"]
  }
}
