terraform {
  backend "local" {}
}

variable "names" { type = set(string) }

resource "terraform_data" "web" {
  for_each = var.names
  input    = { name = each.key, address = "127.0.0.1", tags = { Role = "web" } }
}

output "greeting" { value = "hello" }
