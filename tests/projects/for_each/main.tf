locals {
  nodes = { "web a" = { ip = local.hosts[0], size = 1 }, db = { ip = local.hosts[1], size = 2 } }
}

resource "terraform_data" "node" {
  for_each = local.nodes
  connection {
    host        = each.value.ip
    port        = var.port
    user        = var.user
    private_key = file(var.key)
  }
  provisioner "file" {
    content     = jsonencode(each.value)
    destination = each.key
  }
}

resource "terraform_data" "note" {
  for_each = toset(["b", "a"])
  provisioner "local-exec" {
    command = "echo ${each.value} > out/${each.key}"
  }
}
