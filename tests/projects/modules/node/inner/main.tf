variable "name" {}

resource "terraform_data" "label" { input = upper(var.name) }

output "label" { value = terraform_data.label.output }
