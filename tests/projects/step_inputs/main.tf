# Only the provisioner refers to these, so Terraform's graph loses them when the block is deleted.
variable "names" { default = ["a", "b", "c"] }

resource "terraform_data" "member" {
  for_each = toset(var.names)
  input    = "${each.key} of ${length(var.names)}"
}

data "external" "motto" {
  query   = { size = length(var.names) }
  program = ["cat"]
}

resource "terraform_data" "roll_call" {
  triggers_replace = var.names
  provisioner "local-exec" {
    command = "echo ${join(", ", values(terraform_data.member)[*].output)}: ${data.external.motto.result.size} >> out/log"
  }
}
