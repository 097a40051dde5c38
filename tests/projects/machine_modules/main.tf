module "node" {
  source   = "./node"
  for_each = { web = local.hosts[0], db = local.hosts[1] }
  role     = each.key
  address  = each.value
  ami      = data.aws_ami.any.id
  subnet   = aws_subnet.main.id
  port     = var.port
  user     = var.user
  key      = var.key
}
