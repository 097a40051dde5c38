terraform {
  required_providers {
    ansible = { source = "registry.terraform.io/ansible/ansible" }
  }
}

resource "ansible_playbook" "web" {
  count      = 2
  playbook   = "site.yml"
  name       = local.hosts[count.index]
  groups     = ["web", "live"]
  tags       = ["wanted"]
  var_files  = ["settings.yml"]
  replayable = false
  extra_vars = {
    ansible_user                 = var.user
    ansible_port                 = var.port
    ansible_ssh_private_key_file = var.key
    word                         = "two words"
  }
}
