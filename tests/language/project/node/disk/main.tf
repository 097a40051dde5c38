variable "owner" {}

output "label" { value = "${var.owner} in ${path.module}" }
