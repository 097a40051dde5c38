variable "name" { type = string }
variable "token" { default = "none" }

locals { loud = upper(var.name) }

resource "terraform_data" "this" {
  input = local.loud
}

module "disk" {
  source = "./disk"
  owner  = terraform_data.this.output
}

output "name" { value = terraform_data.this.output }
output "disk" { value = module.disk }
output "motd" { value = templatefile("${path.module}/motd.tftpl", { name = var.name }) }
output "token" {
  value     = var.token
  sensitive = true
}
