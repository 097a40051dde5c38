locals {
  double = var.n * 2
  rows   = [for name, node in var.nodes : { name = name, port = node.port }]
  login  = { user = "admin", password = var.password }
  tier   = "overridden"
  banner = <<-E
    ${var.word}
      has ${length(terraform_data.web)} nodes
  E
}

resource "terraform_data" "web" {
  count = var.size
  input = "10.0.0.${count.index + 1}"
}

resource "terraform_data" "db" {
  for_each = var.nodes
  input    = { ip = each.value.ip, port = each.value.port, zones = var.zones, ports = var.ports, tags = var.spelt }
}

resource "terraform_data" "secret" {
  input = local.login
}

resource "terraform_data" "none" {
  count = 0
}

resource "terraform_data" "empty" {
  for_each = {}
}

data "terraform_remote_state" "network" {
  backend = "local"
  config  = { path = "files/network.json" }
}

module "one" {
  source = "./node"
  name   = var.word
  token  = var.password
}

module "counted" {
  source = "./node"
  count  = 2
  name   = count.index
}

module "keyed" {
  source   = "./node"
  for_each = var.zones
  name     = "${each.key}-${module.one.name}"
}
