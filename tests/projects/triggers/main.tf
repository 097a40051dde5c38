resource "null_resource" "motd" {
  triggers = { text = templatefile("${path.module}/motd.tftpl", { port = var.port }) }
  provisioner "local-exec" {
    command = "echo '${self.triggers.text}' >> out/log"
  }
  provisioner "local-exec" {
    when    = destroy
    command = "echo 'was ${self.triggers.text}' >> out/log"
  }
}

resource "terraform_data" "unchanged" {
  provisioner "local-exec" {
    command = "cat ${path.module}/motd.tftpl >> out/first"
  }
}
