variable "settings" {
  type    = object({ folder = optional(string), user = optional(string), level = optional(number), shell = optional(list(string)) })
  default = {}
}

resource "terraform_data" "it" {
  connection {
    host         = local.hosts[0]
    port         = var.port
    user         = coalesce(var.settings.user, var.user)
    private_key  = file(var.key)
    password     = var.settings.user
    bastion_host = var.settings.user
  }
  provisioner "local-exec" {
    command     = "echo $${LEVEL-unset} >> out/log"
    working_dir = var.settings.folder
    interpreter = var.settings.shell
    environment = { LEVEL = var.settings.level }
  }
  provisioner "remote-exec" {
    inline = ["echo no bastion >> log"]
  }
}
