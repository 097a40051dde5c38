variable "members" { type = map(string) }

resource "terraform_data" "member" {
  for_each         = var.members
  triggers_replace = each.value
  provisioner "local-exec" {
    command = "echo joins at ${each.value} >> 'out/${each.key}'"
  }
  provisioner "local-exec" {
    when    = destroy
    command = "echo leaves at ${self.triggers_replace} >> 'out/${each.key}'"
  }
}
