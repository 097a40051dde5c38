# As Terraform 0.11 was written.
variable "names" {
  default = ["a", "b"]
}

variable "sizes" {
  default = {
    a = "small"
  }
}

resource "null_resource" "first" {
  count = length(var.names)
  triggers = {
    name = "${element(var.names, count.index)}"
  }
}

resource "null_resource" "second" {
  depends_on = ["null_resource.first"]
  connection {
    type        = "ssh"
    host        = local.hosts[0]
    port        = var.port
    user        = var.user
    private_key = file("${var.key}")
  }
  provisioner "remote-exec" {
    on_failure = "continue"
    inline = [
      "echo ${join(" ", null_resource.first.*.triggers.name)} ${null_resource.first.1.triggers.name} > log",
      "echo ${lookup(var.sizes, "b", "large")} ${format("web-%02d", 1)} >> log",
    ]
  }
}
