module "single" {
  source = "./node"
  name   = "single"
  login  = { host = local.hosts[0], port = var.port, user = var.user, key = file(var.key) }
}

module "many" {
  source   = "./node"
  for_each = { a = 0, b = 1 }
  name     = "${each.key}-after-${module.single.label}"
  copies   = each.value + 1
  login    = { host = local.hosts[each.value], port = var.port, user = var.user, key = file(var.key) }
}

module "counted" {
  source = "./node/inner"
  count  = 2
  name   = "counted${count.index}"
}

resource "terraform_data" "report" {
  provisioner "local-exec" {
    command = "echo ${module.many["b"].label} ${join("+", module.counted[*].label)} ${join("+", [for m in module.many : m.label])} > out/report"
  }
}
