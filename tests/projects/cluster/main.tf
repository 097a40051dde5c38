# The leader makes a token, and Terraform hands it to the workers.
variable "release" { default = 1 }
variable "workers" { default = 2 }

resource "terraform_data" "leader" {
  triggers_replace = var.release
  connection {
    host        = local.hosts[0]
    port        = var.port
    user        = var.user
    private_key = file(var.key)
  }
  provisioner "remote-exec" {
    inline = ["printf token-${var.release} > token", "echo started >> log"]
  }
}

data "external" "token" {
  depends_on = [terraform_data.leader]
  program = [
    "ssh", "-F", "/dev/null", "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null",
    "-i", var.key, "-p", var.port, "${var.user}@${local.hosts[0]}",
    "token=$(cat token) && printf '{\"value\": \"%s\"}' $token",
  ]
}

resource "terraform_data" "worker" {
  count            = var.workers
  triggers_replace = data.external.token.result.value
  provisioner "local-exec" {
    command = "echo joined with ${self.triggers_replace} >> out/worker-${count.index}"
  }
  provisioner "local-exec" {
    when    = destroy
    command = "echo left with ${self.triggers_replace} >> out/worker-${count.index}"
  }
}

output "token" { value = data.external.token.result.value }
